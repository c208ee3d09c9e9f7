import type { Observation } from "../observation.js";
import { stepList } from "../schema-parts.js";
import { defineStep } from "../step.js";

export const parallelStep = defineStep({
  key: "parallel",
  shape: { parallel: stepList.min(1).describe("Steps to send at once.") },
  describe: () => ({ subject: "parallel" }),
  async run(_, { step, runChild }) {
    const children = (step.children ?? []).map((child) =>
      runChild({ ...child, timeout: child.timeout ?? step.timeout }),
    );
    // Every one is awaited and judged, whichever fails first.
    await Promise.allSettled(children);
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
