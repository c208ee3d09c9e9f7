import { type SecretVariable, variableNameFor } from "../config/secrets-to-variables.js";
import { literal } from "../config/variable-syntax.js";
import { Variables } from "../config/variables.js";
import { isObject, type Json, partsOf } from "../core/json.js";
import type { Secret } from "../core/redactor.js";
import type { TestEnvironment } from "../server/test-environment.js";
import { GAP, TextSanitizer } from "./text-sanitizer.js";

/** A character that no text should hold. It stands on both sides of a variable's name until the text around it is escaped. */
const MARK = "\ufdd0";
const MARKED = /\ufdd0([\w.]+)\ufdd0/g;

export const marked = (variable: string) => MARK + variable + MARK;

/** The words of a text, as far as one may be an id. */
export const WORD = /[\w-]+/g;

const AFTER_ID = /(?<=\bid(?: |: |=| #))[\w-]+/gi;

/** Whether a word is like a made-up id: `k3j9x2ab`, `note_4821`, or `VhStGXRq` with its capitals in no order. */
export function looksRandom(word: string): boolean {
  const start = word.slice(0, 100);
  if (start.length < 6) return false;
  return (
    /\d[a-z]+\d|[a-z]\d+[a-z]|^\d+[a-z]{4}|[_-]\d{3}/i.test(start) ||
    /[a-z][A-Z]{2,}[a-z][A-Z]|([A-Z][a-z]){3}/.test(start)
  );
}

/** Decides what may be written of a call that was made only once, so that no second reply shows which values change. */
export class CallSanitizer extends TextSanitizer {
  private readonly secrets: Omit<SecretVariable, "from">[] = [];
  /** The values of the variables that the test will capture. */
  readonly captures = new Map<string, Json>();
  /** The variables as a run of the test will have them. */
  readonly variables: Variables;

  constructor(environment: TestEnvironment) {
    super(environment, []);
    const { bindings, vars } = environment.variables;
    this.variables = new Variables({ ...bindings, env: { ...bindings.env }, captures: this.captures }, vars);
  }

  override withoutUnstable(template: string): string {
    return super
      .withoutUnstable(template)
      .replace(AFTER_ID, GAP)
      .replace(/\$\{[^}]*\}|[\w-]+/g, (word) => (!word.startsWith("$") && looksRandom(word) ? GAP : word));
  }

  /**
   * A value that is sent, as a suite writes it: like `template`, but with environment variables for its secrets. `mark` may put
   * `marked` variables into each scalar first.
   */
  sent(value: Json, mark: (scalar: Json, key: string) => Json = (scalar) => scalar): Json {
    const { redactor } = this.environment.project;
    const write = (part: Json, key: string): Json => {
      if (Array.isArray(part)) return part.map((item) => write(item, key));
      if (isObject(part))
        return Object.fromEntries(
          partsOf(part).map(([name, inner]) => [literal(redactor.text(`${name}`)), write(inner, `${name}`)]),
        );
      const hidden = redactor.value(
        mark(part, key),
        (secret, text) => marked(`env.${this.variableFor(secret, text)}`),
        key,
      );
      return typeof hidden === "string" ? unmarked(literal(hidden)) : hidden;
    };
    return this.environment.withVariables(write(value, ""));
  }

  /** Like `template`, for a value with `marked` variables in it. */
  templateOfMarked(scalar: Json): Json {
    const template = this.template(scalar);
    return typeof template === "string" ? unmarked(template) : template;
  }

  /** `text` is the secret in the form that was sent, which may be encoded. */
  private variableFor({ names: [hint = ""] }: Secret, text: string): string {
    const known = this.secrets.find(({ value }) => value === text);
    if (known) return known.name;
    const name = variableNameFor(text, hint.replace(/^an? /, ""), this.environment.project.env, this.secrets);
    this.secrets.push({ name, value: text });
    this.variables.bindings.env[name] = text;
    return name;
  }
}

const unmarked = (text: string) => text.replace(MARKED, (_, name: string) => `\${${name}}`);
