// `init` expects a few values of a reply. A conversation shows which values the client chose, so its replay can expect them all.

import { soleReference } from "../config/variable-syntax.js";
import { isObject, type Json, type Path, partsOf, typeOf } from "../core/json.js";
import { isSecretName } from "../core/secret-detection.js";
import { escapeRegExp } from "../core/text.js";
import { looksVolatile } from "../core/volatile-values.js";
import type { CallSanitizer } from "../init/call-sanitizer.js";
import { startOf } from "../init/call-step.js";
import { formMatcher } from "../init/text-matcher.js";
import { GAP } from "../init/text-sanitizer.js";
import { valueMatcher } from "../init/value-matcher.js";
import { keyOf } from "./made-values.js";

const MAX_DEPTH = 4;
const MAX_KEYS = 30;
const MAX_ITEMS = 5;
const LONGEST_TEXT = 400;
const MAX_GAPS = 6;

/** What a conversation knows about the values in one of its replies. */
export interface ReplyValues {
  sanitizer: CallSanitizer;
  /** A value as a suite writes it, with variables for earlier captures, and `GAP` for those of this reply. */
  template(value: Json, key?: string): Json;
  wasSent(key: string, value: Json): boolean;
}

/** A matcher for every part of some data. A part that is too large is matched as `init` matches it. */
export function dataMatcher(value: Json, values: ReplyValues, path: Path = []): Json | undefined {
  const { sanitizer } = values;
  const key = keyOf(path);
  const asInit = (template: Json) => valueMatcher([template], sanitizer, path)?.matcher;
  const parts = partsOf(value);
  if (typeof value === "object" && value !== null) {
    // As in { name: "DB_PASSWORD", value: … }.
    const mayHoldSecret = isSecretName(key) || (isObject(value) && isSecretName(`${value.name ?? value.key ?? ""}`));
    const isSmall =
      parts.length > 0 && parts.length <= (isObject(value) ? MAX_KEYS : MAX_ITEMS) && path.length < MAX_DEPTH;
    if (mayHoldSecret || !isSmall) return asInit(values.template(startOf(value), key));
    const below = (name: string | number, part: Json) => dataMatcher(part, values, [...path, name]);
    if (isObject(value)) {
      const named = parts.filter(
        ([name]) => !/^\$|\$\{/.test(`${name}`) && sanitizer.withoutUnstable(`${sanitizer.template(name)}`) === name,
      );
      return named.length > 0
        ? Object.fromEntries(named.map(([name, part]) => [name, below(name, part)]))
        : { $type: "object" };
    }
    const items = parts.map(([index, item]) => below(index, item) ?? { $type: typeOf(item) });
    return items.length > 1 ? { $unordered: items } : items;
  }
  const template = values.template(startOf(value), key);
  if (template === GAP) return (typeof value === "string" && formMatcher([value])) || { $type: typeOf(value) };
  const isShort = `${template}`.length <= LONGEST_TEXT;
  if (
    soleReference(template) ||
    (values.wasSent(key, value) && isShort && !`${template}`.includes(GAP) && sanitizer.isPublic(template))
  )
    return template;
  // `init` takes any fraction for a measurement. One with at most two decimals is more often a price.
  if (typeof value === "number" && /^\d+\.\d\d?$/.test(`${value}`) && /price|cost|total|amount|balance/i.test(key))
    return value;
  const isProse = typeof template === "string" && /\s/.test(template) && !looksVolatile(path, "") && !isSecretName(key);
  return (isProse ? textPattern(template, sanitizer) : undefined) ?? asInit(template);
}

/** Matches a short text from its start to its end, with anything in the place of each time or id. */
export function textPattern(template: string, sanitizer: CallSanitizer): Json | undefined {
  if (template.length > LONGEST_TEXT || template.includes("$${")) return undefined;
  const sifted = sanitizer.withoutUnstable(template);
  if (!sifted.includes(GAP)) return template;
  const pieces = sifted.split(new RegExp(`[\\w-]*${GAP}[\\w${GAP}-]*`));
  if (pieces.length > MAX_GAPS + 1 || !/\p{L}/u.test(pieces.join(""))) return undefined;
  const escaped = (piece: string) =>
    piece.replace(/\$\{[^}]*\}|[^$]+|\$/g, (part) => (part.startsWith("${") ? part : escapeRegExp(part)));
  return { $matches: `^${pieces.map(escaped).join(".+")}$` };
}
