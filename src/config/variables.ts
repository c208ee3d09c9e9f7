import { DURATION_FORM, parseDuration } from "../core/duration.js";
import { NoVerdict } from "../core/errors.js";
import { at, isObject, type Json, type JsonObject, mapScalars, partsOf } from "../core/json.js";
import { OPERATORS } from "../core/operators.js";
import { asText, escapeRegExp, show } from "../core/text.js";
import { variableOf } from "../environment/variable-names.js";
import { fill, type Reference, soleReference } from "./variable-syntax.js";

export type EnvVars = Record<string, string | undefined>;

/** The values behind variables, apart from `vars`. */
export interface Bindings {
  env: EnvVars;
  /** `root`, `workspace`, the ports and the like. */
  builtIn: Map<string, Json>;
  captures: Map<string, Json>;
  /** Before a workspace exists, a variable without a value stays as it is written. */
  lenient?: boolean;
}

/** A variable has no value, since no step has captured it yet. */
export class UnboundVariable extends NoVerdict {}

/** Fills in variables. A value that is put in is never searched for variables again. */
export class Variables {
  constructor(
    readonly bindings: Bindings,
    readonly vars: JsonObject,
  ) {}

  with(vars: JsonObject): Variables {
    return new Variables(this.bindings, vars);
  }

  /** A copy with captures of its own, and with other values for some built-in variables. */
  fork(builtIn: Record<string, Json>): Variables {
    const { bindings } = this;
    const own = {
      builtIn: new Map([...bindings.builtIn, ...Object.entries(builtIn)]),
      captures: new Map(bindings.captures),
    };
    return new Variables({ ...bindings, ...own }, this.vars);
  }

  /** A copy that leaves a variable without a value as it is written. */
  get lenient(): Variables {
    return new Variables({ ...this.bindings, lenient: true }, this.vars);
  }

  get strict(): Variables {
    return new Variables({ ...this.bindings, lenient: false }, this.vars);
  }

  /** Fills in the named templates, and leaves out those with a variable that has no value yet. */
  available(templates: JsonObject): [string, Json][] {
    return partsOf(templates).flatMap(([name, template]): [string, Json][] => {
      try {
        return [[`${name}`, this.value(template)]];
      } catch (error) {
        if (error instanceof UnboundVariable) return [];
        throw error;
      }
    });
  }

  /** Every variable that has a value. */
  all(): Map<string, Json> {
    return new Map([...this.bindings.captures, ...this.bindings.builtIn, ...this.available(this.vars)]);
  }

  /** A string that is only a variable keeps the value's type. */
  value(template: Json): Json {
    const change = (scalar: Json) => {
      const sole = soleReference(scalar);
      if (sole) return this.lookUp(sole);
      return typeof scalar === "string" ? this.text(scalar) : scalar;
    };
    return mapScalars(template, change, (key) => this.text(key));
  }

  text(template: Json, quote = (text: string) => text): string {
    if (typeof template !== "string") return asText(template);
    return template.includes("${") ? fill(template, (reference) => quote(asText(this.lookUp(reference)))) : template;
  }

  texts(templates: JsonObject): Record<string, string> {
    return Object.fromEntries(partsOf(templates).map(([name, template]) => [name, this.text(template)]));
  }

  /** Fills in a regular expression. Values are escaped, unless one variable is the whole expression. */
  pattern(template: string): string {
    return soleReference(template) ? this.text(template) : this.text(template, escapeRegExp);
  }

  /** Like `value`, but a captured value is compared exactly, and never read as operators. */
  matcher(template: Json): Json {
    const sole = soleReference(template);
    if (sole) {
      if (Object.hasOwn(this.vars, sole.name)) return this.matcher(this.vars[sole.name] ?? null);
      const value = this.lookUp(sole);
      return typeof value === "object" && value !== null ? { $equals: value } : value;
    }
    if (Array.isArray(template)) return template.map((item) => this.matcher(item));
    if (!isObject(template)) return this.value(template);
    const parts = partsOf(template).map(([key, part]) => {
      if (key === "$matches" && typeof part === "string") return [key, this.pattern(part)];
      if (key === "$contains" && soleReference(part)) return [key, this.text(part)];
      if (key === "$unordered") {
        const list = this.matcher(part);
        const captured = at(list, "$equals");
        return [key, Array.isArray(captured) ? captured.map(($equals) => ({ $equals })) : list];
      }
      return [this.text(key), OPERATORS[key]?.takes === "data" ? this.value(part) : this.matcher(part)];
    });
    return Object.fromEntries(parts);
  }

  duration(template: string): number {
    const text = this.text(template);
    const ms = parseDuration(text);
    if (ms === undefined) throw new NoVerdict(`${template} must be ${DURATION_FORM}, but is ${show(text)}`);
    return ms;
  }

  private lookUp({ name, text, fallback }: Reference): Json {
    const { env, builtIn, captures, lenient } = this.bindings;
    if (name.startsWith("env.")) {
      const value = variableOf(env, name.slice("env.".length));
      if (fallback !== undefined && !value) return this.text(fallback);
      if (value !== undefined) return value;
    }
    if (Object.hasOwn(this.vars, name)) return this.value(this.vars[name] ?? null);
    const value = builtIn.has(name) ? builtIn.get(name) : captures.get(name);
    if (value !== undefined) return value;
    if (lenient) return text;
    throw new UnboundVariable(`${text} has no value, since no step has captured it`);
  }
}
