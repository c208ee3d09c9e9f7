// `repeat` and `each` on a step. They turn it into several steps as the suite is read.

import { z } from "zod";
import { variableMap } from "../config/schema-parts.js";
import type { Problem } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { partsOf } from "../core/json.js";
import { FIXED_LIMITS } from "../core/limits.js";
import { asText, clip } from "../core/text.js";
import type { Step } from "./step.js";
import { flatten } from "./step.js";

/** The most steps that one step can become, with the copies of a `parallel` and of its own steps multiplied. */
const MAX_COPIES = 10_000;

export const COPY_KEYS = {
  repeat: z
    .int()
    .min(1)
    .max(FIXED_LIMITS.repeat)
    .optional()
    .describe(
      "Runs the step this many times. `${iteration}` counts the runs from 1. Inside `parallel`, all copies run at once.",
    ),
  each: z.array(variableMap).min(1).optional().describe("Runs the step once for each set of variables in this list."),
};

type Copies = z.infer<z.ZodObject<typeof COPY_KEYS>>;

/** The steps that a valid step stands for. */
export function copiesOf(step: Step, { repeat, each }: Copies, problems: Problem[]): Step[] {
  if (repeat === undefined && each === undefined) return [step];
  const total = (repeat ?? 1) * (each?.length ?? 1) * flatten([step]).length;
  if (total > MAX_COPIES) {
    const message = `this makes ${total} steps, and the limit is ${MAX_COPIES}`;
    problems.push(step.place.problem({ at: [repeat ? "repeat" : "each"], message }));
    return [];
  }
  const iterations =
    repeat === undefined ? [{}] : Array.from({ length: repeat }, (_, index) => ({ iteration: index + 1 }));
  const sets = (each ?? [{}]).flatMap((set) => iterations.map((iteration) => ({ ...set, ...iteration })));
  return sets.map((vars, index) =>
    copyOf(step, vars, `(${index + 1} of ${sets.length}${each ? `: ${clip(describeSet(vars), 60)}` : ""})`),
  );
}

/** A set of variables, as the name of a test or a step shows it. */
export const describeSet = (set: JsonObject) =>
  partsOf(set)
    .map(([key, value]) => `${key}=${clip(asText(value), 40)}`)
    .join(", ");

function copyOf(step: Step, vars: JsonObject, suffix: string): Step {
  return {
    ...step,
    vars: { ...vars, ...step.vars },
    label: `${step.label ?? "step"} ${suffix}`,
    children: step.children?.map((child) => copyOf(child, vars, suffix)),
  };
}
