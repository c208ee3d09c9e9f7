import { stepList } from "../../config/schema-parts.js";
import { TestFailed } from "../../core/errors.js";
import type { Observation } from "../../expectations/observation.js";
import { defineStep } from "../step.js";

export const parallelStep = defineStep({
  key: "parallel",
  shape: {
    parallel: stepList.min(1).describe("Runs these steps at the same time. `data` is the list of their `data`."),
  },
  describe: () => ({ subject: "parallel" }),
  async run(_, { step, runChild }) {
    const children = (step.children ?? []).map((child) =>
      runChild({ ...child, timeout: child.timeout ?? step.timeout }),
    );
    // Every one is awaited and judged, whichever fails first.
    const outcomes = await Promise.allSettled(children);
    const failures = outcomes.flatMap((each) =>
      each.status === "rejected" && each.reason instanceof TestFailed ? each.reason : [],
    );
    if (failures[0])
      throw new TestFailed(
        failures[0].message,
        failures.flatMap(({ findings }) => findings),
      );
    return observeTogether(await Promise.all(children));
  },
});

export function observeTogether(all: Observation[]): Observation {
  return {
    text: all.map(({ text }) => text).join("\n"),
    data: all.map(({ data }) => data ?? null),
    result: all.map(({ result }) => result ?? null),
  };
}
