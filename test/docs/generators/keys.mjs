import * as z from "zod";
import { code, listed } from "./markdown.mjs";

/** The JSON Schemas of a shape's keys, as `[key, schema, isRequired]`. */
export function keysOf(shape) {
  return propertiesOf(z.toJSONSchema(z.object(shape), { io: "input", unrepresentable: "any" }));
}

const propertiesOf = ({ properties = {}, required = [] }) =>
  Object.entries(properties).map(([key, schema]) => [key, schema, required.includes(key)]);

/** The singular and the plural of each kind of value. */
const DEFINED = {
  step: ["[step](steps.md)", "[steps](steps.md)"],
  test: ["[test](#keys-of-a-test)", "[tests](#keys-of-a-test)"],
  matcher: ["[matcher](expectations.md)"],
  expect: ["[expectation](expectations.md)"],
  duration: ["duration"],
  refused: ["function"],
};
const PLAIN = {
  string: ["string", "strings"],
  number: ["number", "numbers"],
  integer: ["whole number", "whole numbers"],
  boolean: ["boolean", "booleans"],
  object: ["map", "maps"],
};

function rangeOf({ minimum, maximum }) {
  if (minimum === undefined) return "";
  return maximum < Number.MAX_SAFE_INTEGER ? ` from ${minimum} to ${maximum}` : `, ${minimum} or more`;
}

/** The forms that a value can take. */
function formsOf(schema, plural = false) {
  const defined = DEFINED[schema.definition?.split(".")[0]];
  if (defined) return [defined[Number(plural)]];
  if (schema.anyOf) return [...new Set(schema.anyOf.flatMap((each) => formsOf(each, plural)))];
  if (schema.const !== undefined) return [code(schema.const)];
  if (schema.enum) return schema.enum.map(code);
  if (schema.type === "array") return [`list of ${listed(formsOf(schema.items, true), "or")}`];
  if (schema.type === undefined) return ["any value"];
  return [schema.type].flat().map((type) => `${PLAIN[type][Number(plural)]}${rangeOf(schema)}`);
}

export function typeOf(schema) {
  const forms = formsOf(schema);
  // "a, b, or a list of them" is shorter than naming each value twice.
  const single = forms.slice(0, -1);
  if (single.length > 2 && forms.at(-1) === `list of ${listed(single, "or")}`)
    return `${single.join(", ")}, or a list of them`;
  return listed(forms, "or");
}

/** A description ends with its default, if the key has one, so that editors show the default too. */
export function partsOf(path, { description }) {
  if (!/^\S+ .*\.$/.test(description ?? "")) throw new Error(`${path} needs a description, in whole sentences`);
  const [text, fallback] = description.split(" Default: ");
  return { text, fallback };
}

/** The keys below a value, as `[path, schema, isRequired]`. */
export function nestedKeys(path, schema) {
  if (schema.anyOf) return schema.anyOf.flatMap((each) => nestedKeys(path, each));
  if (schema.items) return nestedKeys(`${path}[]`, schema.items);
  if (schema.additionalProperties) return nestedKeys(`${path}.NAME`, schema.additionalProperties);
  return propertiesOf(schema).flatMap(([key, part, isRequired]) => [
    [`${path}.${key}`, part, isRequired],
    ...nestedKeys(`${path}.${key}`, part),
  ]);
}

function item([path, schema, isRequired]) {
  const { text, fallback } = partsOf(path, schema);
  const facts = `${typeOf(schema)}${isRequired ? "; required" : ""}`;
  return `- ${code(path)} (${facts}): ${text}${fallback ? ` Default: ${fallback}` : ""}`;
}

export const keyList = (keys) => keys.map(item).join("\n");

export const withNested = (keys) => keys.flatMap((key) => [key, ...nestedKeys(key[0], key[1])]);

/** A key under a heading of its own, with the keys below it. */
export function keySection([key, schema, isRequired], more) {
  const { text, fallback } = partsOf(key, schema);
  return [
    `### ${key}`,
    [`Type: ${typeOf(schema)}.`, isRequired && "Required.", fallback && `Default: ${fallback}`]
      .filter(Boolean)
      .join(" "),
    [text, more].filter(Boolean).join(" "),
    keyList(nestedKeys(key, schema)),
  ];
}
