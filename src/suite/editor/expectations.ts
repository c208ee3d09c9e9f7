import { EXPECTATION_KEYS } from "../../config/validate-expectation.js";
import type { JsonObject } from "../../core/json.js";
import { OPERATORS, TYPES } from "../../core/operators.js";
import { closed, described, firstOf, orVariable, refer } from "./parts.js";

// Descriptions of the keys of expectations and matchers, for editors. They are kept apart from the validator, so that a
// run does not load them.

type Meanings = Record<string, [description: string, value: JsonObject]>;

const matcher = refer("matcher");
const text = { type: "string", minLength: 1 };
const number = orVariable({ type: "number" });
const integer = orVariable({ type: "integer" });
const flag = orVariable({ type: "boolean" });
const listOf = (items: JsonObject) => orVariable({ type: "array", minItems: 1, items });

const OPERATOR_MEANINGS: Meanings = {
  $equals: ["Matches exactly this value. Nothing inside it is read as an operator.", {}],
  $contains: ["Matches text that contains this text. For a list, use $includes.", text],
  $matches: ["Matches text in which this regular expression is found. Start it with (?i) to ignore case.", text],
  $includes: ["Matches a list in which at least one item matches this.", matcher],
  $each: ["Matches a list that is not empty, and in which every item matches this.", matcher],
  $unordered: [
    "Matches a list that has one item for each of these matchers, in any order.",
    orVariable({ type: "array", items: matcher }),
  ],
  $length: [
    "Matches a list or text by its length. Give a number or a matcher.",
    { anyOf: [number, { type: "object", allOf: [matcher] }] },
  ],
  $gt: ["Matches a number greater than this.", number],
  $gte: ["Matches a number greater than or equal to this.", number],
  $lt: ["Matches a number less than this.", number],
  $lte: ["Matches a number less than or equal to this.", number],
  $approx: [
    "Matches a number that is close to a value. Write [value, tolerance].",
    orVariable({ type: "array", items: number, minItems: 2, maxItems: 2 }),
  ],
  $type: ["Matches a value of this type.", orVariable({ enum: [...TYPES, null] })],
  $absent: ["With true, the value must be missing. With false, it must be present.", flag],
  $conforms: ["Matches a value that is valid against this JSON Schema.", orVariable({ type: "object" })],
  $not: ["Matches a value that does not match this. A missing value or a wrong type still fails.", matcher],
  $anyOf: ["Matches a value that matches at least one of these.", listOf(matcher)],
  $allOf: ["Matches a value that matches all of these.", listOf(matcher)],
};

const errorParts = closed({
  code: described("The code of the JSON-RPC error.", integer),
  message: described("Matches the error's message.", matcher),
  status: described("The status of the HTTP error.", integer),
});

const snapshotOptions = closed({
  ignore: described(
    "The parts to mask, such as times and ids. Each is a JSONPath or a regular expression.",
    orVariable({ type: "array", items: text }),
  ),
});

const keyMeanings = (alternative: JsonObject): Meanings => ({
  text: [
    "Matches the reply's text blocks, joined by newlines. Give the whole text, or an operator such as $contains.",
    { allOf: [matcher], propertyNames: { pattern: "^\\$" } },
  ],
  data: [
    "Matches `structuredContent`, or else the first text block that is JSON. Keys that you leave out can have any value.",
    matcher,
  ],
  result: ["Matches the reply as the server sent it.", matcher],
  calls: ["Matches the model's tool calls: a list of { tool, arguments, isError, text, data }.", matcher],
  judge: ["A rubric that a model uses to grade the answer.", text],
  error: [
    "The step must return an error. Give true, text that the error must contain, { code, message } or { status }.",
    { anyOf: [{ type: "boolean" }, text, { ...errorParts, minProperties: 1 }] },
  ],
  structuredTextParity: ["The JSON in the reply's text block must equal `structuredContent`.", flag],
  snapshot: ["The reply must equal the snapshot that --update saved.", { anyOf: [flag, snapshotOptions] }],
  within: ["The step must finish within this time.", refer("duration")],
  tokens: [
    "Matches the size of the reply in tokens, as in { $lt: 2000 }.",
    { anyOf: [integer, { type: "object", minProperties: 1, propertyNames: { pattern: "^\\$" }, allOf: [matcher] }] },
  ],
  $anyOf: ["At least one of these expectations must be met.", listOf(alternative)],
});

/** The keys come from the validator, so a new key fails the build until it has a description. */
function propertiesOf(keys: string[], meanings: Meanings): JsonObject {
  const entries = keys.map((key) => {
    const meaning = meanings[key];
    if (!meaning) throw new Error(`"${key}" has no description for editors`);
    return [key, described(...meaning)];
  });
  return Object.fromEntries(entries);
}

function expectation(place: string, keys: string[]): JsonObject {
  const map = {
    ...closed(propertiesOf(keys, keyMeanings(refer(`expect.${place === "ask" ? "askAlternative" : place}`)))),
    patternProperties: { "^\\$($|[.\\[])": described("Matches the part of `data` at this JSONPath.", matcher) },
  };
  if (place === "views") return orVariable({ ...map, minProperties: 1 });
  const outcome = {
    type: "string",
    pattern: "^\\s*(success|error)\\s*($|\\|)|^\\$\\{.*\\}$",
    patternErrorMessage:
      "An outcome is success, error, success|TEXT or error|TEXT. To match the reply, write { text: ... }.",
  };
  return firstOf([[{ type: "string" }, outcome]], map);
}

export function expectationDefinitions(): JsonObject {
  const places = Object.entries(EXPECTATION_KEYS).map(([place, keys]) => [`expect.${place}`, expectation(place, keys)]);
  return {
    ...Object.fromEntries(places),
    matcher: {
      properties: propertiesOf(Object.keys(OPERATORS), OPERATOR_MEANINGS),
      patternProperties: { "^($|[^$]|\\$\\$?\\{)": described("Matches the value under this key.", matcher) },
      additionalProperties: false,
      items: matcher,
    },
  };
}
