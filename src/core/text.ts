import type { Json } from "./json.js";

/** Marks where text was cut. The redactor looks next to it for a part of a secret. */
export const CUT = "…";

export function clip(text: string, length: number): string {
  return text.length > length ? text.slice(0, characterStart(text, length)) + CUT : text;
}

/** A character as a reader sees it, such as an emoji of a family, has at most this many UTF-16 code units. */
const LONGEST_CHARACTER = 32;

/** Where the character at an index starts, so that a cut there does not split an emoji or take an accent off its letter. */
export function characterStart(text: string, index: number): number {
  if (index >= text.length || (text.charCodeAt(index) < 0x300 && text.charCodeAt(index - 1) < 0x300)) return index;
  const from = Math.max(0, index - LONGEST_CHARACTER);
  return from + (new Intl.Segmenter().segment(text.slice(from, index + 2)).containing(index - from)?.index ?? 0);
}

export function commonPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The text from a little before an index on. */
export function fromNear(text: string, index: number, before = 30): string {
  return index > before ? CUT + text.slice(characterStart(text, index - before)) : text;
}

/** A value as it is quoted in a message. */
export function show(value: Json | undefined, length = 160): string {
  return value === undefined ? "nothing" : clip(JSON.stringify(value), length);
}

/** A string as it is, anything else as JSON. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Counts code points without building an array of them, since a text may have millions. */
export function countCharacters(text: string): number {
  return text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, " ").length;
}

/** A number with commas between its thousands. Not `toLocaleString`, whose first use takes tens of milliseconds. */
export const grouped = (number: number) => `${number}`.replace(/\B(?<!\.\d*)(?=(\d{3})+(\.|$))/g, ",");

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(number)} ${number === 1 ? noun : plural}`;
}

/** Joins the first few names, and says how many more there are. */
export function shortList(names: readonly string[], most = 5): string {
  const more = names.length > most ? ` and ${names.length - most} more` : "";
  return names.slice(0, most).join(", ") + more;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/** Quotes and joins words, so that a POSIX shell splits the line into the same words. */
export function shellLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The end of some output, where the cause of a failure usually is. */
export function lastLines(text: string, most = 12): string {
  const lines = text
    .slice(characterStart(text, Math.max(0, text.length - 20_000)))
    .trimEnd()
    .split(/\r?\n/);
  const cut = lines.length > most || text.length > 20_000;
  return (cut ? CUT : "") + lines.slice(-most).join("\n");
}

/** A size to about three digits, such as `46 kB` or `1.25 GB`. */
export function formatBytes(bytes: number): string {
  const [unit, scale] = Object.entries({ GB: 1e9, MB: 1e6, kB: 1e3 }).find(([, each]) => bytes >= each * 0.9995) ?? [
    "bytes",
    1,
  ];
  return `${Number((bytes / scale).toPrecision(3))} ${unit}`;
}
