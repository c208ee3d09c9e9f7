import * as z from "zod";
import { configSchema, severity } from "../../config/schema.js";
import { DURATION, DURATION_FORM } from "../../core/duration.js";
import { type JsonObject, listAt, objectAt, partsOf } from "../../core/json.js";
import { ADJUSTABLE_RULE_IDS, RULES } from "../../rules/catalog.js";
import { NAMEABLE_HOSTS } from "../../rules/hosts/profiles.js";
import { STEP_KINDS } from "../../steps/kinds/all.js";
import { ASK_KEYS, COMMON_STEP_KEYS } from "../../steps/parse-step.js";
import type { StepKind } from "../../steps/step.js";
import { isCancellable } from "../../steps/step.js";
import { COPY_KEYS } from "../../steps/step-copies.js";
import { contractRow, scenarioRow } from "../case-table.js";
import { SOLE_STEP_KEYS, suiteSchema, TEST_KEYS } from "../parse-suite.js";
import { expectationDefinitions } from "./expectations.js";
import { type Case, closed, convert, firstOf, refer, withVariableParts } from "./parts.js";

/** Some keys of a map. Each is a `$ref`, since most keys appear in many maps. */
interface Keys {
  properties: JsonObject;
  required: string[];
}

const EXTENSION_KEYS = {
  patternProperties: { "^x-": { description: "A key that starts with x- is ignored. Use it to hold YAML anchors." } },
};

/** The JSON Schemas of the config and of a suite, in draft-07, which every editor reads. The build writes them to files. */
export function editorSchemas(): Record<"config" | "suite", JsonObject> {
  const definitions = { ...valueDefinitions(), ...expectationDefinitions() };

  function define(group: string, shape: z.ZodRawShape, change = (part: JsonObject, _key: string) => part): Keys {
    const { properties, required } = convert(z.object(shape));
    const references = partsOf(properties).map(([key, part]) => {
      definitions[`${group}.${key}`] = change(objectAt(part), `${key}`);
      return [key, refer(`${group}.${key}`)];
    });
    return { properties: Object.fromEntries(references), required: listAt(required).map(String) };
  }

  const common = define("step", COMMON_STEP_KEYS, (part, key) => (key === "as" ? withVariableParts(part) : part));
  const kinds = (STEP_KINDS as StepKind[]).map((kind) => {
    const { key, shape, uses } = kind;
    const own = define(key, shape, key === "parallel" ? undefined : withVariableParts);
    const properties: JsonObject = { ...own.properties, ...common.properties };
    if (key === "ask") Object.assign(properties, { poll: undefined }, define(key, ASK_KEYS).properties);
    if (!uses) delete properties.as;
    if (!isCancellable(kind)) delete properties.cancelAfter;
    return { key, properties, required: own.required };
  });

  /** As in the parser, the key that names a step's kind decides which other keys are valid, and so which an editor suggests. */
  function stepBeside(around: Keys): JsonObject {
    const byKind = kinds.map(({ key, properties, required }) =>
      whenHas([key], closed({ ...around.properties, ...properties }, [...around.required, ...required])),
    );
    const starters = Object.fromEntries(kinds.map(({ key, properties }) => [key, properties[key]]));
    const kindless = { ...closed({ ...around.properties, ...starters }), ...hasAny(Object.keys(starters)) };
    return firstOf(byKind, kindless);
  }

  definitions.step = stepBeside(define("step", COPY_KEYS));
  const config = {
    ...convert(configSchema),
    ...EXTENSION_KEYS,
    type: ["object", "null"],
    definitions: { ...definitions },
  };

  const test = define("test", TEST_KEYS);
  const contractLike = {
    ...hasAny(["expect"]),
    properties: { expect: hasAny(["isError", "structuredContent"]) },
  };
  definitions.test = firstOf(
    [
      whenHas(["scenario", "toolName"], convert(scenarioRow)),
      [contractLike, convert(contractRow)],
      whenHas(["steps"], closed(test.properties, test.required)),
    ],
    stepBeside(define("test", SOLE_STEP_KEYS)),
  );
  const suite = {
    ...firstOf([[{ type: "array" }, { items: refer("test") }]], { ...convert(suiteSchema), ...EXTENSION_KEYS }),
    definitions,
  };

  const $schema = "http://json-schema.org/draft-07/schema#";
  return {
    config: { $schema, title: "wiretrial config", ...config },
    suite: { $schema, title: "wiretrial suite", ...suite },
  };
}

const hasAny = (keys: string[]) => ({ type: "object", anyOf: keys.map((key) => ({ required: [key] })) });
const whenHas = (keys: string[], schema: JsonObject): Case => [hasAny(keys), schema];

function valueDefinitions(): JsonObject {
  const adjustable = RULES.filter(({ id }) => ADJUSTABLE_RULE_IDS.includes(id));
  return {
    variable: { type: "string", pattern: "^\\$\\{.*\\}$" },
    duration: {
      type: "string",
      pattern: `${DURATION.source}|\\$\\{`,
      patternErrorMessage: `Expected ${DURATION_FORM}.`,
    },
    rules: closed(
      Object.fromEntries(adjustable.map(({ id, summary }) => [id, { description: summary, ...convert(severity) }])),
    ),
    host: { anyOf: [{ enum: NAMEABLE_HOSTS.map(({ id }) => id) }, { type: "string", pattern: "[./\\\\]" }] },
  };
}
