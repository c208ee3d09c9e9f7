import type * as z from "zod";
import { at, type Json, objectAt, type Path } from "../core/json.js";
import type { InputError } from "../core/match.js";
import { nearest, nearestName } from "../core/nearest-name.js";
import { show } from "../core/text.js";

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map of keys",
  record: "a map of keys",
};

/** An input error, with the fields needed to detect that two errors are one mistake. */
interface KeyError extends InputError {
  missingKey?: string;
  /** The valid key that an unknown one is probably meant to be. */
  meantKey?: string;
}

/** Facts about a schema that zod's issues do not carry, by the path of the issue. */
interface SchemaFacts {
  validKeys: Map<string, string[]>;
}

/** Makes each issue's message describe the expected value, unless the schema has its own message. */
const wanted: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type") return TYPE_WORDS[issue.expected] ?? "a value";
  if (issue.code === "too_small")
    return issue.origin === "number" ? `at least ${issue.minimum}` : "something that is not empty";
  if (issue.code === "too_big") return `at most ${issue.maximum}`;
  return undefined;
};

/** Validates a value, and returns errors worded for the user. */
export function inputErrorsOf(schema: z.ZodType, value: Json | undefined): InputError[] {
  const facts: SchemaFacts = { validKeys: new Map() };
  const error: z.core.$ZodErrorMap = (issue) => {
    if (issue.code === "unrecognized_keys")
      facts.validKeys.set(keyOf(issue), Object.keys((issue.inst as z.ZodObject).shape));
    return wanted(issue);
  };
  const errors =
    schema.safeParse(value, { error }).error?.issues.flatMap((issue) => explain(issue, [], value, facts)) ?? [];
  // A misspelt key is one mistake, not also a missing key.
  return errors.filter(
    ({ missingKey }) => missingKey === undefined || !errors.some(({ meantKey }) => meantKey === missingKey),
  );
}

const keyOf = ({ path = [], keys }: { path?: PropertyKey[]; keys: string[] }) =>
  JSON.stringify([path.map(String), keys]);

/** Advice for common beginner mistakes, for which suggesting the nearest spelling would mislead. */
function adviceFor(key: string, valid: string[]): string | undefined {
  if (["args", "input", "params"].includes(key) && valid.includes("arguments")) return 'Did you mean "arguments"?';
  if (key === "never") return "It belongs in a `wait` step.";
  if (key === "args" && valid.includes("command")) return "Put the arguments in `command`.";
  if (["limits", "globalSetup", "globalTeardown"].includes(key) && valid.includes("isolate") && !valid.includes(key))
    return "It applies to the whole run, so it belongs in wiretrial.yaml.";
  return ["expect", "capture", "poll", "tool"].includes(key) && valid.includes("steps")
    ? "It belongs in one of the `steps`."
    : undefined;
}

export function unknownKey(path: Path, key: string, valid: string[]): KeyError {
  const advice = adviceFor(key, valid);
  return {
    meantKey: advice ? undefined : nearestName(key, valid)?.name,
    at: [...path, key],
    onKey: true,
    message: `unknown key "${key}"`,
    fix: advice ?? nearest(key, valid),
  };
}

function explain(issue: z.core.$ZodIssue, base: Path, whole: Json | undefined, facts: SchemaFacts): KeyError[] {
  const path = [...base, ...(issue.path as Path)];
  const actual = at(whole, ...path);
  if (issue.code === "custom") return [{ at: path, message: issue.message, ...issue.params }];
  if (issue.code === "unrecognized_keys")
    return issue.keys.map((key) => unknownKey(path, key, facts.validKeys.get(keyOf(issue)) ?? []));
  if (actual === undefined) {
    const isThere = `${path.at(-1)}` in objectAt(whole, ...path.slice(0, -1));
    return [
      {
        at: path,
        message: `"${path.at(-1)}" is ${isThere ? "undefined" : "missing"}`,
        missingKey: isThere ? undefined : `${path.at(-1)}`,
      },
    ];
  }
  if (issue.code === "invalid_value") {
    const valid = issue.values.map(String);
    if (typeof actual === "string")
      return [{ at: path, message: `unknown value ${show(actual)}`, fix: nearest(actual, valid) }];
    return [{ at: path, message: `expected ${valid.join(" or ")}, got ${show(actual)}` }];
  }
  if (issue.code === "invalid_union") {
    const otherType = ({ code, path }: z.core.$ZodIssue) =>
      path.length === 0 && (code === "invalid_type" || (code === "invalid_value" && typeof actual !== "string"));
    const [meant] = issue.errors.filter((branch) => !branch.some(otherType)).sort((a, b) => a.length - b.length);
    if (meant) return meant.flatMap((inner) => explain(inner, path, whole, facts));
  }
  const quote =
    issue.code === "invalid_type" &&
    issue.expected === "string" &&
    issue.message === TYPE_WORDS.string &&
    (typeof actual === "number" || typeof actual === "boolean");
  const got = actual === null ? "nothing" : show(actual, 60);
  return [{ at: path, message: `expected ${issue.message}, got ${got}`, fix: quote ? "Put it in quotes." : undefined }];
}
