import type { Finding } from "../core/finding.js";
import type { InitOutcome, TestProblem } from "../core/init-events.js";
import type { JsonObject } from "../core/json.js";
import type { FindingSink } from "../core/request-owner.js";
import { isSecretName } from "../core/secret-detection.js";
import { findArguments } from "../fuzz/find-arguments.js";
import { whyWriting } from "../protocol/read-only.js";
import type { Run } from "../runner/run.js";
import { runSoleTest } from "../server/command-tests.js";
import type { RevisionChoice } from "../server/revisions.js";
import { revisionChoicesOf } from "../server/revisions.js";
import { openSession, type ServerPlan } from "../server/session.js";
import { type DraftTest, draftsOf, listDraft, withFound } from "./draft-tests.js";
import { type DryRun, dryRun, listsOf } from "./dry-run.js";
import { expectationOf, MAY_BE_SECRET, NOTHING_STABLE } from "./infer-expectation.js";
import { TextSanitizer } from "./text-sanitizer.js";

/** A counter's change shows only in a second call, and a changing process or workspace id only in a second start. */
const CALLS_PER_START = 2;

export interface FirstTests extends InitOutcome {
  /** The tests that are not skipped come first. */
  drafts: DraftTest[];
}

/** Generates the tests of a first suite by calling a server, which is started at least twice. */
export class TestGenerator {
  private dryRuns = new Map<DraftTest, DryRun[]>();
  private sanitizer?: TextSanitizer;
  private listing?: DraftTest;
  private tools: JsonObject[] = [];
  private spoken?: RevisionChoice;
  private order = 0;

  constructor(
    private readonly run: Run,
    private readonly plan: ServerPlan,
    private readonly suite: string,
    private readonly secrets: string[],
  ) {}

  /** Tries the drafts in each revision that the suite will run in. Returns false if that failed. */
  async firstRound(): Promise<boolean> {
    for (const revisionChoice of revisionChoicesOf(this.plan.settings).toReversed()) {
      const revision = revisionChoice.revision ? ` in ${revisionChoice.revision}` : "";
      const isFirst = !this.spoken;
      if (!(await this.start(`tries what only reads${revision}`, revisionChoice))) return false;
      if (!isFirst || !this.spoken || !(await this.fillIn(revisionChoice))) continue;
      const isNew = (draft: DraftTest) => draft.fallback !== undefined;
      if (!(await this.start("tries the arguments that it found", revisionChoice, isNew))) return false;
    }
    return true;
  }

  /** Looks for the values that read-only tools lack, as `fuzz` does. Returns whether it found any. */
  private async fillIn(revisionChoice: RevisionChoice): Promise<boolean> {
    const { run, plan, sanitizer } = this;
    const lacking = [...this.dryRuns.keys()].flatMap(({ lacksValuesFor }) => lacksValuesFor ?? []);
    if (lacking.length === 0 || !sanitizer) return false;
    const found = await findArguments(run, plan, revisionChoice, lacking);
    const filled = (draft: DraftTest) => withFound(draft, found.get(draft.lacksValuesFor ?? "") ?? [], sanitizer);
    this.dryRuns = new Map([...this.dryRuns].map(([draft, tries]) => [filled(draft) ?? draft, tries]));
    return [...this.dryRuns.keys()].some(({ fallback }) => fallback);
  }

  /** Tries the drafts again in a new process and workspace. Returns false if that failed. */
  async secondRound(): Promise<boolean> {
    if (!this.spoken || ![...this.dryRuns.keys()].some((draft) => this.isRunnable(draft))) return true;
    return this.start("tries it again after a new start, to see what changes", this.spoken);
  }

  tests(): FirstTests {
    const failing: TestProblem[] = [];
    const troubled: TestProblem[] = [];
    const drafts = [...this.dryRuns].map(([draft, tries]): DraftTest => {
      const { name, notes } = draft;
      const samples = tries.flatMap(({ sample }) => sample ?? []);
      const { fault, failsWhen } = tries.find((each) => each.fault) ?? {};
      const skipReason = tries.find((each) => each.skipReason)?.skipReason;
      if (draft.fallback && (fault || skipReason)) return draft.fallback;
      if (fault) {
        failing.push({ name, why: fault });
        return { ...draft, failsWhen, notes: [...notes, `This failed when it was tried: ${fault}`] };
      }
      if (skipReason) troubled.push({ name, why: skipReason });
      if (skipReason || samples.length === 0 || !this.sanitizer)
        return { ...draft, skip: draft.skip ?? skipReason ?? "it needs a newer revision" };
      if (isSecretName(name)) return { ...draft, notes: [...notes, MAY_BE_SECRET] };
      const { expect, specific } = expectationOf(samples, this.sanitizer);
      return { ...draft, expect, notes: specific ? notes : [...notes, NOTHING_STABLE] };
    });
    const [working, skipped] = [drafts.filter(({ skip }) => !skip), drafts.filter(({ skip }) => skip)];
    const tools = {
      listed: this.tools.length,
      readOnly: this.tools.filter((tool) => !whyWriting(tool)).length,
      tested: working.filter(({ step }) => step.tool).length,
    };
    return { drafts: [this.listing ?? [], working, skipped].flat(), failing, troubled, tools };
  }

  private isRunnable(draft: DraftTest): boolean {
    return !draft.skip && !this.dryRuns.get(draft)?.some(({ skipReason, fault }) => skipReason || fault);
  }

  private async start(
    name: string,
    revisionChoice: RevisionChoice,
    isTried = (_: DraftTest) => true,
  ): Promise<boolean> {
    const { run, plan, suite, dryRuns } = this;
    // Only the start-up and the lists can fail this test. Once drafts are sent, findings are held back: the suite will report
    // them.
    const held: Finding[] = [];
    let inDryRun = false;
    const sink: FindingSink = (finding, pass) => (inDryRun ? held.push(finding) : pass(finding));
    const outcome = await runSoleTest(run, plan, { name, order: ++this.order, sink }, async (scope) => {
      const session = await openSession(scope, { ...plan, name: suite, suite, revisionChoice });
      await session.server.connection(scope.host.owner);
      const sanitizer = new TextSanitizer(session.environment, this.secrets);
      if (!this.spoken) {
        const lists = await listsOf(session, scope.host.owner);
        for (const draft of draftsOf(lists, sanitizer)) dryRuns.set(draft, []);
        this.listing = listDraft(lists, sanitizer);
        this.tools = lists.tools;
        [this.spoken, this.sanitizer] = [revisionChoice, sanitizer];
      }
      inDryRun = [...dryRuns.keys()].some((draft) => this.isRunnable(draft));
      for (let call = 0; call < CALLS_PER_START; call++)
        for (const [draft, tries] of dryRuns)
          if (this.isRunnable(draft) && isTried(draft) && (call === 0 || !tries.at(-1)?.slow))
            tries.push(await dryRun(draft, session, sanitizer, held));
    });
    return (outcome === "passed" || (outcome === "skipped" && revisionChoice.optional === true)) && !run.signal.aborted;
  }
}
