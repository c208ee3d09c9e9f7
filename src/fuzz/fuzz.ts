import { callFor } from "../connection/requester.js";
import type { Deadline } from "../core/deadline.js";
import { InvalidInput, NoVerdict, TestFailed, TestSkipped } from "../core/errors.js";
import { SERVER_TEST_NAME } from "../core/events.js";
import type { FuzzResult } from "../core/fuzz-events.js";
import type { RunContext } from "../runner/scope.js";
import type { TestSpec } from "../runner/test-run.js";
import { testId } from "../runner/test-run.js";
import { specOf } from "../server/command-tests.js";
import type { RevisionChoice } from "../server/revisions.js";
import type { ServerPlan } from "../server/session.js";
import { ActionRecorder } from "./action-recorder.js";
import { callsOf } from "./actions.js";
import { stepsOf, whyNotSaved } from "./actions-to-steps.js";
import { Campaign, type Progress } from "./campaign.js";
import { describeActions } from "./describe-actions.js";
import { FuzzSession } from "./fuzz-session.js";
import type { AllowedTools } from "./fuzzed-tools.js";
import { withFlaw } from "./input/flaws.js";
import { planTools } from "./plan-tools.js";
import type { Regression } from "./save.js";
import { shrinkAll } from "./shrink-all.js";
import { type Assignment, assignTools, type StartingPoint } from "./starting-point.js";
import { fairShare, partOf } from "./time-budget.js";
import type { Budget } from "./tool-fuzzer.js";
import { ToolTests } from "./tool-tests.js";

export interface FuzzOutcome extends Pick<FuzzResult, "tools" | "doubts"> {
  regressions: Regression[];
}

export interface FuzzPlan extends ServerPlan, AllowedTools, Budget {
  /** The set-ups that the suites have, and the config's own if it names a server. */
  starts: StartingPoint[];
}

/** One revision of a run. */
interface Round {
  run: RunContext;
  plan: FuzzPlan;
  revisionChoice: RevisionChoice;
  /** The tools that have their test. */
  planned: Set<string>;
  /** The place in the report of the next test. */
  nextOrder(): number;
  outcome: FuzzOutcome;
}

const TESTS_PER_REVISION = 100_000;
/** The rest of the time is for shrinking. */
const CALLING_SHARE = 0.8;

/** Fuzzes a server in one revision, which is the `index`th of the run. */
export async function fuzz(
  run: RunContext,
  plan: FuzzPlan,
  revisionChoice: RevisionChoice,
  index: number,
  deadline: Deadline,
): Promise<FuzzOutcome> {
  let order = index * TESTS_PER_REVISION;
  const outcome: FuzzOutcome = { tools: [], doubts: [], regressions: [] };
  const round: Round = { run, plan, revisionChoice, planned: new Set(), nextOrder: () => order++, outcome };
  const assignments = assignTools(plan.starts, plan.tools);
  const plain = plan.starts.find(({ own }) => own.length === 0);
  for (const [position, assignment] of assignments.entries()) {
    const time = partOf(deadline, assignment.tools ? fairShare(assignments.length - position) / 2 : 1);
    if (run.signal.aborted && position > 0) break;
    const mayBeLeftOut = assignment.start !== plain && (assignment.tools !== undefined || plain !== undefined);
    const wasUsed = await fuzzOn(assignment, round, time, mayBeLeftOut);
    if (!wasUsed && !assignment.tools && plain) await fuzzOn({ start: plain }, round, deadline, false);
  }
  return outcome;
}

/** Fuzzes tools on one set-up. If that `mayBeLeftOut` and does not work, it gives no verdict and returns false. */
async function fuzzOn(assignment: Assignment, round: Round, deadline: Deadline, mayBeLeftOut: boolean) {
  const { run, plan, revisionChoice, outcome } = round;
  const { start } = assignment;
  const { revision } = revisionChoice;
  const specFor = (name: string, isTool: boolean, order = round.nextOrder()) => {
    const id = isTool || !assignment.tools ? [] : [`${order}`];
    return specOf(plan, testId("fuzz", `${!isTool}`, ...id, name, revision), name, order, revision);
  };
  const host = specFor(SERVER_TEST_NAME, false);
  const progress: Progress = (phase, detail) => run.log.add({ type: "progress", phase, detail });
  const sessionPlan = { ...plan, settings: start.settings, revisionChoice };
  const newSession = (logged: TestSpec["logged"] = "never"): FuzzSession =>
    new FuzzSession(run, { ...host, logged }, sessionPlan, (tool) => tests.of(tool));
  const fuzzSession = newSession("on-failure");
  const { scope } = fuzzSession;
  const tests = new ToolTests(scope, specFor, plan.tools !== undefined);
  let recorder: ActionRecorder | undefined;
  let stop: unknown;
  try {
    const connection = await fuzzSession.open();
    const tools = await connection.tools(callFor(scope.host.owner, fuzzSession.timeoutMs));
    recorder = new ActionRecorder(fuzzSession, plan.seed);
    const helpers = planTools(tools, assignment, round.planned, { tests, recorder, options: plan });
    const campaign = new Campaign(tests.runs, helpers, recorder, partOf(deadline, CALLING_SHARE), progress);
    if (tests.runs.length > 0) await campaign.run(start.tests);
    outcome.doubts.push(...campaign.doubts);
  } catch (error) {
    stop = error;
  }
  await scope.tearDown();
  const isUnusable = stop instanceof NoVerdict || stop instanceof TestFailed || stop instanceof TestSkipped;
  if (mayBeLeftOut && !recorder && isUnusable && !run.signal.aborted) {
    outcome.doubts.push(`the set-up of ${start.name} was not used: ${(stop as Error).message}`);
    await scope.close("never");
    return false;
  }
  if (stop instanceof InvalidInput) {
    await scope.close("never");
    throw stop;
  }
  for (const fault of recorder ? await shrinkAll(recorder, newSession, deadline, progress, outcome.doubts) : []) {
    const { finding } = fault;
    const { environment } = fuzzSession.session;
    const last = fault.actions.flatMap(callsOf).at(-1);
    const request = last && { subject: last.target.name, arguments: withFlaw(last.arguments, last.flaw) };
    const history = describeActions(fault, environment, start.name);
    tests.testFor(fault).record({ ...finding, request: history ? request : undefined, history: history || undefined });
    const why = whyNotSaved(fault);
    if (why) outcome.doubts.push(`no test can be saved for ${finding.rule} in ${finding.subject}: ${why}`);
    else if (finding.severity !== "note")
      outcome.regressions.push({ finding, ...stepsOf(fault, environment), revision, own: start.own });
  }
  for (const finding of fuzzSession.take()) scope.host.record(finding);
  outcome.tools.push(...tests.conclude(stop, fuzzSession.behaviours));

  // If the server started but no tool was allowed, its folder explains nothing, so it is not kept.
  await scope.close(recorder !== undefined && tests.runs.length === 0 ? "on-request" : "on-failure");
  return true;
}
