import type { Deadline } from "../core/deadline.js";
import { listAt, textAt } from "../core/json.js";
import type { ActionRecorder } from "./action-recorder.js";
import { followTests } from "./follow-tests.js";
import { deletes, type Effect } from "./fuzzed-tools.js";
import { requiredSlots } from "./input/argument-slot.js";
import { findRace } from "./races.js";
import type { ExampleTest } from "./starting-point.js";
import { callAcross, deleteAndRead, ThingMaker } from "./things.js";
import { fairShare, partOf } from "./time-budget.js";
import { abortCalls, repeatWrite, sendLongText } from "./tool-checks.js";
import type { ToolFuzzer } from "./tool-fuzzer.js";

export type Progress = (phase: string, detail: string) => void;

/** What each phase is called, and the most that it may use of the time that is left. */
const PHASES = {
  tests: ["Making the calls of the suites", 0.3],
  search: ["Looking for arguments that work", 0.3],
  callers: ["Calling as another caller", 0.15],
  repeats: ["Repeating idempotent calls", 0.15],
  deletes: ["Reading what was deleted", 0.15],
  races: ["Sending writes at once", 0.2],
  aborts: ["Cancelling calls in flight", 0.2],
  valid: ["Sending valid arguments", 0.55],
  invalid: ["Sending invalid arguments", 0.5],
  long: ["Sending long texts", 0.4],
  removers: ["Calling the tools that remove", 0.7],
  outages: ["Making the APIs fail", 0.7],
  last: ["Stopping the server after one call of each", 1],
} as const;

const MAX_RESOURCES_READ = 10;
const LATE_RACES = 3;

/** Calls the tools in the order that reaches the most behaviour. */
export class Campaign {
  /** For each rule, the tools that it could not be tried on. */
  private readonly untried = { races: [] as string[], repeats: [] as string[], deletes: [] as string[] };
  /** The writers that `checkWriters` has had. */
  private readonly checked = new Set<ToolFuzzer>();
  /** For each writer that was raced and lost nothing, the way to race it again. */
  private readonly races = new Map<ToolFuzzer, (rounds: number) => Promise<boolean>>();
  private triedCallers?: boolean;

  /** `helpers` are fuzzed on another set-up. Here they only make things and read them for the tools of `runs`. */
  constructor(
    private readonly runs: ToolFuzzer[],
    private readonly helpers: ToolFuzzer[],
    private readonly recorder: ActionRecorder,
    private readonly deadline: Deadline,
    private readonly progress: Progress,
  ) {}

  async run(tests: ExampleTest[]): Promise<void> {
    const { recorder } = this;
    await this.explore(tests);
    const [readers, allReaders] = [this.own(this.withEffect("reads")), this.withEffect("reads")];
    const writers = this.own(this.withEffect("creates", "acts", "adds", "changes"));
    const thenRead = (work: (run: ToolFuzzer) => Promise<void>) => async (run: ToolFuzzer) => {
      const before = run.accepted;
      await work(run);
      if (run.target.effect !== "reads" && run.accepted > before) for (const each of allReaders) await each.readAgain();
    };
    // The tools that have not worked yet come last, since the calls of the others may make what they lack.
    const stuckLast = [...writers, ...readers].sort((a, b) => Number(isStuck(a)) - Number(isStuck(b)));
    await this.phase(
      "valid",
      stuckLast,
      thenRead((run) => run.sendValid()),
    );
    await this.checkWriters(writers, allReaders);
    const reached = [...readers, ...writers].filter(({ working }) => working.length > 0);
    const plain = reached.filter(({ target }) => !target.task);
    await this.phase("aborts", plain, (run) => abortCalls(run, recorder));
    // Readers come first here, since a write that is wrongly accepted may break them permanently.
    await this.phase(
      "invalid",
      [...readers, ...writers],
      thenRead((run) => run.sendInvalid()),
    );
    // This comes late, since a long text that is stored makes every later list slow.
    await this.phase("long", reached, (run) => sendLongText(run, allReaders, recorder));
    // A large store takes longer to load and save, so writes that missed each other before may now overlap.
    await this.phase("races", [...this.races.keys()], async (run) => this.races.get(run)?.(LATE_RACES));
    // In reverse order: a server often lists the tool that removes a thing before the tools that remove its parts.
    await this.phase(
      "removers",
      this.own(this.withEffect("removes")).toReversed(),
      thenRead(async (run) => {
        await run.search();
        await run.sendValid();
        await run.sendInvalid();
        if (run.working.length === 0) return;
        if (run.target.idempotent) await repeatWrite(run, allReaders, recorder);
        await sendLongText(run, allReaders, recorder);
        if (!run.target.task) await abortCalls(run, recorder);
      }),
    );
    // This comes last, since a server may stop calling an API that has failed.
    const callingApis = this.runs.filter(({ target }) => recorder.apiCalls.outagesOf(target.name).length > 0);
    await this.phase("outages", callingApis, async (run) => {
      for (const outage of recorder.apiCalls.outagesOf(run.target.name)) await run.play(outage);
    });
    await recorder.shutDown();
    await this.stopAfterOneCallOfEach();
  }

