import { at, type JsonObject, listAt, textAt } from "../core/json.js";
import { formMatcher, textMatcher } from "./text-matcher.js";
import type { TextSanitizer } from "./text-sanitizer.js";
import { valueMatcher } from "./value-matcher.js";

/** One reply to a draft. */
export interface Sample {
  /** `text`, `data` and `result`, as a suite would write them. */
  views: JsonObject;
  /** Whether an expectation holds for the original, unsanitized reply. */
  holds(expect: JsonObject): boolean;
}

/** Every server gets this variable from us. */
export const OUR_VARIABLE = "MCP_TEST_ID";
const SHOWS_OUR_VARIABLE = [
  { data: { [OUR_VARIABLE]: { $matches: "-[\\da-f]{8}$" } } },
  { text: { $contains: OUR_VARIABLE } },
];

export const MAY_BE_SECRET =
  "The tool's name suggests that its reply may be a secret, so none of it is written here. Add your own expectations.";
export const NOTHING_STABLE = "No value in the reply looked stable. Add your own expectations.";

export interface Expected {
  expect?: JsonObject;
  /** The expectation would catch a changed value. */
  specific: boolean;
}

/** The most specific expectation that holds for all replies, and is likely to hold on another day and machine. */
export function expectationOf(samples: Sample[], sanitizer: TextSanitizer): Expected {
  const sound = candidatesOf(samples, sanitizer).filter(
    ({ expect }) => expect && samples.every(({ holds }) => holds(expect)),
  );
  return sound.find(({ specific }) => specific) ?? sound[0] ?? { specific: false };
}

function candidatesOf(samples: Sample[], sanitizer: TextSanitizer): Expected[] {
  const views = samples.map((sample) => sample.views);
  // A reply that shows the server's environment may hold secrets that we cannot recognize by name, so none of it is copied.
  if (JSON.stringify(views[0]).includes(OUR_VARIABLE))
    return SHOWS_OUR_VARIABLE.map((expect) => ({ expect, specific: true }));
  const texts = views.map((each) => textAt(each, "text") ?? "");
  const allData = views.map(({ data }) => data);
  const structured = typeof allData[0] === "object";
  const data = structured ? valueMatcher(allData, sanitizer) : undefined;
  // Structured data is not matched as text, since secrets and times are recognized by their keys.
  const isProse = !structured || (allData.includes(undefined) && !/[[{]/.test(texts[0] ?? ""));
  const text = isProse && texts[0] ? (textMatcher(texts, sanitizer) ?? formMatcher(texts)) : undefined;
  const result = otherBlock(views[0]);
  return [
    ...(data ? [{ expect: { data: data.matcher, result }, specific: data.specific }] : []),
    ...(text === undefined ? [] : [{ expect: { text, result }, specific: true }]),
    ...(result ? [{ expect: { result }, specific: true }] : []),
    { expect: { result: { content: [] } }, specific: !structured },
  ];
}

/** Matches the MIME type of the first image, audio or binary resource, which `text` and `data` do not show. */
export function otherBlock(views: JsonObject | undefined): JsonObject | undefined {
  for (const list of ["content", "contents"]) {
    const block = listAt(views, "result", list).find((each) => at(each, "data") ?? at(each, "blob"));
    const mimeType = textAt(block, "mimeType");
    if (mimeType) return { [list]: { $includes: { mimeType } } };
  }
  return undefined;
}
