export type Json = null | boolean | number | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json | undefined;
}

/** The location of a part of a value, as object keys and list indexes. */
export type Path = readonly (string | number)[];

export type JsonType = "null" | "boolean" | "number" | "string" | "array" | "object";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function typeOf(value: Json): JsonType {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : (typeof value as JsonType);
}

/** The part of a value at a path. Servers may send anything, so a missing part returns `undefined` and never throws. */
export function at(value: Json | undefined, ...path: Path): Json | undefined {
  let part = value;
  for (const key of path) {
    if (typeof part !== "object" || part === null || !Object.hasOwn(part, key)) return undefined;
    part = (part as JsonObject)[key];
  }
  return part;
}

export function textAt(value: Json | undefined, ...path: Path): string | undefined {
  const part = at(value, ...path);
  return typeof part === "string" ? part : undefined;
}

export function listAt(value: Json | undefined, ...path: Path): Json[] {
  const part = at(value, ...path);
  return Array.isArray(part) ? part : [];
}

export function objectAt(value: Json | undefined, ...path: Path): JsonObject {
  const part = at(value, ...path);
  return isObject(part) ? part : {};
}

/** The keys of an object, or the indexes of a list, with their values. */
export function partsOf(value: Json | undefined): [string | number, Json][] {
  if (Array.isArray(value)) return [...value.entries()];
  if (!isObject(value)) return [];
  const parts: [string, Json][] = [];
  for (const key of Object.keys(value)) if (value[key] !== undefined) parts.push([key, value[key]]);
  return parts;
}

/** A copy in which each scalar has gone through `change`, and each key through `rename`. */
export function mapScalars(value: Json, change: (scalar: Json) => Json, rename = (key: string) => key): Json {
  if (Array.isArray(value)) return value.map((item) => mapScalars(item, change, rename));
  if (!isObject(value)) return change(value);
  return Object.fromEntries(partsOf(value).map(([key, part]) => [rename(`${key}`), mapScalars(part, change, rename)]));
}

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** Whether a value nests more than `levels` deep. Call it before recursing into a value. */
export function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => nestsDeeper(part, levels - 1));
}

/** A path as a programmer writes it: `items[0].id`. */
export function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((key, index) => {
      if (typeof key !== "string") return `[${String(key)}]`;
      if (!/^[\p{L}_$][\p{L}\d_$-]*$/u.test(key)) return `[${JSON.stringify(key)}]`;
      return index === 0 ? key : `.${key}`;
    })
    .join("");
}

/** Every string in a value, at any depth. Keys are left out. */
export function stringsIn(value: Json | undefined): string[] {
  return typeof value === "string" ? [value] : partsOf(value).flatMap(([, part]) => stringsIn(part));
}
