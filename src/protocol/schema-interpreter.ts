import type { Ajv } from "ajv";
import { at, isObject, type Json, type JsonObject } from "../core/json.js";
import { createLenientAjv, type Dialect } from "./json-schema.js";

export type Check = (value: Json) => boolean;

const IGNORED = new Set("$schema $comment $defs definitions title description default examples deprecated".split(" "));

/** These hold no schema. Ajv checks them, so patterns, formats and lengths mean exactly what they mean elsewhere. */
const ASSERTIONS = new Set([
  ..."type nullable enum const pattern format multipleOf uniqueItems".split(" "),
  ..."minLength maxLength minItems maxItems minProperties maxProperties".split(" "),
]);

/** Bounds are simple, and differ from tool to tool, so a compiled check could rarely be shared. */
const BOUNDS = new Map<string, (value: number, bound: number) => boolean>([
  ["minimum", (value, bound) => value >= bound],
  ["maximum", (value, bound) => value <= bound],
  ["exclusiveMinimum", (value, bound) => value > bound],
  ["exclusiveMaximum", (value, bound) => value < bound],
]);

/** Ajv treats these names specially, even in a definition that nothing refers to. */
const SPECIAL_NAME = /"(\$id|\$anchor|\$dynamicAnchor|__proto__)"/;
const DEFINITION = /^#\/(\$defs|definitions)\/([\w.-]+)$/;
/** Also ends a cycle of references. */
const MAX_DEPTH = 32;
const MAX_SHARED = 1000;

class Unsupported extends Error {}

/**
 * Returns a function that makes the check for a part of `root`. Compiling a whole schema with Ajv takes far longer than the few
 * checks that an analysis runs, so the most common keywords are interpreted here. The function returns `undefined` for a
 * schema that is recursive, is invalid or has any other keyword. The caller then uses Ajv.
 */
export function createInterpreter(root: JsonObject, dialect: Dialect): (schema: Json) => Check | undefined {
  if (SPECIAL_NAME.test(JSON.stringify(root))) return () => undefined;
  const checks = new Map<Json, Check>();

  function checkOf(schema: Json | undefined, depth: number): Check {
    if (typeof schema === "boolean") return () => schema;
    if (!isObject(schema) || depth > MAX_DEPTH) throw new Unsupported();
    const known = checks.get(schema);
    if (known) return known;
    const entries = Object.entries(schema).filter(([keyword, value]) => value !== undefined && !IGNORED.has(keyword));
    const assertions = entries.filter(([keyword]) => ASSERTIONS.has(keyword));
    const parts = entries
      .filter(([keyword]) => !ASSERTIONS.has(keyword))
      .map(([keyword]) => keywordCheck(keyword, schema, root, (part) => checkOf(part, depth + 1)));
    if (assertions.length > 0) parts.unshift(assertionCheck(Object.fromEntries(assertions), dialect));
    const check: Check = (value) => parts.every((part) => part(value));
    checks.set(schema, check);
    return check;
  }

  return (schema) => {
    try {
      return checkOf(schema, 0);
    } catch (error) {
      if (error instanceof Unsupported) return undefined;
      throw error;
    }
  };
}

function keywordCheck(
  keyword: string,
  schema: JsonObject,
  root: JsonObject,
  checkOf: (part: Json | undefined) => Check,
): Check {
  const given = schema[keyword];
  const has = (object: JsonObject, key: string) => Object.hasOwn(object, key) && object[key] !== undefined;
  switch (keyword) {
    case "$ref": {
      const [, holder, name] = (typeof given === "string" && DEFINITION.exec(given)) || [];
      return checkOf(holder && name ? at(root, holder, name) : undefined);
    }
    case "properties": {
      if (!isObject(given)) throw new Unsupported();
      const parts = Object.entries(given).map(([key, part]) => ({ key, check: checkOf(part) }));
      return (value) =>
        !isObject(value) || parts.every(({ key, check }) => !has(value, key) || check(value[key] as Json));
    }
    case "required":
      if (!Array.isArray(given) || !given.every((key) => typeof key === "string")) throw new Unsupported();
      return (value) => !isObject(value) || given.every((key) => has(value, key));
    case "additionalProperties": {
      const [check, declared] = [checkOf(given), isObject(schema.properties) ? schema.properties : {}];
      return (value) =>
        !isObject(value) || Object.keys(value).every((key) => has(declared, key) || check(value[key] as Json));
    }
    case "items": {
      const check = checkOf(given);
      return (value) => !Array.isArray(value) || value.every(check);
    }
    case "allOf":
    case "anyOf":
    case "oneOf": {
      if (!Array.isArray(given) || given.length === 0) throw new Unsupported();
      const parts = given.map(checkOf);
      if (keyword === "allOf") return (value) => parts.every((part) => part(value));
      if (keyword === "anyOf") return (value) => parts.some((part) => part(value));
      return (value) => parts.filter((part) => part(value)).length === 1;
    }
    default: {
      const within = BOUNDS.get(keyword);
      if (!within || typeof given !== "number") throw new Unsupported();
      return (value) => typeof value !== "number" || within(value, given);
    }
  }
}

/** The tools of a server repeat the same few assertions. Ajv keeps all that it compiles, so it is replaced with a full cache. */
const shared = new Map<Dialect, { ajv: Ajv; checks: Map<string, Check> }>();

function assertionCheck(assertions: JsonObject, dialect: Dialect): Check {
  let cache = shared.get(dialect);
  if (!cache || cache.checks.size >= MAX_SHARED) cache = { ajv: createLenientAjv(dialect), checks: new Map() };
  shared.set(dialect, cache);
  const text = JSON.stringify(assertions);
  try {
    const check: Check = cache.checks.get(text) ?? cache.ajv.compile(assertions);
    cache.checks.set(text, check);
    return check;
  } catch {
    throw new Unsupported();
  }
}
