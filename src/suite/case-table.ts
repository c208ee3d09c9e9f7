import * as z from "zod";
import { LocatedValue } from "../config/files/located-value.js";
import { json, jsonObject, refineWith, word } from "../config/schema-parts.js";
import { inputErrorsOf } from "../config/validate.js";
import { expectationErrors, valueErrors } from "../config/validate-expectation.js";
import type { Problem } from "../core/errors.js";
import { isObject, type JsonObject, partsOf } from "../core/json.js";
import type { Assertion } from "../expectations/assertions.js";
import { splitPath } from "../expectations/assertions.js";
import { unlisted } from "../steps/check-listed.js";
import { toolStep } from "../steps/kinds/tool.js";
import type { Step } from "../steps/step.js";

const assertion = z
  .strictObject({
    path: word.describe("A dotted path into `result`, such as `content.0.text`."),
    equals: json.optional().describe("The value at the path must be exactly this."),
    length: z.number().int().min(0).optional().describe("The list at the path must have this many items."),
    includesObject: jsonObject
      .superRefine(refineWith(valueErrors))
      .optional()
      .describe("At least one item of the list at the path must match this."),
    label: z.string().optional().describe("The name of this assertion in a failure message."),
  })
  .superRefine(
    refineWith(({ path, label, ...checks }) =>
      Object.keys(checks).length > 0 ? undefined : "give equals, length or includesObject",
    ),
  );

export const scenarioRow = z.strictObject({
  scenario: word.describe("The name of the test."),
  toolName: word.describe("The name of the tool to call."),
  arguments: toolStep.shape.arguments,
  unlisted,
  expected: z
    .string()
    .superRefine(refineWith(expectationErrors))
    .optional()
    .describe(
      "The expected outcome: `success`, `error`, `success|TEXT` or `error|TEXT`. Success requires `success: true` in `data`.",
    ),
  timeoutMs: z.number().min(1).optional().describe("The time limit for the call, in milliseconds."),
  captureResult: z
    .strictObject({
      key: word.describe("The name of the value. Later rows use it as `${captured:KEY}`."),
      fromField: word.describe("A dotted path into `data`, such as `result.id`."),
    })
    .optional()
    .describe("Saves a value from the reply for later rows."),
  assertions: z.array(assertion).optional().describe("Checks on the result."),
});

export const contractRow = z.strictObject({
  name: word.describe("The name of the test."),
  tool: toolStep.shape.tool,
  arguments: toolStep.shape.arguments,
  unlisted,
  expect: z
    .strictObject({
      isError: z.boolean().optional().describe("Whether the call must return an error."),
      structuredContent: json.optional().describe("The reply's `structuredContent` must be exactly this."),
      structuredTextParity: z
        .boolean()
        .optional()
        .describe("With `true`, the JSON in the reply's text block must equal `structuredContent`."),
    })
    .describe("What the call must return."),
});

export function isCaseRow(value: JsonObject): boolean {
  if ("scenario" in value || "toolName" in value) return true;
  return isObject(value.expect) && ("isError" in value.expect || "structuredContent" in value.expect);
}

/** Translates a row of a case table, in either supported format, into a test of one step. */
export function parseCaseRow(place: LocatedValue, problems: Problem[]): { name: string; step: Step } | undefined {
  const row = place.value as JsonObject;
  const isScenario = "scenario" in row || "toolName" in row;
  const errors = inputErrorsOf(isScenario ? scenarioRow : contractRow, row);
  problems.push(...errors.map((error) => place.problem(error)));
  if (errors.length > 0) return undefined;
  return isScenario
    ? fromScenario(row as z.infer<typeof scenarioRow>, place)
    : fromContract(row as z.infer<typeof contractRow>, place);
}

function fromContract({ name, expect, ...fields }: z.infer<typeof contractRow>, place: LocatedValue) {
  const { isError: error, structuredContent: exact, structuredTextParity } = expect;
  const result = exact === undefined ? undefined : { structuredContent: { $equals: exact } };
  return {
    name,
    step: { kind: toolStep, fields, expect: { error, result, structuredTextParity }, place },
  };
}

function fromScenario(row: z.infer<typeof scenarioRow>, { source, path }: LocatedValue): { name: string; step: Step } {
  const { scenario, toolName, expected = "success", timeoutMs, captureResult, assertions = [] } = row;
  const jsonPath = (field: string) =>
    `$${splitPath(field)
      .map((key) => `[${JSON.stringify(key)}]`)
      .join("")}`;
  const step: Step = {
    kind: toolStep,
    fields: { tool: toolName, arguments: row.arguments, unlisted: row.unlisted },
    expect: expected,
    timeout: timeoutMs === undefined ? undefined : `${timeoutMs}ms`,
    capture: captureResult && { [`captured:${captureResult.key}`]: jsonPath(captureResult.fromField) },
    place: new LocatedValue(source, path, { tool: "toolName", expect: "expected", capture: "captureResult" }),
    failsWhen: { data: { success: false } },
    assertions: [NEEDS_SUCCESS, ...assertions.flatMap(translate)],
  };
  return { name: scenario, step };
}

const NEEDS_SUCCESS: Assertion = {
  at: ["expected"],
  view: "data",
  path: "success",
  matcher: true,
  wantedOnSuccess: '"success": true in the reply',
};

function translate(
  { path, label, equals, length, includesObject }: z.infer<typeof assertion>,
  index: number,
): Assertion[] {
  const matchers = {
    equals: equals === undefined ? undefined : { $equals: equals },
    length: length === undefined ? undefined : { $type: "array", $length: length },
    includesObject: includesObject && { $includes: includesObject },
  };
  return partsOf(matchers).map(([key, matcher]) => ({
    at: ["assertions", index, key],
    view: "result",
    path,
    matcher,
    label,
  }));
}
