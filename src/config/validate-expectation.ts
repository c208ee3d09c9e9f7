import { DURATION_FORM, parseDuration } from "../core/duration.js";
import { isObject, type Json, type JsonObject, partsOf } from "../core/json.js";
import { jsonPathProblem } from "../core/json-path.js";
import { errorsBelow, type InputError, matcherErrors } from "../core/match.js";
import { nearest, nearestName } from "../core/nearest-name.js";
import { checkRegExp, OPERATORS } from "../core/operators.js";
import { show } from "../core/text.js";
import { compileSchema, dialectOf, dialectViolations, knownKeywords } from "../protocol/json-schema.js";
import { describeProblem } from "../protocol/schema-problems.js";
import { subschemasOf } from "../protocol/schema-walk.js";
import { unknownKey } from "./validate.js";
import { hasVariables, soleReference } from "./variable-syntax.js";

/** `success`, `error`, `success|A`, `error|A|B`, or a map of the keys below and JSONPaths. */
export type Expectation = string | JsonObject;

/** An expectation as users write it in code. */
export type WrittenExpectation =
  | string
  | {
      text?: unknown;
      data?: unknown;
      result?: unknown;
      calls?: unknown;
      judge?: string;
      error?: boolean | string | { code?: number; message?: unknown; status?: number };
      structuredTextParity?: boolean;
      snapshot?: boolean | { ignore: readonly string[] };
      within?: string;
      tokens?: number | string | { [operator: `$${string}`]: unknown };
      $anyOf?: readonly WrittenExpectation[];
      $?: unknown;
      [path: `$.${string}` | `$[${string}`]: unknown;
    };

export const VIEWS = ["text", "data", "result", "calls"] as const;
const ALWAYS = ["text", "data", "result", "$anyOf"];

/** The allowed keys of an expectation, by where it is used. */
export const EXPECTATION_KEYS = {
  views: ALWAYS,
  all: [...ALWAYS, "error", "structuredTextParity", "snapshot", "within", "tokens"],
  ask: [...ALWAYS, "calls", "judge", "snapshot", "within", "tokens"],
  askAlternative: [...ALWAYS, "calls", "snapshot", "within", "tokens"],
};

type Allowed = keyof typeof EXPECTATION_KEYS;

const OUTCOMES = ["success", "error"];

