import { isObject, type Json, type JsonObject, partsOf } from "../core/json.js";
import { firstJson } from "../suite/observation.js";
import { WRONG } from "./changes.js";
import { BLOCK_LISTS, ENVELOPE } from "./documents.js";

/** What says how to read a result. */
const FRAME = [...ENVELOPE, "isError", "type", "role"];

/** A result with every string and number changed at once. If `wholly`, every flag and the length of every list too. */
export function scramble(result: JsonObject, wholly: boolean): JsonObject {
  const data = (value: Json): Json => {
    if (Array.isArray(value)) return [...value.map(data), ...(wholly ? [value[0] ?? WRONG] : [])];
    if (isObject(value)) return Object.fromEntries(partsOf(value).map(([key, part]) => [key, data(part)]));
    if (typeof value === "number") return value < 0 ? 1 - value : -1 - value;
    if (typeof value === "string") return WRONG;
    return wholly ? !value : value;
  };
  const framed = (value: Json, key: string | number): Json => {
    if (FRAME.includes(`${key}`)) return value;
    const json = key === "text" && typeof value === "string" ? firstJson([value]) : undefined;
    if (json !== undefined) return JSON.stringify(data(json));
    if (!isObject(value) && !BLOCK_LISTS.includes(`${key}`)) return data(value);
    if (key === "structuredContent") return data(value);
    const parts = partsOf(value).map(([inner, part]) => [inner, framed(part, inner)] as const);
    return Array.isArray(value) ? parts.map(([, part]) => part) : Object.fromEntries(parts);
  };
  return framed(result, "") as JsonObject;
}
