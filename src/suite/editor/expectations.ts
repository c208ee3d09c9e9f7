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
  $equals: ["Exactly this value. Nothing inside it is an operator.", {}],
  $contains: ["Text that has this part. For a list, use $includes.", text],
  $matches: ["Text in which this regular expression is found. A leading (?i) ignores case.", text],
  $includes: ["A list in which some item matches this.", matcher],
  $each: ["A list of one or more items, each of which matches this.", matcher],
  $unordered: ["A list with one item for each of these, in any order.", orVariable({ type: "array", items: matcher })],
  $length: [
    "A list or a text of this length: a number or a matcher.",
    { anyOf: [number, { type: "object", allOf: [matcher] }] },
  ],
  $gt: ["A number above this.", number],
  $gte: ["A number of at least this.", number],
  $lt: ["A number below this.", number],
  $lte: ["A number of at most this.", number],
  $approx: [
    "A number near another: [value, tolerance].",
    orVariable({ type: "array", items: number, minItems: 2, maxItems: 2 }),
  ],
  $type: ["A value of this type.", orVariable({ enum: [...TYPES, null] })],
  $absent: ["With true, a missing value. With false, any value.", flag],
  $conforms: ["A value that fits this JSON Schema.", orVariable({ type: "object" })],
  $not: ["A value that does not match this. A missing value or a wrong type still fails.", matcher],
  $anyOf: ["A value that matches one of these.", listOf(matcher)],
  $allOf: ["A value that matches all of these.", listOf(matcher)],
};

const errorParts = closed({
  code: described("The JSON-RPC error's code.", integer),
  message: described("Matches the error's message.", matcher),
  status: described("The status of an HTTP refusal.", integer),
});

const snapshotOptions = closed({
  ignore: described("The parts that are masked: JSONPaths or patterns.", orVariable({ type: "array", items: text })),
});

const keyMeanings = (alternative: JsonObject): Meanings => ({
  text: [
    "Matches the texts of the reply, joined by newlines: the whole text, or operators such as $contains.",
    { allOf: [matcher], propertyNames: { pattern: "^\\$" } },
  ],
  data: [
    "Matches `structuredContent`, or else the first text that is JSON. Keys that you leave out are free.",
    matcher,
  ],
  result: ["Matches the reply as it was sent.", matcher],
  calls: ["Matches the model's tool calls: a list of { tool, arguments, isError, text, data }.", matcher],
  judge: ["A rubric by which a model grades the answer.", text],
  error: [
    "The step gives an error: true, text that the error contains, { code, message } or { status }.",
    { anyOf: [{ type: "boolean" }, text, { ...errorParts, minProperties: 1 }] },
  ],
  structuredTextParity: ["The JSON text block equals `structuredContent`.", flag],
  snapshot: ["`data`, or else `text`, equals the copy that --update saved.", { anyOf: [flag, snapshotOptions] }],
  within: ["The step takes no longer than this.", refer("duration")],
  tokens: [
    "Matches the size of the reply in tokens, as in { $lt: 2000 }.",
    { anyOf: [integer, { type: "object", minProperties: 1, propertyNames: { pattern: "^\\$" }, allOf: [matcher] }] },
  ],
  $anyOf: ["One of these expectations holds.", listOf(alternative)],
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
