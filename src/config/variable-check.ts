import type { Problem } from "../core/errors.js";
import { InvalidInput } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import { DEFAULT_LIMITS, formatSize } from "../core/limits.js";
import { nearest } from "../core/nearest-name.js";
import { count } from "../core/text.js";
import { variableOf } from "../environment/variable-names.js";
import type { LocatedValue } from "./files/located-value.js";
import { hasVariables, namesIn, type Reference, referencesIn } from "./variable-syntax.js";
import type { EnvVars } from "./variables.js";

const BUILT_IN = ["workspace", "root", "port", "unique", "global", "issuer"];
/** No variable of a suite may take these names. */
const RESERVED = [...BUILT_IN, "env", "backend"];

export const isPort = (name: string) => /^port(\.[\w-]+)?$/.test(name);
export const isBuiltIn = (name: string) => BUILT_IN.includes(name) || isPort(name);

export function variableNameProblem(name: string): { message: string } | undefined {
  if (RESERVED.includes(name)) return { message: `"${name}" is the name of a built-in variable` };
  if (/^[\p{L}_][\p{L}\p{M}\p{N}_-]*$/u.test(name)) return undefined;
  return { message: `"${name}" is not a valid variable name: use letters, digits, _ and -` };
}

/** The variables that exist at some point of a suite. */
export interface KnownVariables {
  vars: JsonObject;
  /** Left out for a test that will not run, which needs no environment. */
  env?: EnvVars;
  /** Whether the name is a capture or a backend. */
  has(name: string): boolean;
  others: Iterable<string>;
}

/** The variables in a template that will have no value. `places` are where the template may have been written. */
export function variableProblems(template: Json | undefined, known: KnownVariables, places: LocatedValue[]): Problem[] {
  return referencesIn(template).flatMap((reference): Problem[] => {
    const { name, text, fallback } = reference;
    const refuse = (message: string, fix?: string) => {
      // A host's config spells the same variable in its own way.
      const spellings = [text, name.replace(/^env\./, "")];
      const place = spellings.flatMap((each) => places.flatMap((origin) => origin.find(each) ?? []))[0] ?? places[0];
      return [place?.problem({ message, fix }) ?? { message, fix }];
    };

    if (Object.hasOwn(known.vars, name)) return variableProblems(known.vars[name], known, places);
    if (known.has(name) || isBuiltIn(name)) return [];
    if (fallback !== undefined) return variableProblems(fallback, known, places);
    const error = unknown(reference, known);
    return error ? refuse(...error) : [];
  });
}

function unknown({ name, text }: Reference, { env, vars, others }: KnownVariables): [string, string] | undefined {
  const literal = "For a literal ${, write $${.";
  if (text === "${") return ["a ${ is never closed", literal];
  if (name.startsWith("env.")) {
    const variable = name.slice("env.".length);
    if (!env || variableOf(env, variable) !== undefined) return undefined;
    const fix = `Set it, put it in .env, or give a default: \${env.${variable}:-default}.`;
    return [`the environment variable ${variable} is not set`, fix];
  }
  const guess = /^[A-Z][A-Z\d_]*$/.test(name)
    ? `For an environment variable, write \${env.${name}}.`
    : nearest(name, [...Object.keys(vars), ...others, ...BUILT_IN]);
  return [`unknown variable "${name}"`, `${guess} ${literal}`];
}

/** How many substitutions filling in one variable takes, and the length of the result. */
interface Expansion {
  expansions: number;
  size: number;
}

const MAX_EXPANSIONS = 100_000;
const DEEPEST_EXPANSION = 100;

/** Refuses `vars` that refer to themselves, or that expand through each other to a huge size. */
export function requireFiniteVars(vars: JsonObject, places: LocatedValue[]): void {
  if (!hasVariables(vars)) return;
  const measured = new Map<string, Expansion>();
  const measure = (name: string, within: string[]): Expansion => {
    const refuse = (what: string) => {
      const message = `the variable "${name}" ${what}`;
      const [place] = places.flatMap(
        (each) => each.find(`\${${within.includes(name) ? name : (referencesIn(vars[name])[0]?.name ?? name)}}`) ?? [],
      );
      return new InvalidInput(place?.problem({ message }) ?? message);
    };
    if (within.includes(name)) throw refuse("is defined in terms of itself");
    if (within.length > DEEPEST_EXPANSION)
      throw refuse(`is reached through more than ${DEEPEST_EXPANSION} other variables`);
    let total = measured.get(name);
    if (total) return total;
    total = { expansions: 1, size: JSON.stringify(vars[name] ?? null).length };
    for (const inner of namesIn(vars[name], {}).filter((each) => Object.hasOwn(vars, each))) {
      const { expansions, size } = measure(inner, [...within, name]);
      total = { expansions: total.expansions + expansions, size: total.size + size };
    }
    if (total.expansions > MAX_EXPANSIONS) throw refuse(`expands to more than ${count(MAX_EXPANSIONS, "value")}`);
    if (total.size > DEFAULT_LIMITS.suiteSize)
      throw refuse(`expands to more than ${formatSize(DEFAULT_LIMITS.suiteSize)}`);
    measured.set(name, total);
    return total;
  };
  for (const name of Object.keys(vars)) measure(name, []);
}
