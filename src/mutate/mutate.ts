import { setImmediate as nextTurn } from "node:timers/promises";
import { NoVerdict } from "../core/errors.js";
import type { Mutation } from "../core/mutation.js";
import { statusOf } from "../core/summary.js";
import { findingOf } from "../rules/rule.js";
import { mutationThreshold } from "../rules/test-quality.js";
import { closingTest } from "../runner/closing-test.js";
import type { Run } from "../runner/run.js";
import { Trial } from "../runner/trial.js";
import type { Observer } from "../suite/observer.js";
import { isAsk } from "../suite/steps/ask.js";
import { judgeTest } from "./judge-test.js";
import { otherCalls } from "./other-calls.js";
import { Recording } from "./recording.js";

/** Records the replies of one ordinary run. If that passes, it judges each test again with wrong ones. */
export function mutationObserver(minimum = 0): Observer {
  const recording = new Recording();
  return {
    skips: (steps) => (steps.some(isAsk) ? "agent tests are not mutated" : undefined),
    tried: (tried) => recording.add(tried),
    async conclude(run) {
      if (statusOf(run.report().counts) !== "passed") return;
      await mutate(recording, run);
      if (!run.signal.aborted)
        closingTest(run.log, "mutation score", (trial) => gate(run.report().mutation, minimum, trial));
    },
  };
}

async function mutate(recording: Recording, { log, signal }: Run): Promise<void> {
  const tests = recording.byTest().filter(([{ trial }]) => trial.outcome === "passed");
  const others = otherCalls(tests.flat());
  for (const steps of tests) {
    // Lets Ctrl-C in.
    await nextTurn();
    if (signal.aborted) return;
    const { info, policy } = steps[0].trial;
    const { mutants, finding } = judgeTest(steps, others);
    log.add({ type: "mutation", ...mutants }, { test: info.id });
    if (!finding) continue;
    // The test has ended as passed. It ends anew only where the user has made this finding a failure.
    const again = new Trial(log, info, policy, true);
    again.report(finding);
    again.end();
  }
}

function gate(mutation: Mutation | undefined, minimum: number, trial: Trial): void {
  if (mutation?.score === undefined)
    throw new NoVerdict("no test has a reply that can be mutated, so there is no score");
  const { score, caught, accepted } = mutation;
  if ((100 * caught) / (caught + accepted) >= minimum) return;
  const message = `the score is ${score}%, below the ${minimum}% of --min-score`;
  trial.report(findingOf(mutationThreshold, { subject: "mutation score", message }));
}
