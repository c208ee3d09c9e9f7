import * as z from "zod";
import { keysAre, refineWith } from "../config/schema-parts.js";
import { variableNameProblem } from "../config/variable-check.js";
import { hasVariables } from "../config/variable-syntax.js";
import type { Variables } from "../config/variables.js";
import { type Json, partsOf } from "../core/json.js";
import { jsonPathProblem, queryAll } from "../core/json-path.js";
import { checkRegExp, toRegExp } from "../core/operators.js";
import { show } from "../core/text.js";
import { TimeLimitedRegExp } from "../core/time-limited-regexp.js";
import type { Observation, UnmetExpectation } from "./observation.js";

const jsonPath = z.string().superRefine(refineWith((path) => (hasVariables(path) ? undefined : jsonPathProblem(path))));
const pattern = z.string().superRefine(
  refineWith((source) => {
    const wanted = hasVariables(source) ? undefined : checkRegExp(source);
    return wanted && `expected ${wanted}`;
  }),
);
const fromView = z
  .strictObject({
    text: pattern
      .optional()
      .describe("A regular expression to find in `text`. If it has a group, the first group is captured."),
    result: jsonPath.optional().describe("A JSONPath into `result`, the reply as the server sent it."),
  })
  .superRefine(refineWith((views) => (Object.keys(views).length === 1 ? undefined : "give either text or result")));

export const captureSchema = z
  .record(z.string(), z.union([jsonPath, fromView], "a JSONPath, { text: REGEX } or { result: JSONPATH }"))
  .superRefine(keysAre(variableNameProblem));

export type Captures = z.input<typeof captureSchema>;

/** Extracts the values that a step captures. Each capture needs exactly one match, which must not be empty. */
export function takeCaptures(captures: Captures, observation: Observation, variables: Variables) {
  const values = new Map<string, Json>();
  const unmet: UnmetExpectation[] = [];
  for (const [name] of partsOf(captures)) {
    const { matches, from, view } = search(captures[name] ?? "", observation, variables);
    const [value] = matches;
    const rounded = typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value);
    if (value !== undefined && value !== null && value !== "" && matches.length === 1 && !rounded)
      values.set(`${name}`, value);
    else {
      const lossy = "a number too large to keep exactly; capture its digits with { text: REGEX }";
      const got = matches.length === 1 ? (rounded ? lossy : `an empty one: ${show(value)}`) : matches.length || "none";
      const message = `expected one match of ${from} to capture as "${name}", got ${got}`;
      unmet.push({ at: ["capture", name], message, evidence: `${view} is ${show(observation[view], 400)}` });
    }
  }
  return { values, unmet };
}

function search(source: Captures[string], { text, data, result }: Observation, variables: Variables) {
  if (typeof source !== "string" && source.text !== undefined) {
    const expression = toRegExp(variables.pattern(source.text), "g");
    // Drop the empty matches that a pattern such as `.*` finds between two real ones.
    const found = new TimeLimitedRegExp()
      .run(expression, text, () => [...text.matchAll(expression)])
      .filter(([whole]) => whole !== "");
    const matches = found.map(([whole, ...groups]) => (groups.length > 0 ? (groups.find(Boolean) ?? "") : whole));
    return { matches, from: `/${expression.source}/`, view: "text" as const };
  }
  const from = variables.text(typeof source === "string" ? source : (source.result ?? ""));
  if (typeof source === "string") return { matches: queryAll(data, from), from, view: "data" as const };
  return { matches: queryAll(result, from), from, view: "result" as const };
}
