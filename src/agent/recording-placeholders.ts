import { namesIn } from "../config/variable-syntax.js";
import { type Json, type JsonObject, mapScalars } from "../core/json.js";
import type { Placeholder } from "../core/redactor.js";
import { REDACTED, type Redactor } from "../core/redactor.js";
import { withDigest } from "../core/secret-digest.js";
import { asText, escapeRegExp } from "../core/text.js";
import { withForwardSlashes, withPortableVariables } from "../server/portable-values.js";
import type { Attempt } from "../steps/step.js";

/** Shorter values, such as counts, are not translated, since they also appear by chance with other meanings. */
const SHORTEST_TRANSLATED = 6;

/** Escapes the `$` of text that only looks like one of our variables. */
const DOLLAR = "${$}";

/** Translates values between one run and a recording, which must be valid in every run and on every machine. */
export class RecordingPlaceholders {
  private readonly replaced: Map<string, Json>;
  /** Maps each placeholder or volatile value in the recording to its value in this run. */
  private readonly currentValues: Map<string, Json>;

  constructor(private readonly attempt: Attempt) {
    const { variables, step, settings, session } = attempt;
    const { builtIn, captures } = variables.bindings;
    // The captures and secrets in the prompt. They become variables, since they differ between runs or must not be stored.
    const told = namesIn([step.fields, settings.agent.system ?? null], settings.vars).flatMap(
      (name): [string, Json][] => {
        const value = variables.lenient.text(`\${${name}}`);
        const isSecret = session.environment.project.redactor.text(value) !== value;
        return (captures.has(name) || isSecret) && value.length >= SHORTEST_TRANSLATED
          ? [[name, variables.value(`\${${name}}`)]]
          : [];
      },
    );
    const { folder, id } = session.environment.workspace;
    const own: [string, Json][] = [
      ["test.folder", folder],
      ["test.id", id],
    ];
    this.replaced = new Map([...builtIn, ...own, ...told.filter(([, value]) => typeof value !== "object")]);
    this.currentValues = new Map([...this.replaced].map(([name, value]) => [`\${${name}}`, value])).set(DOLLAR, "$");
  }

  get redactor(): Redactor {
    return this.attempt.session.environment.project.redactor;
  }

  toRecording<T extends Json>(value: T): T {
    const escaped = (text: string) =>
      text.replace(/\$(?=\{([^{}]*)\})/g, (dollar, name: string) =>
        name === "$" || this.replaced.has(name) ? DOLLAR : dollar,
      );
    const plain = mapScalars(value, (each) => (typeof each === "string" ? escaped(each) : each), escaped);
    // The model may pass on a token that the server made, so a replay must know which one a placeholder stands for.
    const placeholder: Placeholder = (secret, text) => {
      if (!secret.issued) return REDACTED;
      const digest = withDigest(secret);
      this.currentValues.set(digest, text);
      return digest;
    };
    return this.redactor.value(withPortableVariables(plain, this.replaced), placeholder) as T;
  }

  /** From now on, translates a volatile value of the recording, such as an id that the model passes on, to this run's value. */
  mapValue(recorded: Json | undefined, actual: Json | undefined): void {
    if (typeof recorded === "object" || typeof actual === "object" || recorded === undefined || actual === undefined)
      return;
    if (recorded !== actual && `${recorded}`.length >= SHORTEST_TRANSLATED)
      this.currentValues.set(`${recorded}`, actual);
  }

  /** The variables in a recorded value that have no value in this run. */
  unknownVariables(recorded: Json): string[] {
    const forms = JSON.stringify(recorded).match(/\$\{[^{}"]*\}/g) ?? [];
    return forms.filter((form) => !this.currentValues.has(form));
  }

  /** The reverse of `toRecording`. */
  fromRecording(value: Json, values = this.currentValues): Json {
    const fill = (text: string) => this.textFromRecording(text, values);
    const change = (scalar: Json) => values.get(`${scalar}`) ?? (typeof scalar === "string" ? fill(scalar) : scalar);
    return mapScalars(value, change, fill);
  }

  /** A recorded result, to compare with this run's. Its text may be JSON, which the backslashes of a Windows path would break. */
  resultFromRecording(result: JsonObject): JsonObject {
    const values = new Map([...this.currentValues].map(([form, value]) => [form, withForwardSlashes(value)]));
    return this.fromRecording(result, values) as JsonObject;
  }

  textFromRecording(text: string, values = this.currentValues): string {
    const forms = [...values.keys()].sort((a, b) => b.length - a.length);
    return text.replace(new RegExp(forms.map(escapeRegExp).join("|"), "g"), (form) => asText(values.get(form) ?? form));
  }
}
