import * as z from "zod";
import { DURATION_FORM, parseDuration } from "../core/duration.js";
import type { Json, JsonObject } from "../core/json.js";
import type { InputError } from "../core/match.js";
import { show } from "../core/text.js";
import { isPortNumber } from "../environment/ports.js";
import { HEADER_TOKEN } from "../protocol/http-headers.js";
import { commandProblem } from "./split-command.js";
import {
  type Expectation,
  expectationErrors,
  valueErrors,
  volatilePartProblem,
  type WrittenExpectation,
} from "./validate-expectation.js";
import { variableNameProblem } from "./variable-check.js";
import { hasVariables } from "./variable-syntax.js";

/** Adapts a function that returns our own errors to zod's `superRefine`. */
export function refineWith<T>(find: (value: T) => InputError[] | string | undefined) {
  return (value: T, context: z.RefinementCtx) => {
    const found = find(value) ?? [];
    for (const { at, message, ...params } of typeof found === "string" ? [{ at: [], message: found }] : found) {
      context.addIssue({ code: "custom", path: [...at], message, params });
    }
  };
}

/** Validates the keys of a map whose keys the user chooses. */
export function keysAre(find: (key: string) => Omit<InputError, "at"> | undefined) {
  return refineWith((map: object) =>
    Object.keys(map).flatMap((key) => {
      const error = find(key);
      return error ? [{ ...error, at: [key], onKey: true }] : [];
    }),
  );
}

/** The kinds of value that our own code validates, since zod cannot describe them. The editor schemas define each one. */
export type Definition =
  | "step"
  | "test"
  | "matcher"
  | "duration"
  | "rules"
  | "host"
  /** A key that no file may have. */
  | "refused"
  | `expect.${"all" | "ask" | "views"}`;

/** Metadata that links a value to its definition in the editor schemas. */
export const definedAs = (definition: Definition) => ({ definition });

export const stepList = z.array(z.unknown().meta(definedAs("step")));

export const json = z.any() as z.ZodType<Json, Json>;
export const jsonObject = z.record(z.string(), z.any()) as unknown as z.ZodType<JsonObject, JsonObject>;
export const word = z.string().min(1);
export const scalar = z.union([z.string(), z.number(), z.boolean()], "text, a number, or true or false");

const durationOf = (least: number) =>
  z
    .string(DURATION_FORM)
    .meta(definedAs("duration"))
    .superRefine(
      refineWith((text) => {
        const ms = parseDuration(text);
        if (ms === undefined) return hasVariables(text) ? undefined : `expected ${DURATION_FORM}, got ${show(text)}`;
        return ms < least ? "expected a duration above zero" : undefined;
      }),
    );
export const duration = durationOf(1);
export const pause = durationOf(0);

export const command = z
  .union([z.string(), z.array(scalar)], "a command, as text or as a list of words")
  .superRefine(refineWith(commandProblem));

export const expectationOf = (step: "all" | "ask") =>
  (json as z.ZodType<Expectation, WrittenExpectation>)
    .meta(definedAs(`expect.${step}`))
    .superRefine(refineWith((value) => expectationErrors(value, step)));
export const expectation = expectationOf("all");

export const matcher = json.meta(definedAs("matcher")).superRefine(refineWith(valueErrors));

export const variableMap = jsonObject.superRefine(keysAre(variableNameProblem));

export const elicitation = z.strictObject({
  action: z.enum(["accept", "decline", "cancel"]).describe("How the user responds to the question."),
  content: jsonObject
    .optional()
    .describe("The values that the user enters in the form. They must match the question's `requestedSchema`."),
  invalid: z
    .boolean()
    .optional()
    .describe(
      "Set it to `true` to send, on purpose, `content` that does not match the question's schema. Default: `false`.",
    ),
});

/** The parts of a list of things to ignore: JSONPaths or patterns. */
export const volatilePart = word.superRefine(refineWith(volatilePartProblem));

export const url = z.string().superRefine(
  refineWith((text) => {
    if (text.startsWith("${") || (/^https?:\/\//i.test(text) && (hasVariables(text) || URL.canParse(text))))
      return undefined;
    return `expected a URL that starts with http:// or https://, got ${show(text)}`;
  }),
);

export const port = z
  .union([z.number(), z.string()], "a port")
  .superRefine(
    refineWith((value) =>
      hasVariables(value) || isPortNumber(`${value}`) ? undefined : `expected a port, got ${show(value)}`,
    ),
  );

export const schemaKey = z
  .string()
  .optional()
  .describe("The JSON Schema that an editor uses to complete and validate this file.");

export const headerNameProblem = (name: string) =>
  HEADER_TOKEN.test(name) ? undefined : { message: `${show(name)} is not a valid header name` };

export const headers = z.record(z.string(), scalar).superRefine(keysAre(headerNameProblem));

export const environment = z
  .record(z.string(), scalar)
  .superRefine(
    keysAre((name) => (/^[^=\0]+$/.test(name) ? undefined : { message: `${show(name)} is not a valid variable name` })),
  );
