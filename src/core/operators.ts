import { isObject, type Json, type JsonObject, objectAt, typeOf } from "./json.js";
import { collectMismatches, compareExactly, differs, incomparable, type Mismatch, prefixPaths } from "./mismatch.js";
import { clip, count, countCharacters, escapeRegExp, fromNear, messageOf, show } from "./text.js";
import { nearMatch, quoteDifference } from "./text-mismatch.js";
import type { TimeLimitedRegExp } from "./time-limited-regexp.js";
import { compareUnordered } from "./unordered.js";

/** What operators need from outside: matching for their nested matchers, and JSON Schema, which is in a higher layer. */
export interface MatchTools {
  match(matcher: Json, actual: Json | undefined): Mismatch[];
  conform(schema: Json, actual: Json): Mismatch[];
  search: TimeLimitedRegExp;
}

interface Operator {
  /** Whether the operand is a matcher, a list of matchers, or plain data. */
  takes: "matcher" | "matchers" | "data";
  /** If the operand is invalid, returns a description of a valid one. */
  checkOperand?(operand: Json): string | undefined;
  apply(operand: Json, actual: Json | undefined, tools: MatchTools): Mismatch[];
}

export const TYPES = ["string", "number", "integer", "boolean", "null", "array", "object"];

/** A regular expression as suites write it, with flags in a leading `(?i)`. */
export function toRegExp(source: string, more = ""): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  return new RegExp(source.slice(prefix.length), flags + more + (/\\p\{/i.test(source) ? "u" : ""));
}

export function checkRegExp(source: Json): string | undefined {
  if (typeof source !== "string" || source === "") return "a regular expression";
  try {
    return void toRegExp(source);
  } catch (error) {
    return `a regular expression (${messageOf(error).split(": ").at(-1)})`;
  }
}

/** Builds an operator that applies one predicate to values of one type. */
function predicate<T extends Json>(
  type: string,
  wanted: (operand: never) => string,
  holds: (operand: never, actual: T, tools: MatchTools) => boolean,
): Operator["apply"] {
  return (operand, actual, tools) => {
    if (actual === undefined || typeOf(actual) !== type) return incomparable(wanted(operand as never), actual);
    if (holds(operand as never, actual as T, tools)) return [];
    return differs(`expected ${wanted(operand as never)}, got ${show(actual, 400)}`, {
      wanted: wanted(operand as never),
      actual,
    });
  };
}

function bound(words: string, holds: (limit: number, actual: number) => boolean): Operator {
  return {
    takes: "data",
    checkOperand: (operand) => (typeof operand === "number" ? undefined : "a number"),
    apply: predicate("number", (limit: number) => `a number ${words} ${limit}`, holds),
  };
}

const checkMatcherList = (operand: Json) =>
  Array.isArray(operand) && operand.length > 0 ? undefined : "a list of one or more matchers";

/** Shows the place in a text, or the item of a list, that `$not` rules out. */
function unwantedMatch(operand: Json, actual: Json | undefined, { match, search }: MatchTools): Mismatch[] {
  const wanted = `anything but ${show(operand)}`;
  const { $contains, $matches, $includes } = objectAt(operand);
  if (Array.isArray(actual) && $includes !== undefined) {
    const index = actual.findIndex((item) => match($includes, item).length === 0);
    return differs(`expected ${wanted}, but item ${index + 1} of ${actual.length} is ${show(actual[index])}`, {
      wanted,
      actual: actual[index],
    });
  }
  const pattern =
    typeof $contains === "string"
      ? new RegExp(escapeRegExp($contains))
      : typeof $matches === "string" && toRegExp($matches);
  const found = pattern && typeof actual === "string" && search.run(pattern, actual, () => pattern.exec(actual));
  if (!found) return differs(`expected ${wanted}, got ${show(actual)}`, { wanted, actual });
  const { input, index, 0: unwanted } = found;
  const place = index > 30 ? ` (from character ${countCharacters(input.slice(0, index)) + 1})` : "";
  return differs(`expected ${wanted}, got ${show(fromNear(input, index))}${place}`, {
    wanted,
    actual: clip(fromNear(input, index, 200), unwanted.length + 400),
    unwanted: clip(unwanted, 2000),
  });
}

