import { literal } from "../config/variable-syntax.js";
import { at, isObject, type Json, type JsonObject, listAt, partsOf, textAt } from "../core/json.js";
import { shortList } from "../core/text.js";
import { looksVolatile } from "../core/volatile-values.js";
import { type Lists, needsTask } from "../protocol/contract.js";
import type { ListName } from "../protocol/messages.js";
import { whyWriting } from "../protocol/read-only.js";
import { argumentsOf } from "./example-arguments.js";
import type { TextSanitizer } from "./text-sanitizer.js";

/** A server may list every file of a disk. */
const MAX_RESOURCES = 5;
const MAX_OTHERS = 20;
const LONGEST_NOTE = 110;

/** A test that may be written to the suite. */
export interface DraftTest {
  name: string;
  /** The step as a suite writes it, without `expect`. */
  step: JsonObject;
  /** The steps that capture values for `step`. */
  before?: JsonObject[];
  /** The tool's name, if all that the draft lacks is values for some arguments. */
  lacksValuesFor?: string;
  /** Its arguments were found by trying. If they do not work every time, this draft is written in its place. */
  fallback?: DraftTest;
  /** Why the test cannot run as it is. Such a draft is never sent. */
  skip?: string;
  /** The lines of the comment above the test. */
  notes: string[];
  expect?: JsonObject;
  failsWhen?: JsonObject;
  /** The arguments that the tool takes and the step leaves out. */
  optional?: string[];
}

/** A test for each tool, and for the first resources, templates and prompts. */
export function draftsOf({ tools, resources, templates, prompts }: Lists, sanitizer: TextSanitizer): DraftTest[] {
  const stable = (uri = "") => uri !== "" && sanitizer.usable(uri) && !looksVolatile([], sanitizer.template(uri));
  const readable = resources.filter((each) => stable(textAt(each, "uri"))).slice(0, MAX_RESOURCES);
  const fillable = templates.filter((each) => stable(textAt(each, "uriTemplate"))).slice(0, MAX_OTHERS);
  const named = (items: JsonObject[]) => items.filter((item) => textAt(item, "name"));
  const draft = (item: JsonObject, made: Omit<DraftTest, "notes">, ...notes: string[]) => ({
    ...made,
    notes: [summaryOf(item, sanitizer), ...notes.map((note) => sanitizer.prose(note))].filter(Boolean),
  });
  const reading = (uri: Json) => ({
    name: `reads ${sanitizer.template(uri)}`,
    step: { resource: sanitizer.template(uri) },
  });
  return [
    ...named(tools).map((tool) => draft(tool, ...toolDraft(tool, sanitizer))),
    ...readable.map((item) => draft(item, reading(`${item.uri}`))),
    ...fillable.map((item) => draft(item, { ...reading(`${item.uriTemplate}`), skip: "fill in the URI" })),
    ...named(prompts)
      .slice(0, MAX_OTHERS)
      .map((prompt) => draft(prompt, promptDraft(prompt))),
  ];
}

function toolDraft(tool: JsonObject, sanitizer: TextSanitizer): [Omit<DraftTest, "notes">, ...notes: string[]] {
  const name = literal(`${tool.name}`);
  const made = argumentsOf(tool, sanitizer.usable);
  const { values = {}, invented = [], optional = [], mayWrite } = made ?? {};
  const reasons = [
    whyWriting(tool) ?? (mayWrite !== undefined && `no value of ${sanitizer.prose(mayWrite)} is known to be read-only`),
    !made && "no arguments could be made from its input schema",
    invented.length > 0 && `fill in ${sanitizer.prose(shortList(invented))}`,
  ];
  const step = {
    tool: name,
    arguments: Object.keys(values).length > 0 ? sanitizer.template(values) : undefined,
    task: needsTask(tool) || undefined,
  };
  const isAllowed = !whyWriting(tool) && mayWrite === undefined;
  const skip = reasons.filter(Boolean).join("; ") || undefined;
  return [
    {
      name: `calls ${name}`,
      step,
      skip,
      optional,
      lacksValuesFor: isAllowed && invented.length > 0 ? `${tool.name}` : undefined,
    },
    optional.length > 0 ? `It also takes ${shortList(optional, 12)}.` : "",
  ];
}

/** A draft with arguments that were seen to work, in the last of `steps`. Undefined if they must not be written to a file. */
export function withFound(draft: DraftTest, steps: JsonObject[], sanitizer: TextSanitizer): DraftTest | undefined {
  const step = steps.at(-1);
  if (!step || !steps.every((each) => sanitizer.isPublic(each.arguments ?? {}))) return undefined;
  const before = steps
    .slice(0, -1)
    .map((each) => (partsOf(each.arguments).length > 0 ? each : { ...each, arguments: undefined }));
  return { ...draft, step, before, skip: undefined, fallback: draft };
}

function promptDraft(prompt: JsonObject): Omit<DraftTest, "notes"> {
  const name = literal(`${prompt.name}`);
  const required = listAt(prompt, "arguments")
    .filter((each) => isObject(each) && each.required === true)
    .map((each) => literal(`${at(each, "name")}`));
  const step = { prompt: name };
  if (required.length === 0) return { name: `gets the prompt ${name}`, step };
  return {
    name: `gets the prompt ${name}`,
    step: { ...step, arguments: Object.fromEntries(required.map((key) => [key, key])) },
    skip: `fill in ${shortList(required)}`,
  };
}

/** The first sentence of a description. */
function summaryOf(item: JsonObject, sanitizer: TextSanitizer): string {
  const [first = ""] = (textAt(item, "description") ?? "").trim().split(/(?<=\w{2}[.!?])\s|\n\s*\n/);
  return sanitizer.prose(first, LONGEST_NOTE);
}

/** A test that calls nothing, so that every server has one that runs. */
export function listDraft(lists: Lists, sanitizer: TextSanitizer): DraftTest | undefined {
  const stable = (list: ListName) =>
    lists[list]
      .flatMap((item) => textAt(item, "name") ?? [])
      .filter((name) => list === "tools" || (sanitizer.usable(name) && !looksVolatile([], name)))
      .slice(0, list === "tools" ? undefined : MAX_RESOURCES);
  const list = (["tools", "prompts", "templates", "resources"] as const).find((each) => stable(each).length > 0);
  if (!list) return undefined;
  const each = stable(list).map((name) => ({
    $includes: list === "tools" ? literal(name) : sanitizer.template(name),
  }));
  const expect = { "$[*].name": each.length > 1 ? { $allOf: each } : each[0] };
  return { name: `lists its ${list}`, step: { list }, notes: [], expect };
}