export const isJsonPath = (key: string) => /^\$($|[.[])/.test(key);

/** What is wrong with an expectation. A part that is a variable is checked once it has a value. */
export function expectationErrors(expect: Json, allowed: Allowed = "all"): InputError[] {
  const refuse = (message: string, fix?: string) => [{ at: [], message, fix }];
  if (soleReference(expect)) return [];
  if (typeof expect === "string" && allowed !== "views") return outcomeErrors(expect);
  if (Array.isArray(expect))
    return refuse("an expectation cannot be a list", "For alternatives, write { $anyOf: [...] }.");
  if (!isObject(expect)) return refuse(`expected a map of keys, such as { data: ... }, got ${show(expect)}`);
  if (allowed === "views" && partsOf(expect).length === 0)
    return refuse("an empty expectation would match every reply");
  const keys = EXPECTATION_KEYS[allowed];
  return partsOf(expect).flatMap(([name, value]) => {
    const key = `${name}`;
    if (isJsonPath(key)) {
      const message = hasVariables(key) ? undefined : jsonPathProblem(key);
      return message ? [{ at: [key], onKey: true, message }] : errorsBelow(valueErrors(value), key);
    }
    if (!keys.includes(key) && (key === "calls" || key === "judge"))
      return [{ at: [key], onKey: true, message: `"${key}" belongs directly in the \`expect\` of an \`ask\` step` }];
    if (!keys.includes(key)) return [unknownKey([], key, keys)];
    return soleReference(value) ? [] : errorsBelow(keyErrors(key, value, allowed), key);
  });
}

export function valueErrors(matcher: Json): InputError[] {
  return matcherErrors(matcher, (name, operand) => {
    const isList = OPERATORS[name]?.takes === "matchers";
    if (soleReference(operand) || (hasVariables(operand) && !isList && typeof operand === "string")) return [];
    if (name === "$approx" && hasVariables(operand)) return [];
    return name === "$conforms" && isObject(operand) ? schemaErrors(operand) : undefined;
  });
}

export function schemaErrors(schema: JsonObject): InputError[] {
  if (hasVariables(schema)) return [];
  const violations = dialectViolations(schema, dialectOf(schema) ?? "2020-12");
  if (violations.length > 0)
    return violations.map((each) => ({ at: each.path, message: `in the schema, ${describeProblem(each)}` }));
  // Validators ignore unknown keywords, so a misspelt one would check nothing.
  const known = knownKeywords();
  const misspelt = subschemasOf(schema).flatMap(({ schema: part, path }) =>
    Object.keys(part).flatMap((key) =>
      known.includes(key) || key.startsWith("x-") ? [] : unknownKey(path, key, known),
    ),
  );
  if (misspelt.length > 0) return misspelt;
  const validate = compileSchema(schema);
  return typeof validate === "string" ? [{ at: [], message: `the schema is invalid: ${validate}` }] : [];
}

function keyErrors(key: string, value: Json, allowed: Allowed): InputError[] {
  const need = (holds: boolean, wanted: string) =>
    holds ? [] : [{ at: [], message: `expected ${wanted}, got ${show(value)}` }];
  if (key === "error") return checkErrorKey(value);
  if (key === "judge") return need(typeof value === "string" && value.trim() !== "", "a rubric, as text");
  if (key === "within")
    return need(
      typeof value === "string" && (hasVariables(value) || parseDuration(value) !== undefined),
      DURATION_FORM,
    );
  if (key === "snapshot")
    return isObject(value)
      ? snapshotErrors(value)
      : need(typeof value === "boolean", "true, false or { ignore: [...] }");
  if (key === "tokens" && !isCountMatcher(value)) return need(false, "a number, or a comparison such as { $lt: 2000 }");
  if (key === "structuredTextParity") return need(typeof value === "boolean", "true or false");
  const plain =
    key === "text" && isObject(value) ? Object.keys(value).find((name) => !name.startsWith("$")) : undefined;
  if (plain)
    return [
      {
        at: [plain],
        onKey: true,
        message: `text has no key "${plain}"`,
        fix: nearest(`$${plain}`, Object.keys(OPERATORS)),
      },
    ];
  if (key !== "$anyOf") return valueErrors(value);
  if (!Array.isArray(value) || value.length === 0) return need(false, "a list of one or more expectations");
  const inside = allowed === "ask" ? "askAlternative" : allowed;
  return value.flatMap((alternative, index) => errorsBelow(expectationErrors(alternative, inside), index));
}

function isCountMatcher(matcher: Json): boolean {
  if (!isObject(matcher)) return Number.isInteger(matcher);
  const keys = Object.keys(matcher);
  return keys.length > 0 && keys.every((key) => key.startsWith("$"));
}

/** What is wrong with one entry of an `ignore` list. */
export function volatilePartProblem(part: Json): string | undefined {
  if (typeof part === "string" && isJsonPath(part)) return jsonPathProblem(part);
  const wanted = checkRegExp(part);
  return wanted && `expected a JSONPath or ${wanted}`;
}

function snapshotErrors({ ignore = [], ...others }: JsonObject): InputError[] {
  const unknown = Object.keys(others).map((key) => unknownKey([], key, ["ignore"]));
  if (soleReference(ignore)) return unknown;
  if (!Array.isArray(ignore)) return [...unknown, { at: ["ignore"], message: `expected a list, got ${show(ignore)}` }];
  const invalid = ignore.flatMap((part, index) => {
    const message = hasVariables(part) ? undefined : volatilePartProblem(part);
    return message ? { at: ["ignore", index], message } : [];
  });
  return [...unknown, ...invalid];
}

function checkErrorKey(error: Json): InputError[] {
  if (typeof error === "boolean" || (typeof error === "string" && error.trim() !== "")) return [];
  if (partsOf(error).length === 0 || !isObject(error)) {
    return [{ at: [], message: `expected true, text, { code, message } or { status }, got ${show(error)}` }];
  }
  return partsOf(error).flatMap(([key, value]): InputError[] => {
    if (key === "message") return errorsBelow(valueErrors(value), key);
    if (key !== "code" && key !== "status") return [unknownKey([], `${key}`, ["code", "message", "status"])];
    return Number.isInteger(value) || soleReference(value)
      ? []
      : [{ at: [key], message: `expected a whole number, got ${show(value)}` }];
  });
}

export function splitOutcome(outcome: string): string[] {
  return outcome.split("|").map((part) => part.trim());
}

function outcomeErrors(outcome: string): InputError[] {
  const [first = "", ...texts] = splitOutcome(outcome);
  if (!OUTCOMES.includes(first)) {
    const fix = `Did you mean "${nearestName(first, OUTCOMES)?.name}"? An outcome is success, error, success|TEXT or error|TEXT. To match the reply, write { text: ... }.`;
    return [{ at: [], message: `unknown outcome "${first}"`, fix }];
  }
  if (texts.some((text) => text === "" || OUTCOMES.includes(text.toLowerCase()))) {
    const fix = "After the first bar, name the text of each error that is acceptable, as in success|not found.";
    return [{ at: [], message: `"${outcome}" is invalid: it would accept any reply`, fix }];
  }
  return [];
}
