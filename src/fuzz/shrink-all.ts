import type { Deadline } from "../core/deadline.js";
import { TestSkipped } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import type { ActionRecorder } from "./action-recorder.js";
import type { Fault, FuzzAction } from "./actions.js";
import type { Progress } from "./campaign.js";
import type { FuzzSession } from "./fuzz-session.js";
import { SEEN_ON_STDERR } from "./judges/internal-error.js";
import { type Replayed, Replayer } from "./replayer.js";
import { DAMAGED_STORE } from "./sequences/race.js";
import { shrink } from "./shrink.js";
import { fairShare, partOf } from "./time-budget.js";

/**
 * The budget of server starts for all faults of a run. Each fault gets a share of what is left, and tries its likeliest few calls
 * even if nothing is left.
 */
const SHRINKING_STARTS = 120;
/** One occurrence of these may be chance, such as a write in the background or a clock that ticked. */
const NEED_A_REPLAY = ["read-only-wrote", "omitted-arguments", "not-idempotent"];
const SEVERITIES = ["error", "warning", "note"];
const MIN_REPLAY_TIMEOUT_MS = 1000;

/** The faults to report, the most serious first. Adds to `doubts` those that could not be shrunk. */
export async function shrinkAll(
  recorder: ActionRecorder,
  newSession: () => FuzzSession,
  deadline: Deadline,
  progress: Progress,
  doubts: string[],
) {
  const { fuzzSession, faults, slowestMs, succeeded } = recorder;
  const replayer = new Replayer(
    newSession,
    fuzzSession.session.environment,
    Math.max(MIN_REPLAY_TIMEOUT_MS, 4 * slowestMs),
    deadline,
  );
  const withSeverity = (severity: Finding["severity"]) =>
    [...faults.values()].filter(({ finding }) => finding.severity === severity);
  const asFound = (fault: Fault): Replayed => {
    const failed = new Set(fault.actions.filter((action) => !succeeded.has(action)));
    return { ...fault, failed, fresh: false };
  };
  const serious = [...withSeverity("error"), ...withSeverity("warning")];
  const shown = serious.filter(({ actions }) => actions.length === 0).map(asFound);
  // A finding adds nothing to a more serious one of the same rule and subject.
  const isOutranked = ({ finding: lesser }: Fault) =>
    shown.some(
      ({ finding: { rule, subject, severity } }) =>
        rule === lesser.rule &&
        subject === lesser.subject &&
        SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(lesser.severity),
    );
  for (const [index, fault] of serious.entries()) {
    const { rule, subject, variant } = fault.finding;
    if (fault.actions.length === 0 || isOutranked(fault)) continue;
    progress("Shrinking what was found", `${rule} in ${subject} (${index + 1}/${serious.length})`);
    const { signal } = fuzzSession.scope.run;
    const share = fairShare(serious.length - index);
    const starts = share * (SHRINKING_STARTS - replayer.starts);
    const hindrance = () =>
      signal.aborted ? "the run was interrupted" : deadline.passed ? "--max-time had passed" : "";
    let shrunk = hindrance()
      ? undefined
      : await shrink(fault, recorder, replayer, starts, partOf(deadline, share)).catch(unlessInterrupted);
    if (shrunk?.finding.variant === DAMAGED_STORE) {
      // A store that is merely full, or a list that has grown too long, fails in the same way without a race.
      if (await replayer.replay(shrunk, shrunk.actions.map(withoutRace), true).catch(unlessInterrupted)) continue;
      if (hindrance()) shrunk = undefined;
    }
    const why = hindrance() ? `was not shrunk, since ${hindrance()}` : "did not happen again on a new server";
    if (!shrunk) doubts.push(`${rule} in ${subject} ${why}`);
    const mayBeChance = NEED_A_REPLAY.includes(rule) || variant === SEEN_ON_STDERR || variant === DAMAGED_STORE;
    if (shrunk || !mayBeChance) shown.push(shrunk ?? asFound(fault));
    else if (hindrance()) shown.push(asFound({ ...fault, finding: { ...fault.finding, severity: "warning" } }));
  }
  await replayer.close();
  // A note is about one call.
  const notes = withSeverity("note").filter((note) => !isOutranked(note));
  return [...shown, ...notes.map((note) => asFound({ ...note, actions: note.actions.slice(-1) }))];
}

const withoutRace = (action: FuzzAction): FuzzAction =>
  action.kind === "race" ? { ...action, oneByOne: true } : action;

function unlessInterrupted(error: unknown): undefined {
  if (!(error instanceof TestSkipped)) throw error;
}
