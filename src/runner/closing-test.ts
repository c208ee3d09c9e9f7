import type { EventLog } from "./event-log.js";
import { Trial } from "./trial.js";

/** Judges the run as a whole, in a test that comes last and exists only if it does not pass. */
export function closingTest(log: Pick<EventLog, "add">, name: string, judge: (trial: Trial) => void): void {
  const trial = new Trial(log, { id: name, name, order: Number.MAX_SAFE_INTEGER }, { rules: {}, strict: false }, true);
  try {
    judge(trial);
  } catch (error) {
    trial.stoppedBy(error);
  }
  trial.end();
}
