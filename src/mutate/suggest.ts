import { NoVerdict } from "../core/errors.js";
import { isObject, type Json, type JsonObject, type Path, partsOf } from "../core/json.js";
import { REDACTED } from "../core/redactor.js";
import { escapeRegExp } from "../core/text.js";
import { judge } from "../suite/judge.js";
import type { Observation } from "../suite/observation.js";
import { namesIn } from "../suite/template.js";
import { advice } from "./advice.js";
import type { Mutant } from "./mutants.js";
import type { Recorded } from "./recording.js";

const LONGEST_TEXT = 100;
/** Dates, times, durations, ids and long numbers are likely to differ in the next run. */
const VOLATILE_TEXT =
  /\d{4}-\d\d-\d\d[\dT:.Z+-]*|\d\d?:\d\d[\d:.]*(?: ?[AP]M)?|\b\d[\d.]{0,20} ?m?s\b|\b(?=[a-f-]{0,40}\d)[\da-f-]{8,}\b|\d{6,}/i;
const VOLATILE_KEY =
  /(^|[_-])(p?id|uu?id|at|ms)$|[a-z](Id|ID|At|Ms)$|[tT]ime|[dD]ate|[dD]uration|[eE]lapsed|[vV]ersion/;
const SMALLEST_TIMESTAMP = 1e9;

export interface Survivor {
  recorded: Recorded;
  mutant: Mutant;
}

/** The accepted mutant that is best shown, and what to write to catch it. */
export function suggest(survivors: [Survivor, ...Survivor[]]): Survivor & { fix?: string } {
  const ranked = survivors.toReversed().map((survivor, index) => ({ survivor, index, doubt: doubtOf(survivor) }));
  // The last step is usually the one that the test is about, and a reply's first values matter most.
  const stepOf = ({ recorded }: Survivor) => recorded.history.indexOf(recorded);
  ranked.sort((a, b) => a.doubt - b.doubt || stepOf(b.survivor) - stepOf(a.survivor) || b.index - a.index);
  for (const { survivor } of ranked) {
    const expect = expectationFor(survivor);
    if (expect && tellsApart(expect, survivor))
      return { ...survivor, fix: advice(expect, survivor.recorded, survivor.mutant) };
  }
  return survivors[0];
}

/** How poor an expectation this part would make. */
function doubtOf({ mutant: { wrong }, recorded }: Survivor): number {
  if (typeof wrong === "string") return recorded.observation.error ? 0 : 3;
  const { was, path, kind } = wrong;
  if (isVolatile(path, was) || VOLATILE_TEXT.test(`${was}`.slice(0, 1000))) return 2;
  return kind === "value" && (typeof was === "string" || typeof was === "number") ? 0 : 1;
}

function isVolatile(path: Path, value: Json): boolean {
  return VOLATILE_KEY.test(`${path.at(-1) ?? ""}`) || (typeof value === "number" && value >= SMALLEST_TIMESTAMP);
}

function expectationFor({ recorded, mutant: { wrong } }: Survivor): JsonObject | undefined {
  const { error, text } = recorded.observation;
  const errorWith = (words: Json) => {
    const matcher = typeof words === "string" ? textMatcher(words, recorded) : undefined;
    return matcher === undefined ? undefined : { error: isObject(matcher) ? matcher.$contains : matcher };
  };
  if (typeof wrong === "string") return error && errorWith(text);
  const { kind, view, path, was } = wrong;
  if (error) return kind === "value" ? errorWith(was) : undefined;
  if (kind === "item")
    return view === "text" ? undefined : placed(view, path.slice(0, -1), { $length: Number(path.at(-1)) + 1 });
  const matcher = matcherFor(was, path, recorded);
  if (matcher === undefined) return undefined;
  if (view !== "text") return placed(view, path, matcher);
  // The view is all texts joined, and this may be one of several.
  if (isObject(matcher) || was === text) return { text: matcher };
  return { text: { $contains: `${matcher}` } };
}

function matcherFor(value: Json, path: Path, recorded: Recorded): Json | undefined {
  const { scope, instance, session } = recorded.test;
  // What a step sends and gets back is named by its variable. A number from `each` may be equal by chance.
  const [set = {}] = instance?.definition.each ?? [];
  const texts = partsOf(scope.vars).filter(([name, each]) => name in set && typeof each === "string");
  const sent = namesIn(recorded.step.fields, scope.vars);
  const [name] =
    [...scope.bindings.captures, ...texts].find(([key, each]) => each === value && sent.includes(`${key}`)) ?? [];
  if (name !== undefined) return `\${${name}}`;
  if (isObject(value)) return { $equals: value };
  if (typeof value === "string")
    return (isVolatile(path, value) ? undefined : textMatcher(value, recorded)) ?? formMatcher(value, recorded);
  if (typeof value !== "number") return value;
  const isSecret = session.site.project.redactor.value(value) !== value;
  return isSecret || isVolatile(path, value) ? { $gte: 0 } : session.site.withVariables(value);
}

/** The text itself if it is short and stable, or else the start of its longest stable stretch. */
function textMatcher(text: string, { test }: Recorded): Json | undefined {
  const { site } = test.session;
  const start = site.project.redactor.text(text).slice(0, 100 * LONGEST_TEXT);
  const template = `${site.withVariables(start.replaceAll("${", () => "$${"))}`;
  const stretches = template.split(REDACTED).flatMap((part) => part.split(VOLATILE_TEXT));
  if (stretches.length === 1 && template.length <= LONGEST_TEXT) return template;
  const lines = stretches.map((stretch) => stretch.trim().split("\n", 1)[0]?.trim() ?? "");
  const longest = lines.reduce((best, line) => (line.length > best.length ? line : best));
  const $contains = longest.length > LONGEST_TEXT ? longest.slice(0, LONGEST_TEXT).replace(/\s+\S*$/, "") : longest;
  return /[\p{L}\d]/u.test($contains) ? { $contains } : undefined;
}

/** For an id or a time, which only its form can be expected of. */
function formMatcher(text: string, { test }: Recorded): Json | undefined {
  if (text.length > LONGEST_TEXT || test.session.site.project.redactor.text(text) !== text) return undefined;
  return { $matches: `^${escapeRegExp(text).replace(/\w+/g, "\\w+")}$` };
}

function placed(view: string, path: Path, matcher: Json): JsonObject {
  if (view === "data" && path.length > 0) {
    const steps = path.map((key) => (/^[a-z_]\w*$/i.test(`${key}`) ? `.${key}` : `[${JSON.stringify(key)}]`));
    return { [`$${steps.join("")}`]: matcher };
  }
  const wrap = (inner: Json, key: string | number): Json =>
    typeof key === "number" ? { $includes: inner } : { [key]: inner };
  return { [view]: path.reduceRight(wrap, matcher) };
}

/** Whether an expectation holds for the true reply, and not for the mutant. */
function tellsApart(expect: JsonObject, { recorded: { test, observation }, mutant }: Survivor): boolean {
  try {
    const filled = test.scope.matcher(expect) as JsonObject;
    const holds = (reply: Observation) => judge(filled, reply, { durationMs: 0 }).length === 0;
    return holds(observation) && !holds(mutant.reply);
  } catch (error) {
    if (error instanceof NoVerdict) return false;
    throw error;
  }
}
