import { literal } from "../config/variable-syntax.js";
import { at, isObject, type Json, listAt, type Path, partsOf } from "../core/json.js";
import { escapeRegExp } from "../core/text.js";
import { looksVolatile } from "../core/volatile-values.js";
import { type Captures, takeCaptures } from "../expectations/capture.js";
import type { Observation } from "../expectations/observation.js";
import type { CallSanitizer } from "../init/call-sanitizer.js";
import { GAP } from "../init/text-sanitizer.js";
import type { Source } from "./made-values.js";

type Capture = Captures[string];

/** How much of the text before a value is used to find it. */
const LONGEST_LEAD = 40;

/** What to write under `capture` so that a replay takes a value from the same place. It is tried on the reply first. */
export function captureOf(
  { value, view, path }: Source,
  observation: Observation,
  sanitizer: CallSanitizer,
): Capture | undefined {
  const pathsIn = (root?: Json) => [true, false].map((byContent) => jsonPathOf(root, path, byContent, sanitizer));
  const candidates = {
    data: () => pathsIn(observation.data),
    result: () => pathsIn(observation.result).map((result) => ({ result })),
    text: () => patternsOf(`${value}`, observation.text, sanitizer).map((text) => ({ text })),
  }[view]();
  return candidates.find(
    (capture) => takeCaptures({ value: capture }, observation, sanitizer.variables).values.get("value") === value,
  );
}

/** With `byContent`, an item of a list is picked by a text that only it has, since its position may change. */
function jsonPathOf(root: Json | undefined, path: Path, byContent: boolean, sanitizer: CallSanitizer): string {
  const member = (key: string) => (/^[a-z_]\w*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);
  const segments = path.map((key, index) => {
    if (typeof key === "string") return member(key);
    const list = listAt(root, ...path.slice(0, index));
    const isLabel = ([name, part]: [string | number, Json]) =>
      typeof part === "string" &&
      name !== path[index + 1] &&
      part.length <= LONGEST_LEAD &&
      !looksVolatile([name], part) &&
      sanitizer.withoutUnstable(`${sanitizer.template(part)}`) === part &&
      list.filter((item) => at(item, name) === part).length === 1;
    const label = byContent && list.length > 1 && isObject(list[key]) ? partsOf(list[key]).find(isLabel) : undefined;
    return label ? `[?@${member(`${label[0]}`)}==${JSON.stringify(label[1])}]` : `[${key}]`;
  });
  return literal(`$${segments.join("")}`);
}

/** Patterns that find a word by the stable text before it: as its only match, or else as the same one of several. */
function patternsOf(value: string, text: string, sanitizer: CallSanitizer): string[] {
  const start = text.search(new RegExp(`(?<![\\w-])${escapeRegExp(value)}(?![\\w-])`));
  if (start < 0) return [];
  const line = text.slice(text.lastIndexOf("\n", start) + 1, start);
  const stable = sanitizer
    .withoutUnstable(`${sanitizer.template(line.slice(-1000))}`)
    .replace(/\$\{[^}]*\}|\S*\d\S*(?=\s)/g, GAP);
  const end =
    stable
      .replace(new RegExp(`${GAP}$`), "")
      .split(GAP)
      .at(-1) ?? "";
  const lead = line.endsWith(end)
    ? end.slice(-LONGEST_LEAD)
    : (/[\p{L}_]*\W{0,4}$/u.exec(line.slice(-LONGEST_LEAD))?.[0] ?? "");
  const form = /^[\w-]+$/.test(value) ? "[\\w-]+" : "[^\\s\"'<>()\\[\\],;]*[\\w/=-]";
  const pattern = `${line === "" ? "(?:^|\\n)" : escapeRegExp(lead)}(${form})`;
  const earlier = [...text.slice(0, start).matchAll(new RegExp(pattern, "g"))].length;
  return [pattern, `^(?:[\\s\\S]*?${pattern}(?![\\w-])){${earlier + 1}}`];
}