  /** Notes on what could not be tried. */
  get doubts(): string[] {
    const { untried, recorder, runs } = this;
    const pathless = recorder.allowlist.relative
      ? []
      : runs.filter(mayWantRelativePath).map(({ target }) => target.name);
    const about = (tools: string[], doubt: (names: string) => string) =>
      tools.length > 0 ? [doubt(tools.join(", "))] : [];
    return [
      ...about(
        untried.races,
        (names) => `lost-update was not tried on ${names}: no tool was found that reads back what they write`,
      ),
      ...about(
        untried.repeats,
        (names) => `not-idempotent was not tried on ${names}: no tool was found that reads data`,
      ),
      ...about(
        untried.deletes,
        (names) => `use-after-delete was not tried on ${names}: no item for them could be created and read by its id`,
      ),
      ...(this.triedCallers === false
        ? ["foreign-access was not tried: no item could be created, listed and read by its id"]
        : []),
      ...about(
        pathless,
        (names) =>
          `${names} got only absolute paths: with --workspace the server runs there, and gets relative ones too`,
      ),
    ];
  }

  /** Finds calls that work, and runs the checks that need a reader's first page to show all that is new. */
  private async explore(tests: ExampleTest[]): Promise<void> {
    const { recorder, all } = this;
    const [readers, changers] = [this.withEffect("reads"), this.withEffect("changes")];
    const adders = this.withEffect("creates", "acts", "adds");
    recorder.deadline = this.deadline;
    await readResources(recorder);
    // Read first: this shows the initial state, which no later call will, and any data that the server already has.
    await this.phase("search", readers, (run) => run.search(1));
    if (tests.length > 0) {
      this.progress(PHASES.tests[0], "");
      recorder.deadline = partOf(this.deadline, PHASES.tests[1]);
      await followTests(tests, all, recorder);
    }
    // Race the tools that add before running the tools that change, which may close, lock or finish what is added to.
    for (const batch of changers.length > 0 ? [adders, changers] : [adders]) {
      const begun = batch === adders ? adders : [...adders, ...changers];
      await this.phase("search", [...batch, ...readers], (run) => run.search());
      const stuck = [...begun, ...readers].filter(isStuck);
      await this.phase("search", stuck, (run) => run.search());
      await this.checkWriters(begun, readers);
    }
    const makers = [...this.checked].map((run) => new ThingMaker(run, readers, recorder));
    const deleters = this.runs.filter(({ target }) => deletes(target));
    await this.check("deletes", makers.length > 0 ? deleters : [], (run) => deleteAndRead(run, makers, recorder));
  }

