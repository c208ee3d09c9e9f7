import { unescape as unescapeUri } from "node:querystring";
import { type Json, mapScalars } from "./json.js";
import { CUT, escapeRegExp } from "./text.js";

export const REDACTED = "[redacted]";
const SECRET_NAME = /token|key|secret|password|authorization|cookie/i;
const ASSIGNMENT = new RegExp(`((?:${SECRET_NAME.source})[\\w-]*["']?\\s*[:=][\\s"'[]*)([^"',}\\]]{8,})`, "gi");
const SHORTEST_GUESSED = 8;
const SHORTEST_STUMP = 4;

/** `key` counts only at the end of a word, so that KEYCLOAK_REALM and KEYBOARD do not. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/key(?!s?(?![a-z]))/gi, ""));
}

const insideJson = (text: string) => JSON.stringify(text).slice(1, -1);

/** A text inside the JSON of encoders that escape more than they must: Python's, PHP's, Go's and .NET's. */
function insideOtherJson(text: string): string[] {
  const hex = (each: string) => each.charCodeAt(0).toString(16).padStart(4, "0");
  const json = insideJson(text);
  const ascii = json.replace(/[^ -~]/g, (each) => `\\u${hex(each)}`);
  return [
    ascii,
    ascii.replaceAll("/", "\\/"),
    json.replace(/[<>&]/g, (each) => `\\u${hex(each)}`),
    json.replace(/[<>&'+`]|[^ -~]/g, (each) => `\\u${hex(each).toUpperCase()}`),
  ];
}

/** Knows the secrets of a run, and takes them out of whatever is stored or printed. */
export class Redactor {
  private readonly forms = new Set<string>();
  private readonly starts = new Set<string>();
  private whole?: RegExp;
  private trace?: RegExp;

  /** Adds a secret, in each spelling in which a server is likely to repeat it. */
  add(secret: string): void {
    // stderr is recorded line by line, so a key of several lines never appears whole there.
    const lines = secret.split(/\r?\n/).filter((line) => line.length >= SHORTEST_GUESSED);
    const before = this.forms.size;
    for (const text of [secret, ...lines].filter((each) => each.trim() !== "")) {
      const inUrl = new URLSearchParams({ "": text }).toString().slice(1);
      const spellings = [
        text,
        insideJson(text),
        insideJson(insideJson(text)),
        ...insideOtherJson(text),
        inUrl,
        inUrl.replaceAll("+", "%20"),
        encodeURIComponent(Buffer.from(text).toString()),
        escapeRegExp(text),
        insideJson(escapeRegExp(text)),
        text.replaceAll("'", `'\\''`),
      ];
      for (const form of spellings) this.forms.add(form);
    }
    if (this.forms.size > before) this.compile();
  }

  /** Adds all tokens that start alike. A run may issue thousands, and each one added alone would slow every line down. */
  addAllStarting(start: string): void {
    if (!this.starts.has(start) && this.starts.add(start)) this.compile();
  }

  private compile(): void {
    const forms = [...this.forms].sort((a, b) => b.length - a.length);
    const tokens = [...this.starts].map((start) => `${escapeRegExp(start)}[\\w-]*(?:\\.[\\w-]+){0,2}`);
    this.whole = new RegExp([...tokens, ...forms.map(escapeRegExp)].join("|"), "g");
    this.trace = new RegExp([CUT, ...this.starts, ...forms.map(insideJson)].map(escapeRegExp).join("|"));
  }

  /** Adds the values of those variables or headers whose names say that they are secret, and passwords in URLs. */
  addNamed(values: Record<string, string | undefined>): void {
    for (const [name, value = ""] of Object.entries(values)) {
      // With its neighbours, since the password of a local database is often an everyday word.
      const [inUrl] = /(?<=\w:\/\/[^/@:\s]*):[^/@\s]+@/.exec(value) ?? [];
      if (inUrl) this.add(inUrl);
      if (!isSecretName(name)) continue;
      const credential = value.replace(/^(Bearer|Basic|Token) +/i, "");
      const cookies = /cookie/i.test(name) ? value.split(";").map((pair) => pair.slice(pair.indexOf("=") + 1)) : [];
      for (const part of [value, credential, ...cookies]) if (part.length >= SHORTEST_GUESSED) this.add(part);
    }
  }

  /** Adds those in a command or a URL: `NAME=value`, `--name value`, `Name: value`, a query, and a password. */
  addFromWords(words: string[]): void {
    for (const [index, word] of words.entries()) {
      const assignments = [...word.matchAll(/(?=(?:^|[?&=])-*([\w-]+)(?:=|: *)(.+))/gs)].map(
        ([, name = "", value = ""]) => [name, word.includes("://") ? value.replace(/[&#].*/, "") : value],
      );
      const flag =
        /^--?[\w-]+$/.test(word) && !words[index + 1]?.startsWith("-") ? [[word, words[index + 1] ?? ""]] : [];
      // `--key-file` and `--token-url` name where a secret is, not the secret.
      for (const [name = "", value = ""] of [...assignments, ...flag])
        if (!value.includes("${") && !/(file|path|dir|url)$/i.test(name)) this.addNamed({ [name]: value });
      const [, credentials = "", password] = /\w:\/\/([^/@:]*:([^/@]+))@/.exec(word) ?? [];
      if (!password || password.includes("${")) continue;
      // A client decodes it, and sends it as a Basic header.
      for (const form of [password, unescapeUri(password), Buffer.from(unescapeUri(credentials)).toString("base64")])
        this.add(form);
    }
  }

  /** A quick look at serialised JSON. If it says no, `value` would change nothing. */
  mayAppearIn(json: string): boolean {
    return this.trace?.test(json) ?? false;
  }

  text(text: string): string {
    if (!this.whole) return text;
    const pieces = text.replace(this.whole, REDACTED).split(CUT);
    return pieces.map((piece, index) => this.withoutStumps(piece, index > 0, index < pieces.length - 1)).join(CUT);
  }

  /** As `text`, for a line of a file under which a caret points: columns stay where they were. */
  excerpt(line: string): string {
    return this.text(this.whole ? line.replace(this.whole, ({ length }) => "*".repeat(length)) : line);
  }

  value(value: Json): Json {
    const change = (scalar: Json) => {
      if (typeof scalar === "string") return this.text(scalar);
      return typeof scalar === "number" && this.forms.has(`${scalar}`) ? REDACTED : scalar;
    };
    return mapScalars(value, change, (key) => this.text(key));
  }

  /** Messages quote only part of a long value, and the cut may fall inside a secret. */
  private withoutStumps(piece: string, cutBefore: boolean, cutAfter: boolean): string {
    let [start, end] = [0, 0];
    if (!cutBefore && !cutAfter) return piece;
    for (const form of this.forms) {
      if (cutBefore && cutAfter && piece.length >= SHORTEST_STUMP && form.includes(piece)) return REDACTED;
      for (let length = Math.min(form.length - 1, piece.length); length >= SHORTEST_STUMP; length--) {
        if (cutBefore && length > start && piece.startsWith(form.slice(-length))) start = length;
        if (cutAfter && length > end && piece.endsWith(form.slice(0, length))) end = length;
      }
    }
    return (start ? REDACTED : "") + piece.slice(start, piece.length - end) + (end ? REDACTED : "");
  }
}

/** For a line of a file that could not be read, whose secrets are therefore unknown. Columns stay where they were. */
export function maskNamedValues(line: string): string {
  return line.replace(ASSIGNMENT, (all, name: string, value: string) =>
    value.startsWith("${") ? all : name + "*".repeat(value.length),
  );
}

/** Whether stored text could be some text with its secrets taken out. */
export function mayBeRedactionOf(stored: Json | undefined, text: Json | undefined): boolean {
  if (typeof stored !== "string" || typeof text !== "string" || !stored.includes(REDACTED)) return false;
  const [first = "", ...pieces] = stored.split(REDACTED);
  const last = pieces.pop() ?? "";
  let end = text.startsWith(first) ? first.length : Number.POSITIVE_INFINITY;
  for (const piece of pieces) {
    const start = text.indexOf(piece, end + 1);
    end = start < 0 ? Number.POSITIVE_INFINITY : Math.max(start, end + 1) + piece.length;
  }
  return text.endsWith(last) && end < text.length - last.length;
}
