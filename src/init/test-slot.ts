import { isMap, isSeq, parseDocument } from "yaml";
import type { Json } from "../core/json.js";

/** The place in a suite's text where a new test goes. The rest of the text stays exactly as it is. */
export interface TestSlot {
  before: string;
  after: string;
  /** The spaces before a test's `-`. Absent if the list is written in `[ ]`. */
  indent?: string;
  lineBreak: string;
  /** The suite as data. */
  suite: Json;
}

/** Whether a text has only comments and empty lines. */
export const hasNoData = (text: string) => !/^\s*[^\s#]/m.test(text);

export const lineBreakOf = (text: string) => (text.includes("\r\n") ? "\r\n" : "\n");

/** Finds the end of a suite's list of tests. Returns `undefined` if the text has no such list. */
export function findSlot(text: string): TestSlot | undefined {
  const document = parseDocument(text, { merge: true, keepSourceTokens: true });
  const { contents } = document;
  const list = isMap(contents) ? contents.get("tests", true) : contents;
  if (document.errors.length > 0 || !isSeq(list) || !list.range) return undefined;
  const [start, end] = list.range;
  const common = { lineBreak: lineBreakOf(text), suite: document.toJS({ maxAliasCount: -1 }) as Json };
  const { lineBreak } = common;
  const lineEnd = (offset: number) => text.indexOf("\n", offset - 1) + 1 || text.length;
  const ended = (lines: string) => (lines.endsWith("\n") ? lines : lines + lineBreak);

  if (!list.flow) {
    const rest = text.slice(lineEnd(end));
    const split = hasNoData(rest) ? text.length : lineEnd(end);
    const before = ended(text.slice(0, split));
    // An empty line goes between tests, unless the file has none there, or it would become part of a text that ends in `|+`.
    const isSpaced =
      (list.items.length === 1 || /\n\s*\n/.test(text.slice(start, end).trimEnd())) && !/[|>]\d?\+/.test(text);
    const indent = " ".repeat(list.srcToken && "indent" in list.srcToken ? list.srcToken.indent : 0);
    return {
      ...common,
      before: isSpaced && !/\n\r?\n$/.test(before) ? before + lineBreak : before,
      after: text.slice(split),
      indent,
    };
  }
  if (text.slice(start, end) === "[]" && isMap(contents) && !contents.flow) {
    const head = text.slice(0, start).replace(/ +$/, "") + text.slice(end, lineEnd(end));
    return { ...common, before: ended(head), after: text.slice(lineEnd(end)), indent: "  " };
  }
  const last = list.items.at(-1) as { range: number[] } | undefined;
  const split = last?.range[1] ?? start + 1;
  return { ...common, before: text.slice(0, split) + (last ? ", " : ""), after: text.slice(split) };
}
