import { isObject, type Json, type Path, partsOf } from "../core/json.js";
import { REDACTED } from "../core/redactor.js";
import { escapeRegExp } from "../core/text.js";
import { namesIn } from "../suite/template.js";
import type { Recorded } from "./recording.js";

const LONGEST_TEXT = 100;
const LONGEST_READ = 10_000;
const SMALLEST_TIMESTAMP = 1e9;

/** Dates, times, durations, ids and long numbers are likely to differ in the next run. */
const VOLATILE_FORMS = [
  /\d{4}-\d\d-\d\d[\dT:.Z+-]*|\d\d?\/\d\d?\/\d{2,4}/,
  /\b(?:[A-Z][a-z]{2,8},? )?(?:[A-Z][a-z]{2,8} \d\d?|\d\d? [A-Z][a-z]{2,8}),? 20\d\d\b/,
  /\d\d?:\d\d[\d:.]*(?: ?[AP]M)?/,
  /\b\d[\d.]{0,20} ?m?s\b/,
  /\b(?=[a-fA-F-]{0,40}\d)[\da-fA-F-]{8,}\b|\d{6,}/,
];
const VOLATILE_TEXT = new RegExp(VOLATILE_FORMS.map(({ source }) => source).join("|"));
const VOLATILE_KEY = /(^|[_-])(p?id|uu?id|at|ms)$|[a-z](Id|ID|At|Ms)$|[tT]ime|[dD]ate|[dD]uration|[eE]lapsed/;

const underVolatileKey = (path: Path) => VOLATILE_KEY.test(`${path.at(-1) ?? ""}`);

export function looksVolatile(path: Path, value: Json): boolean {
  if (underVolatileKey(path)) return true;
  if (typeof value === "string") return VOLATILE_TEXT.test(value.slice(0, LONGEST_READ));
  return typeof value === "number" && value >= SMALLEST_TIMESTAMP;
}

/** A matcher for a part of a reply that is likely to hold in the next run too, and has no secret in it. */
export function matcherFor(value: Json, path: Path, recorded: Recorded): Json | undefined {
  const { site } = recorded.test.session;
  const [name] = sentVariables(recorded).find(([, each]) => each === value) ?? [];
  if (name !== undefined) return `\${${name}}`;
  const isSecret = site.project.redactor.value(value) !== value;
  if (typeof value === "string") {
    const stable = underVolatileKey(path) ? undefined : textMatcher(value, recorded);
    if (stable !== undefined || isSecret || value.length > LONGEST_TEXT) return stable;
    return { $matches: `^${escapeRegExp(value).replace(/\w+/g, "\\w+")}$` };
  }
  if (typeof value !== "number") return isObject(value) ? { $equals: value } : value;
  return isSecret || looksVolatile(path, value) ? { $gte: 0 } : site.withVariables(value);
}

/** The text itself if it is short and stable. Or else its first stable line, or its longest stable stretch. */
export function textMatcher(text: string, recorded: Recorded): Json | undefined {
  const template = templateOf(text, recorded);
  const stretchesOf = (part: string) => part.split(REDACTED).flatMap((each) => each.split(VOLATILE_TEXT));
  if (template.length <= LONGEST_TEXT && stretchesOf(template).length === 1) return template;
  const lines = template.split("\n").map((line) => stretchesOf(line).map((stretch) => stretch.trim()));
  const wholeLines = lines.filter(({ length }) => length === 1).flat();
  const stretches = lines.flat().sort((a, b) => b.length - a.length);
  const best = [...wholeLines, ...stretches].find((each) => /[\p{L}\d]/u.test(each));
  if (best === undefined) return undefined;
  return { $contains: best.length > LONGEST_TEXT ? best.slice(0, LONGEST_TEXT).replace(/\s+\S*$/, "") : best };
}

/** A text as a suite would have it, with variables where their values stand. */
function templateOf(text: string, recorded: Recorded): string {
  const { site } = recorded.test.session;
  const start = site.project.redactor.text(text).slice(0, LONGEST_READ);
  let template = `${site.withVariables(start.replaceAll("${", () => "$${"))}`;
  for (const [name, value] of sentVariables(recorded)) {
    if (typeof value !== "string" || value === "" || value.length > LONGEST_TEXT) continue;
    template = template.replace(new RegExp(`(?<![\\w{])${escapeRegExp(value)}(?!\\w)`, "g"), () => `\${${name}}`);
  }
  return template;
}

/** The captures and texts of `each` that a step sends. A number of `each` may equal one of the reply by chance. */
function sentVariables({ step, test: { scope, instance } }: Recorded): [string | number, Json][] {
  const [set = {}] = instance?.definition.each ?? [];
  const texts = partsOf(scope.vars).filter(([name, value]) => name in set && typeof value === "string");
  const sent = namesIn(step.fields, scope.vars);
  return [...scope.bindings.captures, ...texts].filter(([name]) => sent.includes(`${name}`));
}
