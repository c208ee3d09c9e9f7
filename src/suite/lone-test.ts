import type { Run } from "../runner/run.js";
import type { Stage } from "../runner/stage.js";
import type { Trial } from "../runner/trial.js";
import { testId } from "./plan.js";
import type { ServerPlan } from "./session.js";

/** Runs one test of a command that has no suite to its end, the shutdown of its server included. */
export async function loneTest(
  run: Run,
  plan: ServerPlan,
  order: number,
  name: string,
  body: (stage: Stage) => Promise<void> | void,
) {
  const info = { id: testId("command", name), name, order, rerun: plan.rerun() };
  let trial: Trial | undefined;
  const test = {
    info,
    policy: { rules: plan.settings.rules, strict: plan.strict },
    async run(stage: Stage) {
      trial = stage.trial;
      await body(stage);
    },
  };
  await run.groups([{ tests: [test], open: async (stage) => stage }], { workers: 1 });
  return trial?.outcome;
}
