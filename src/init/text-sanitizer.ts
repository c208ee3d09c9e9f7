import { hostname } from "node:os";
import { basename } from "node:path";
import { secretsIn } from "../config/secrets-to-variables.js";
import { literal } from "../config/variable-syntax.js";
import { type Json, mapScalars, partsOf } from "../core/json.js";
import { REDACTED } from "../core/redactor.js";
import { findSecrets, isSecretName, replaceSpans } from "../core/secret-detection.js";
import { CUT, escapeRegExp } from "../core/text.js";
import { LONGEST_READ, VOLATILE_TEXT } from "../core/volatile-values.js";
import type { TestEnvironment } from "../server/test-environment.js";

/** Marks the place where text was removed. */
export const GAP = "\0";

const ABSOLUTE_PATH = /(?<=^|[\s"'`=(,[]|file:\/\/|\w:(?!\/\/))(~?\/[\w.]|[A-Z]:\\)[^\s"'`,)\]]*/gm;
const ASSIGNMENT = /(?<![\w-])([\w-]+)["'*]*(?:\s?[:=]| is\b(?! (?:not|missing|required|invalid)))/g;

/** Values that are the same in two starts within seconds, but not on another day or machine. */
const SLOWLY_CHANGING = [
  VOLATILE_TEXT,
  /\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b|\b20[2-9]\d\b/,
  /\b(January|February|March|April|June|July|August|September|October|November|December)\b/,
  /\bv?\d+\.\d+\.\d[\w.+-]*|\bv\d+\.\d+/,
  /\b\d[\d.,]{0,20} ?(%|([KMGT]i?B|kB|bytes|sec(ond)?s?|min(ute)?s?|hours?|days?|[hmd]|cores|CPUs)\b)/,
  /\b([Ll]inux|[Dd]arwin|win32|Windows|macOS|x64|x86_64|a(rm|md|arch)64|UTC|GMT)\b/,
];
const CHANGING = new RegExp(SLOWLY_CHANGING.map(({ source }) => source).join("|"), "g");

/** Decides which parts of a server's text may be written to a file. */
export class TextSanitizer {
  private readonly secretWords?: RegExp;
  private readonly machineWords?: RegExp;

  /** `secrets` include those that the redactor ignores because they are short enough to match all over the log. */
  constructor(
    protected readonly environment: TestEnvironment,
    secrets: string[],
  ) {
    const { env, root } = environment.project;
    const long = Object.values(env).filter((value = "") => value.length >= 12 && value !== root);
    this.secretWords = anyWord([...secrets, ...secretsIn(env).map(([, value]) => value)]);
    this.machineWords = anyWord([hostname(), env.USER, env.USERNAME, basename(root), ...long]);
  }

  /** A value as a suite writes it: variables for the paths and ports of this run, and any other `${` as plain text. */
  template(value: Json): Json {
    const text = (each: Json) => (typeof each === "string" ? literal(each) : each);
    return this.environment.withVariables(mapScalars(this.environment.project.redactor.value(value), text, literal));
  }

  /** Whether a value has no secret and no path of this machine. */
  readonly usable = (value: Json): boolean => this.isPublic(this.template(value));

  /** The same for a value that is already written with variables. */
  isPublic(template: Json): boolean {
    return typeof template === "string"
      ? this.withoutPrivate(template) === template
      : partsOf(template).every(([key, inner]) => this.isPublic(`${key}`) && this.isPublic(inner));
  }

  /** Text for a comment or a skip reason: one line, with nothing private in it. */
  prose(text: string, longest = LONGEST_READ): string {
    const { environment } = this;
    const shown = withoutAssigned(
      this.withoutPrivate(`${environment.withVariables(environment.project.redactor.text(text))}`),
    );
    const line = shown
      .replaceAll(GAP, CUT)
      .replace(/[\s\p{C}]+/gu, " ")
      .trim();
    return line.length > longest ? line.slice(0, longest).replace(/\s\S*$|.$/u, CUT) : line;
  }

  /** Replaces everything that a test must not expect with `GAP`. Only the start of a long text is kept. */
  withoutUnstable(template: string): string {
    const rest = withoutAssigned(this.withoutPrivate(template)).replace(CHANGING, GAP);
    return this.machineWords ? rest.replace(this.machineWords, GAP) : rest;
  }

  private withoutPrivate(template: string): string {
    const start = template.length > LONGEST_READ ? template.slice(0, LONGEST_READ) + GAP : template;
    const rest = (this.secretWords ? start.replace(this.secretWords, GAP) : start)
      .replaceAll(REDACTED, GAP)
      .replace(ABSOLUTE_PATH, GAP);
    return replaceSpans(
      rest,
      findSecrets(rest, "settings").filter(({ by }) => by !== "pair"),
      () => GAP,
    );
  }
}

/** Whatever follows `password:` on a line may be the password. */
function withoutAssigned(text: string): string {
  return text.replace(/.+/g, (line) => {
    const found = [...line.matchAll(ASSIGNMENT)].find(([, name = ""]) => isSecretName(name));
    return found ? `${line.slice(0, found.index + found[0].length)} ${GAP}` : line;
  });
}

/** Matches any of the words, but not as a variable's name: `${root}` stays even if the user is called `root`. */
function anyWord(words: (string | undefined)[]): RegExp | undefined {
  const sources = words.flatMap((word) => (word ? escapeRegExp(word) : []));
  return sources.length > 0 ? new RegExp(`(?<!\\w|\\$\\{)(${sources.join("|")})(?!\\w)`, "g") : undefined;
}
