import { type Json, listAt, type Path, partsOf, textAt } from "../core/json.js";
import { isSecretName } from "../core/secret-detection.js";
import { looksVolatile, VOLATILE_TEXT } from "../core/volatile-values.js";
import type { Observation } from "../expectations/observation.js";
import { looksRandom, WORD } from "../init/call-sanitizer.js";
import { wordsIn } from "../protocol/split-words.js";

/** Where a value first appeared. Without a path, it is a word of the reply's text. */
export interface Source {
  /** The position of the call in its conversation. */
  call: number;
  value: string | number;
  view: "data" | "result" | "text";
  path: Path;
  /** The name of the variable that captures it. It is null if no capture can find the value again. */
  variable?: string | null;
}

const ID_WORDS = [
  "id",
  "key",
  "token",
  "cursor",
  "handle",
  "ref",
  "slug",
  "uri",
  "url",
  "number",
  "code",
  "hash",
  "sha",
  "etag",
];
const SHORTEST_NAME = 4;
const LONGEST_VALUE = 4096;
/** How many values are remembered of each view of one reply. */
const MAX_VALUES = 5000;

/** Whether a key names something, as `id`, `orderId` and `next_cursor` do. */
const isIdKey = (key: string) => ID_WORDS.includes(wordsIn(key).at(-1) ?? "");

export const keyOf = (path: Path) => `${path.findLast((each) => typeof each === "string") ?? ""}`;

/** Whether a value is too unusual to turn up twice by chance. */
function isUnusual(value: string | number): boolean {
  return typeof value === "number"
    ? looksVolatile([], value)
    : looksRandom(value) || (value.length >= 8 && VOLATILE_TEXT.test(value));
}

/** Remembers who said each value first: the server in a reply, or the client. Only the server's can become captures. */
export class MadeValues {
  private readonly sources = new Map<Json, Source>();
  private readonly given = new Set<Json>();
  private readonly givenPairs = new Set<string>();

  /** Notes the values that the client has sent. */
  noteSent(value: Json): void {
    for (const [path, scalar] of scalarsIn(value)) {
      this.givenPairs.add(pairOf(keyOf(path), scalar));
      // A quantity of 1 says nothing about a later id of 1.
      if (typeof scalar === "string" || isIdKey(keyOf(path))) this.given.add(scalar);
      if (typeof scalar === "string") for (const word of wordsOf(scalar)) this.given.add(word);
    }
  }

  /** Whether the client has sent this value under this key. */
  wasSent(key: string, value: Json): boolean {
    return this.givenPairs.has(pairOf(key, value));
  }

  noteReply(call: number, { data, result, text }: Observation): void {
    const add = (value: Json, view: Source["view"], path: Path = []) => {
      const isName =
        typeof value === "string"
          ? value.length <= LONGEST_VALUE
          : typeof value === "number" && (isIdKey(keyOf(path)) || isUnusual(value));
      if (isName && !this.given.has(value) && !this.sources.has(value))
        this.sources.set(value, { call, value: value as string | number, view, path });
    };
    if (typeof data === "object") for (const [path, value] of scalarsIn(data)) add(value, "data", path);
    for (const [index, block] of listAt(result, "content").entries())
      add(textAt(block, "uri") ?? null, "result", ["content", index, "uri"]);
    for (const word of wordsOf(text)) add(word, "text");
  }

  /** The reply that a value under `key` was taken from, unless the two may be equal by chance. */
  sourceOf(value: Json, key: string): Source | undefined {
    const source = this.sources.get(value);
    if (!source || value === "") return undefined;
    if (isUnusual(source.value)) return source;
    const madeUnder = keyOf(source.path);
    if (isIdKey(key) && (source.view === "text" || isIdKey(madeUnder))) return source;
    const isWord = typeof value === "string" && value.length >= SHORTEST_NAME && source.view !== "text";
    return isWord && (isIdKey(madeUnder) || isIdKey(key) || madeUnder === key || isSecretName(madeUnder))
      ? source
      : undefined;
  }

  /** Like `sourceOf`, for a word inside a longer text. In a URI or a path, a word after a slash may be a plain id, such as 7. */
  sourceOfWord(word: string, afterSlash: boolean): Source | undefined {
    const source = this.sources.get(word);
    const mayBeName = word.length >= SHORTEST_NAME && (source?.variable || (afterSlash && /[^a-z]/.test(word)));
    if (source && (mayBeName || isUnusual(word))) return source;
    const id = afterSlash ? [this.sources.get(/^\d+$/.test(word) ? Number(word) : word), source] : [];
    return id.find((each) => each && isIdKey(keyOf(each.path)));
  }
}

const pairOf = (key: string, value: Json) => `${key} ${JSON.stringify(value)}`;

/** The words of a text, and its longer runs without a space or a quote, such as URIs. */
function wordsOf(text: string): string[] {
  const start = text.slice(0, MAX_VALUES * 20);
  const runs = (start.match(/[^\s"'`<>()[\]{},;]+/g) ?? [])
    .slice(0, MAX_VALUES)
    .map((run) => run.replace(/[.:!?]{1,3}$/, ""));
  return [...(start.match(WORD) ?? []).slice(0, MAX_VALUES), ...runs];
}

function scalarsIn(root: Json): [Path, Json][] {
  const found: [Path, Json][] = [];
  const visit = (value: Json, path: Path) => {
    if (typeof value !== "object" || value === null) found.push([path, value]);
    else for (const [key, part] of partsOf(value)) if (found.length < MAX_VALUES) visit(part, [...path, key]);
  };
  visit(root, []);
  return found;
}
