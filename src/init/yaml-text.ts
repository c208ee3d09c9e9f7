import { Document, isCollection, isMap, isSeq, visit, type YAMLMap } from "yaml";
import type { JsonObject } from "../core/json.js";
import { schemaComment } from "../suite/editor/schema-files.js";
import type { DraftTest } from "./draft-tests.js";

const LONGEST_FLOW = 70;

/** `compat` also quotes strings that a YAML 1.1 reader would take for another type, such as `no` or a date. */
const OPTIONS = { aliasDuplicateObjects: false, compat: "yaml-1.1" } as const;

const SUITE_HEAD = `#
# A first suite, from \`wiretrial init\`. The tests that run expect what the server answered then: check that it was right.
# To turn on a skipped test, give it real arguments and an \`expect\`, and delete its \`skip\`.`;

export function configText(values: JsonObject, root: string): string {
  return `${schemaComment("config", root)}\n${settingsText(values)}`;
}

export function suiteText(drafts: DraftTest[], root: string): string {
  const tests = drafts.map(({ name, skip, failsWhen, before = [], step, expect }) => ({
    name,
    skip,
    failsWhen,
    ...(before.length > 0 ? { steps: [...before, { ...step, expect }] } : { ...step, expect }),
  }));
  const document = new Document({ tests }, OPTIONS);
  const list = document.get("tests");
  for (const [index, node] of (isSeq(list) ? list.items : []).entries()) {
    if (!isMap(node)) continue;
    node.spaceBefore = index > 0;
    node.commentBefore = (drafts[index]?.notes ?? []).map((line) => ` ${line}`).join("\n");
    shortenValues(node);
  }
  return `${schemaComment("suite", root)}\n${SUITE_HEAD}\n${textOf(document)}`;
}

/** One test or step as an item of a list, below the lines of a comment. */
export function itemText(item: JsonObject, notes: string[] = []): string {
  const document = new Document([item], OPTIONS);
  const node = document.get(0) as YAMLMap;
  if (notes.length > 0) node.commentBefore = notes.map((line) => ` ${line}`).join("\n");
  shortenValues(node);
  return textOf(document);
}

/** A value on one line, as it may stand inside `[ ]` or `{ }`. */
export const flowText = (value: JsonObject) => escapeUnprintable(JSON.stringify(value));

export const settingsText = (values: JsonObject) => textOf(new Document(values, OPTIONS));

/** Puts each short collection below a map on one line. */
function shortenValues({ items }: YAMLMap): void {
  for (const { value } of items)
    visit(isCollection(value) ? value : null, {
      Collection(_, part, above) {
        // The items of a long list read best one below the other.
        part.flow = !isSeq(above.at(-1)) && JSON.stringify(part).length <= LONGEST_FLOW;
      },
    });
}

/** Characters that YAML forbids, or that an editor hides or takes for the end of a line. */
const UNPRINTABLE = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;

function textOf(document: Document): string {
  visit(document, {
    Scalar(_, node) {
      const { value } = node;
      if (typeof value === "string" && (/[\n\t]|^<<$/.test(value) || value.search(UNPRINTABLE) >= 0))
        node.type = "QUOTE_DOUBLE";
    },
  });
  return escapeUnprintable(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
}

function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
