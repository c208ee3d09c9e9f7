import type { JsonObject } from "../../core/json.js";
import { acceptedBy } from "../../protocol/schema-document.js";
import { wordsIn } from "../../protocol/split-words.js";
import { type Part, partsIn, replaceAt, type Slot } from "./argument-slot.js";

/** Runes take three bytes each, and a server's own data is unlikely to have any. */
export const RUNES = "ᚠᚢᚦᚨᚱᚲ";
export const LONG_TEXT_START = "runes:";

/**
 * Pipes are read in pieces of 64 KiB. That is no multiple of three, so of two such cuts at least one falls inside a character. Web
 * frameworks refuse a body of over 100 kB by default, so a text for HTTP stays below that.
 */
const BYTES = { pipe: 135 * 1024, http: 90 * 1024 };
const PROSE_KEYS = ["text", "message", "description", "note", "comment", "value", "data", "observation"];
/** A text under one of these is compiled and not stored, and compiling so long a text takes seconds. */
const PATTERN_KEYS = ["pattern", "glob", "regex", "regexp"];
const SHORTEST_LONG = 4000;

/** Whether a text is our long one, or what is left of it while it is shrunk. */
export const isLongText = (text: string) => text.length > SHORTEST_LONG && text.includes(RUNES);

/** The arguments with a long multi-byte text in one place, for each place that allows it. The likeliest to be stored is first. */
export function withLongText(root: Slot, args: JsonObject, overHttp: boolean): JsonObject[] {
  const text = LONG_TEXT_START + RUNES.repeat(BYTES[overHttp ? "http" : "pipe"] / Buffer.byteLength(RUNES));
  const lastWord = ({ slot }: Part) => wordsIn(slot.key).at(-1) ?? "";
  const rank = (part: Part) => {
    const last = lastWord(part);
    return PROSE_KEYS.includes(last) ? 0 : last === "id" ? 2 : 1;
  };
  // A pattern seldom allows runes, and may take very long to refuse so many.
  const isFree = ({ slot, shape }: Part) => !slot.role && shape?.patterns.length === 0 && acceptedBy(slot.terms, text);
  return partsIn(root, args)
    .filter((part) => typeof part.value === "string" && !PATTERN_KEYS.includes(lastWord(part)) && isFree(part))
    .sort((a, b) => rank(a) - rank(b))
    .map(({ path }) => replaceAt(args, path, text));
}
