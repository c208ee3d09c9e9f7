import type { Json } from "../core/json.js";

const cache = new WeakMap<object, string>();

/** By code unit, so that the order is the same in every locale. */
export const compareTexts = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

/** JSON with sorted keys, so that equal values have equal texts. The result is cached, so do not change the value afterwards. */
export function canonicalJson(value: Json | undefined): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "";
  const known = cache.get(value);
  if (known !== undefined) return known;
  const text = Array.isArray(value)
    ? `[${value.map(canonicalJson)}]`
    : `{${Object.keys(value)
        .filter((key) => value[key] !== undefined)
        .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)
        .sort()}}`;
  cache.set(value, text);
  return text;
}
