import * as z from "zod";
import { defineStep } from "../step.js";

export const parallelStep = defineStep({
  key: "parallel",
  shape: { parallel: z.array(z.unknown()).min(1).describe("Steps to send at once.") },
  describe: () => ({ subject: "parallel" }),
  async run(_, { step, runChild }) {
    const children = (step.children ?? []).map((child) =>
      runChild({ ...child, timeout: child.timeout ?? step.timeout }),
    );
    // Every one is awaited and judged, whichever fails first.
    await Promise.allSettled(children);
    const all = await Promise.all(children);
    return {
      text: all.map(({ text }) => text).join("\n"),
      data: all.map(({ data }) => data ?? null),
      result: all.map(({ result }) => result ?? null),
    };
  },
});
