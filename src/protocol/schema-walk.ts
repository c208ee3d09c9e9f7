import { unescape as unescapeUri } from "node:querystring";
import { at, isObject, type Json, type JsonObject, type Path, partsOf } from "../core/json.js";

export interface Subschema {
  schema: JsonObject;
  path: Path;
  /** It constrains the same value as its parent, as a branch of `anyOf` does. */
  inPlace: boolean;
}

const MAPS = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];
const IN_PLACE = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
const BELOW =
  "items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames";
const KEYWORDS = new Set([...MAPS, ...IN_PLACE, ...BELOW.split(" ")]);

/** The schemas directly inside a schema. Examples and defaults are data, and a property may be named like a keyword. */
export function childrenOf(schema: JsonObject, path: Path = []): Subschema[] {
  const children: Subschema[] = [];
  for (const keyword of Object.keys(schema)) {
    if (!KEYWORDS.has(keyword)) continue;
    const value = schema[keyword];
    const inPlace = IN_PLACE.includes(keyword);
    if (MAPS.includes(keyword) || Array.isArray(value)) {
      for (const [key, part] of partsOf(value))
        if (isObject(part)) children.push({ schema: part, path: [...path, keyword, key], inPlace });
    } else if (isObject(value)) children.push({ schema: value, path: [...path, keyword], inPlace });
  }
  return children;
}

/** A copy of a schema in which each schema directly inside it has gone through `change`. */
export function mapChildren(schema: JsonObject, change: (child: JsonObject) => Json): JsonObject {
  const one = (value: Json) => (isObject(value) ? change(value) : value);
  const entries = partsOf(schema).map(([keyword, value]) => {
    if (!KEYWORDS.has(`${keyword}`)) return [keyword, value];
    if (Array.isArray(value)) return [keyword, value.map(one)];
    if (!MAPS.includes(`${keyword}`) || !isObject(value)) return [keyword, one(value)];
    return [keyword, Object.fromEntries(partsOf(value).map(([key, part]) => [key, one(part)]))];
  });
  return Object.fromEntries(entries);
}

const walked = new WeakMap<JsonObject, Subschema[]>();

/** A schema and all schemas inside it. References are not followed, so a cycle does no harm. */
export function subschemasOf(root: Json | undefined): Subschema[] {
  if (!isObject(root)) return [];
  const all = walked.get(root) ?? [{ schema: root, path: [], inPlace: false }];
  if (!walked.has(root))
    for (const { schema, path } of all) for (const child of childrenOf(schema, path)) all.push(child);
  walked.set(root, all);
  return all;
}

export function keysOfPointer(pointer: string): string[] {
  const [, ...keys] = pointer.split("/");
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** The base address for a schema without an `$id`. Like all addresses here, it is never fetched. */
const NO_ADDRESS = "https://schema.invalid/root.json";

/** Returns a function that resolves a `$ref` inside a schema. It returns `remote` if the target is outside the schema. */
export function referenceResolver(root: JsonObject): (reference: string) => Json | "remote" | undefined {
  const base = (typeof root.$id === "string" && URL.parse(root.$id, NO_ADDRESS)?.href) || NO_ADDRESS;
  const addressOf = (reference: string) =>
    URL.parse(reference, base)?.href.replace(/#.*/, "") ?? reference.replace(/#.*/, "");
  const all = subschemasOf(root).map(({ schema }) => schema);
  const documents = [root, ...all.filter(({ $id }) => typeof $id === "string")];
  const anchors = new Map(
    all.flatMap((each) => [each.$anchor, each.$dynamicAnchor, `${each.$id}`.split("#")[1]].map((name) => [name, each])),
  );
  return (reference) => {
    const [address = "", fragment = ""] = reference.split("#");
    // A bare fragment is relative to the embedded document that holds it. We accept any document that has the target.
    const starts =
      address === "" ? documents : documents.filter(({ $id }) => addressOf(`${$id ?? ""}`) === addressOf(address));
    if (starts.length === 0) return /^[a-z][\w+.-]*:/i.test(address) ? "remote" : undefined;
    if (fragment !== "" && !fragment.startsWith("/")) return anchors.get(fragment);
    const path = keysOfPointer(unescapeUri(fragment));
    return starts.map((start) => at(start, ...path)).find((target) => target !== undefined);
  };
}
