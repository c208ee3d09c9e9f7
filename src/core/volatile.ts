import type { Json, Path } from "./json.js";

/** How much of a text is looked at. */
export const LONGEST_READ = 10_000;
const SMALLEST_TIMESTAMP = 1e9;

/** Dates, times, durations, ids and long numbers are likely to differ in the next run. */
const VOLATILE_FORMS = [
  /\d{4}-\d\d-\d\d[\dT:.Z+-]*|\d\d?\/\d\d?\/\d{2,4}/,
  /\b(?:[A-Z][a-z]{2,8},? )?(?:[A-Z][a-z]{2,8} \d\d?|\d\d? [A-Z][a-z]{2,8}),? 20\d\d\b/,
  /\d\d?:\d\d[\d:.]*(?: ?[AP]M)?/,
  /\b\d[\d.]{0,20} ?m?s\b/,
  /\b(?=[a-fA-F-]{0,40}\d)[\da-fA-F-]{8,}\b|\d{6,}/,
];
export const VOLATILE_TEXT = new RegExp(VOLATILE_FORMS.map(({ source }) => source).join("|"));
const VOLATILE_KEY = /(^|[_-])(p?id|uu?id|at|ms)$|[a-z](Id|ID|At|Ms)$|[tT]ime|[dD]ate|[dD]uration|[eE]lapsed/;

export const underVolatileKey = (path: Path) => VOLATILE_KEY.test(`${path.at(-1) ?? ""}`);

export function looksVolatile(path: Path, value: Json): boolean {
  if (underVolatileKey(path)) return true;
  if (typeof value === "string") return VOLATILE_TEXT.test(value.slice(0, LONGEST_READ));
  return typeof value === "number" && value >= SMALLEST_TIMESTAMP;
}