export const OPERATORS: Record<string, Operator> = {
  $equals: { takes: "data", apply: compareExactly },
  $contains: {
    takes: "data",
    checkOperand: (operand) =>
      typeof operand === "string" && operand !== "" ? undefined : "text that is not empty (for a list, use $includes)",
    apply(operand, actual) {
      const [part, wanted] = [`${operand}`, `text that contains ${show(operand)}`];
      if (typeof actual !== "string") return incomparable(wanted, actual);
      if (actual.includes(part)) return [];
      const near = nearMatch(part, actual);
      if (near === undefined)
        return differs(`expected ${wanted}, got ${show(actual, 400)}`, {
          wanted: `text that contains ${show(part, 4000)}`,
          actual,
        });
      const quoted = quoteDifference(part, near);
      const message = `expected text that contains ${quoted.expected}, but the closest is ${quoted.actual}${quoted.note}`;
      return differs(message, { expected: part, actual: near });
    },
  },
  $matches: {
    takes: "data",
    checkOperand: checkRegExp,
    apply: predicate(
      "string",
      (source: string) => `text that matches /${source}/`,
      (source: string, actual: string, { search }) => {
        const pattern = toRegExp(source);
        return search.run(pattern, actual, () => pattern.test(actual));
      },
    ),
  },
  $includes: {
    takes: "matcher",
    apply(operand, actual, { match }) {
      const wanted = `a list that includes ${show(operand)}`;
      if (!Array.isArray(actual)) return incomparable(wanted, actual);
      if (actual.length === 0) return differs(`expected ${wanted}, got an empty list`);
      let [closest, fewest, allIncomparable] = [actual[0], Number.POSITIVE_INFINITY, true];
      for (const item of actual) {
        const mismatches = match(operand, item);
        if (mismatches.length === 0) return [];
        if (mismatches.length < fewest) [closest, fewest] = [item, mismatches.length];
        allIncomparable &&= mismatches.some((mismatch) => mismatch.incomparable);
      }
      const got = isObject(closest) ? `the closest of ${count(actual.length, "item")} is ${show(closest, 300)}` : "";
      const message = `expected ${wanted}, ${got || `got ${show(actual, 400)}`}`;
      return [{ at: [], path: [], message, incomparable: allIncomparable }];
    },
  },
  $each: {
    takes: "matcher",
    apply(operand, actual, { match }) {
      if (!Array.isArray(actual) || actual.length === 0) return incomparable("a list of one or more items", actual);
      return collectMismatches(actual, (item, index) => prefixPaths(match(operand, item), [], [index]));
    },
  },
  $unordered: {
    takes: "matchers",
    checkOperand: (operand) => (Array.isArray(operand) ? undefined : "a list of matchers"),
    apply: (operand, actual, { match }) =>
      Array.isArray(actual) ? compareUnordered(operand as Json[], actual, match) : incomparable("a list", actual),
  },
  $length: {
    takes: "matcher",
    checkOperand: (operand) => (typeof operand === "number" || isObject(operand) ? undefined : "a number or a matcher"),
    apply(operand, actual, { match }) {
      if (typeof actual !== "string" && !Array.isArray(actual)) return incomparable("a list or a string", actual);
      const mismatches = match(operand, typeof actual === "string" ? countCharacters(actual) : actual.length);
      const wanted = `a length of ${show(operand)}`;
      return mismatches.map((each) => ({
        ...each,
        message: `length: ${each.message} in ${show(actual)}`,
        expected: undefined,
        wanted,
        actual,
      }));
    },
  },
  $gt: bound("above", (limit, actual) => actual > limit),
  $gte: bound("of at least", (limit, actual) => actual >= limit),
  $lt: bound("below", (limit, actual) => actual < limit),
  $lte: bound("of at most", (limit, actual) => actual <= limit),
  $approx: {
    takes: "data",
    checkOperand: (operand) =>
      Array.isArray(operand) && operand.length === 2 && operand.every((part) => typeof part === "number")
        ? undefined
        : "two numbers, [value, tolerance]",
    apply: predicate(
      "number",
      ([value, tolerance]: [number, number]) => `${value} ± ${tolerance}`,
      // The last term allows for rounding in the subtraction, so that 1.1 is within 0.1 of 1.
      ([value, tolerance]: [number, number], actual: number) =>
        Math.abs(actual - value) <= tolerance + Number.EPSILON * Math.abs(actual),
    ),
  },
  $type: {
    takes: "data",
    checkOperand: (operand) =>
      TYPES.includes(`${operand}`) && !Array.isArray(operand) ? undefined : `one of ${TYPES.join(", ")}`,
    apply(operand, actual) {
      // YAML reads an unquoted `null` as the value, not the word.
      const type = `${operand}`;
      if (actual !== undefined && (type === "integer" ? Number.isInteger(actual) : typeOf(actual) === type)) return [];
      return incomparable(`the type ${type}`, actual).map((each) => ({ ...each, incomparable: actual === undefined }));
    },
  },
  $absent: {
    takes: "data",
    checkOperand: (operand) => (typeof operand === "boolean" ? undefined : "true or false"),
    apply(operand, actual) {
      if (operand === (actual === undefined)) return [];
      return operand ? differs(`expected nothing, got ${show(actual)}`) : incomparable("a value", actual);
    },
  },
  $conforms: {
    takes: "data",
    checkOperand: (operand) => (isObject(operand) ? undefined : "a JSON Schema"),
    apply: (operand, actual, { conform }) =>
      actual === undefined
        ? incomparable("a value that matches the schema", actual)
        : conform(operand as JsonObject, actual),
  },
  $not: {
    takes: "matcher",
    apply(operand, actual, tools) {
      const mismatches = tools.match(operand, actual);
      if (mismatches.length === 0) return unwantedMatch(operand, actual, tools);
      return mismatches
        .filter((each) => each.incomparable)
        .map((each) => ({ ...each, message: `$not needs a value that it can compare: ${each.message}` }));
    },
  },
  $anyOf: {
    takes: "matchers",
    checkOperand: checkMatcherList,
    apply(operand, actual, { match }) {
      const tries = (operand as Json[]).map((alternative) => match(alternative, actual));
      if (tries.some((mismatches) => mismatches.length === 0)) return [];
      const message = `expected any of ${show(operand)}, got ${show(actual)}`;
      return [
        {
          at: [],
          path: [],
          message,
          incomparable: tries.every((each) => each.some((mismatch) => mismatch.incomparable)),
        },
      ];
    },
  },
  $allOf: {
    takes: "matchers",
    checkOperand: checkMatcherList,
    apply: (operand, actual, { match }) =>
      (operand as Json[]).flatMap((part, index) => prefixPaths(match(part, actual), [index], [])),
  },
};
