import * as z from "zod";
import type { LocatedValue } from "../config/files/located-value.js";
import { registerUncheckedSecrets } from "../config/register-secrets.js";
import { type Config, configSchema, settingsSchema } from "../config/schema.js";
import { definedAs, schemaKey, stepList, variableMap, word } from "../config/schema-parts.js";
import type { Layer } from "../config/settings.js";
import { inputErrorsOf } from "../config/validate.js";
import type { Problem } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { isObject, type JsonObject, listAt } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import { show } from "../core/text.js";
import { suiteHeader } from "../server/prestarted-server.js";
import { parseHooks } from "../steps/parse-hooks.js";
import { parseSteps, stepParser } from "../steps/parse-step.js";
import type { Step } from "../steps/step.js";
import { COPY_KEYS, copiesOf } from "../steps/step-copies.js";
import { isCaseRow, parseCaseRow } from "./case-table.js";

export interface TestDefinition {
  name: string;
  tags: string[];
  skip?: string;
  fails?: string;
  each?: JsonObject[];
  /** Absent if the test sets nothing. */
  layer?: Layer;
  steps: Step[];
  place: LocatedValue;
}

export interface Suite {
  name: string;
  layer: Layer;
  tests: TestDefinition[];
  place: LocatedValue;
}

export const TEST_KEYS = {
  name: word.describe("The name of the test. If a name is repeated, a number is added to it."),
  steps: stepList
    .min(1)
    .optional()
    .describe(
      "The test's steps, which run in order. A test with one step can leave out `steps`, and have that step's keys directly.",
    ),
  tags: z.array(word).optional().describe("Labels that `--tag` can select."),
  skip: z
    .string("a reason, as text")
    .min(1)
    .optional()
    .describe("Skips the test. The value is the reason, which the report shows."),
  fails: z
    .string("a reason, as text")
    .min(1)
    .optional()
    .describe(
      "Marks the test as showing a known bug. The value is the reason. While the test fails, it counts as passed. Once it passes, it fails the run until you remove `fails`.",
    ),
  each: z.array(variableMap).min(1).optional().describe("Runs the test once for each set of variables in this list."),
  ...settingsSchema.shape,
};

export const suiteSchema = z.strictObject({
  $schema: schemaKey,
  name: word.optional().describe("The name of the suite. Default: the file's name."),
  tests: z.array(z.unknown().meta(definedAs("test"))).describe("The suite's tests, in order."),
  ...settingsSchema.shape,
});
const testOfSteps = z.strictObject(TEST_KEYS);
/** In a test of one step, `each` is the test's and `repeat` is the step's. */
export const SOLE_STEP_KEYS = { ...TEST_KEYS, repeat: COPY_KEYS.repeat };
const parseSoleStep = stepParser(SOLE_STEP_KEYS);

/** Top-level keys that start with `x-` are the user's own, to hold YAML anchors. */
function withoutExtensions(value: Json | undefined): Json | undefined {
  return isObject(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith("x-"))) : value;
}

/** Adds what is wrong with some settings to `problems`. */
export function checkLayer(layer: Layer, problems: Problem[]): void {
  problems.push(
    ...inputErrorsOf(configSchema, withoutExtensions(layer.values as JsonObject)).map((error) =>
      layer.place.problem(error),
    ),
  );
  parseHooks(layer, problems);
}

/** What is wrong with some settings. Their secrets are learnt first, since a problem quotes its line. */
export function layerProblems(layers: Layer[], redactor: Redactor): Problem[] {
  const problems: Problem[] = [];
  for (const layer of layers) {
    registerUncheckedSecrets(layer.place.value, redactor);
    checkLayer(layer, problems);
  }
  return problems;
}

/** Adds all errors to `problems`. The returned suite is complete only if none was added. */
export function parseSuite(place: LocatedValue, cwd: string, problems: Problem[]): Suite {
  const { name, layer } = suiteHeader(place, cwd);
  const bare = Array.isArray(place.value);
  if (place.value === null)
    problems.push(place.problem({ message: "the suite is empty", fix: "Give it a list of `tests`." }));
  else if (!bare)
    problems.push(...inputErrorsOf(suiteSchema, withoutExtensions(place.value)).map((error) => place.problem(error)));
  parseHooks(layer, problems);
  const list = bare ? place : place.below("tests");
  const tests = listAt(list.value).flatMap((_, index) => parseTest(list.below(index), layer.folder, problems) ?? []);
  return { name, layer, tests, place };
}

function parseTest(place: LocatedValue, folder: string, problems: Problem[]): TestDefinition | undefined {
  const { value } = place;
  if (!isObject(value))
    return void problems.push(place.problem({ message: `expected a test, got ${show(value, 60)}` }));
  if (isCaseRow(value)) {
    const row = parseCaseRow(place, problems);
    return row && { name: row.name, tags: [], steps: [row.step], place };
  }
  let steps: Step[];
  if (value.steps === undefined) {
    const step = parseSoleStep(place, undefined, problems);
    steps = step ? copiesOf(step, { repeat: value.repeat as number | undefined }, problems) : [];
  } else {
    problems.push(...inputErrorsOf(testOfSteps, value).map((error) => place.problem(error)));
    const { timeout } = value as Config;
    // A test's own timeout is about that test, so `--timeout` does not override it.
    steps = parseSteps(place.below("steps"), (number) => `step ${number}`, problems).map((step) => ({
      ...step,
      timeout: step.timeout ?? timeout,
    }));
  }
  const { name, tags = [], skip, fails, each } = value as unknown as z.infer<typeof testOfSteps>;
  const setsSomething = Object.keys(value).some((key) => key in settingsSchema.shape);
  const layer = setsSomething ? { values: value as Config, folder, place } : undefined;
  if (layer) parseHooks(layer, problems);
  return { name, tags, skip, fails, each, steps, place, layer };
}