  /** Runs the checks that need a write that works, once for each tool. */
  private async checkWriters(candidates: ToolFuzzer[], readers: ToolFuzzer[]): Promise<void> {
    const { recorder, checked } = this;
    const writers = candidates.filter((run) => !isStuck(run) && !checked.has(run));
    for (const run of writers) checked.add(run);
    await this.checkCallers(writers, readers);
    const idempotent = this.own(writers).filter(({ target }) => target.idempotent);
    await this.check("repeats", idempotent, (run) => repeatWrite(run, readers, recorder));
    await this.check("races", this.own(writers), async (run) => {
      const race = await findRace(run, readers, recorder);
      if (race && !(await race(1))) this.races.set(run, race);
      return race !== undefined;
    });
  }

  private async checkCallers(writers: ToolFuzzer[], readers: ToolFuzzer[]): Promise<void> {
    const { recorder, all } = this;
    const [first, second] = recorder.fuzzSession.callers;
    if (first === undefined || second === undefined) return;
    this.triedCallers ??= false;
    const makers = writers.filter(({ target }) => target.effect !== "changes");
    await this.phase("callers", makers, async (run) => {
      const maker = new ThingMaker(run, readers, recorder);
      // Both ways round, since one of the two may be allowed to see everything.
      const forth = await callAcross(maker, [first, second], all, recorder);
      const back = await callAcross(maker, [second, first], all, recorder);
      this.triedCallers ||= forth || back;
    });
  }

  /** Many calls may cancel each other out, as with a toggle. So a new server gets just one call of each tool before it stops. */
  private async stopAfterOneCallOfEach(): Promise<void> {
    const once = this.runs.flatMap((run) => run.working.slice(0, 1).map((call) => ({ run, call })));
    this.progress(PHASES.last[0], "");
    this.recorder.deadline = this.deadline;
    for (const { run, call } of once) await run.play(call);
    await this.recorder.shutDown(once.map(({ call }) => call));
  }

  private get all(): ToolFuzzer[] {
    return [...this.runs, ...this.helpers];
  }

  private withEffect(...effects: Effect[]): ToolFuzzer[] {
    return effects.flatMap((effect) => this.all.filter(({ target }) => target.effect === effect));
  }

  private own(runs: ToolFuzzer[]): ToolFuzzer[] {
    return runs.filter((run) => this.runs.includes(run));
  }

  /** A phase whose work says whether the check could be tried on a tool. */
  private check(name: keyof Campaign["untried"], runs: ToolFuzzer[], work: (run: ToolFuzzer) => Promise<boolean>) {
    return this.phase(name, runs, async (run) => {
      if (!(await work(run)) && !this.recorder.deadline.passed) this.untried[name].push(run.target.name);
    });
  }

  private async phase(name: keyof typeof PHASES, runs: ToolFuzzer[], work: (run: ToolFuzzer) => Promise<unknown>) {
    const [title, fraction] = PHASES[name];
    const deadline = partOf(this.deadline, fraction);
    for (const [index, run] of runs.entries()) {
      this.progress(title, `${run.target.name} (${index + 1}/${runs.length})`);
      this.recorder.deadline = partOf(deadline, fairShare(runs.length - index));
      await work(run);
    }
  }
}

const isStuck = ({ working }: ToolFuzzer) => working.length === 0;

function mayWantRelativePath({ tally, target }: ToolFuzzer): boolean {
  return tally.valid > 0 && tally.succeeded === 0 && requiredSlots(target.root).some(({ role }) => role === "path");
}

async function readResources(recorder: ActionRecorder): Promise<void> {
  if (!(await recorder.fuzzSession.connect()).handshake.capabilities.resources) return;
  const listed = await recorder.play({ kind: "request", method: "resources/list", params: {} });
  const uris = listAt(listed?.data, "resources").flatMap((resource) => textAt(resource, "uri") ?? []);
  for (const uri of uris) recorder.allowlist.resources.add(uri);
  for (const uri of uris.slice(0, MAX_RESOURCES_READ)) {
    await recorder.play({ kind: "request", method: "resources/read", params: { uri } });
    if (recorder.fuzzSession.lost || recorder.deadline.passed) return;
  }
}
