import type { Json, JsonType } from "../core/json.js";
import { canonicalJson } from "./canonical-json.js";
import type { Term } from "./schema-document.js";

export interface Bound {
  value: number;
  /** The bound is exclusive. */
  open?: boolean;
}

/** One schema's rules for an object's values. `rest` applies to the keys that are neither named nor matched. */
export interface KeyRules {
  named: Map<string, Term>;
  matched: [RegExp, Term][];
  rest?: Term;
}

/** One alternative of a schema: a type, and all constraints on it. The schemas of its keys and items are not expanded yet. */
export interface Shape {
  type: JsonType;
  /** If set, only these values are allowed. */
  values?: Json[];
  /** The bounds of a number, or of the size of a string, a list or an object. */
  min: Bound;
  max: Bound;
  /** An integer is a multiple of 1. */
  multiples: number[];
  patterns: string[];
  formats: string[];
  unique: boolean;
  items: { first: Term[]; rest?: Term }[];
  keys: KeyRules[];
  required: string[];
  /** The `propertyNames` schemas. */
  names: Term[];
  /** Schemas that the value must not fit: a `not`, a failed `if`, the other branches of a `oneOf`. */
  excluded: Term[];
  /** Keywords that only the validator understands. A shape that has any allows more than its schema does. */
  opaque: { keyword: string; term: Term }[];
  /** The schemas that it was made from. */
  origins: Term[];
}

const LISTED = "multiples patterns formats items keys required names excluded opaque origins".split(" ") as ListKey[];
type ListKey = { [Key in keyof Shape]-?: Shape[Key] extends unknown[] ? Key : never }[keyof Shape];

function anyOfType(type: JsonType, values?: Json[]): Shape {
  const lists = Object.fromEntries(LISTED.map((key) => [key, []])) as unknown as Pick<Shape, ListKey>;
  const min = { value: type === "number" ? -Infinity : 0 };
  return { ...lists, type, values, min, max: { value: Infinity }, unique: false };
}

/** One unconstrained shape per type. The types that make the clearest examples come first. */
export const ANYTHING: Shape[] = [
  anyOfType("string"),
  anyOfType("number"),
  anyOfType("boolean", [false, true]),
  anyOfType("object"),
  anyOfType("array"),
  anyOfType("null", [null]),
];

export const isAbove = (a: Bound, b: Bound) => a.value > b.value || (a.value === b.value && !!a.open && !b.open);
export const isBelow = (a: Bound, b: Bound) => a.value < b.value || (a.value === b.value && !!a.open && !b.open);
/** The bound of the opposite range: `>= 3` becomes `< 3`. */
export const beyond = ({ value, open }: Bound): Bound => ({ value, open: !open });

export function isWhole({ type, multiples }: Shape): boolean {
  return type !== "number" || multiples.some(Number.isInteger);
}

/** Adds constraints to a shape. Returns `undefined` if they clearly contradict each other. */
export function narrow(shape: Shape, more: Partial<Shape>): Shape | undefined {
  const { min = shape.min, max = shape.max, values } = more;
  const both = { ...shape };
  if (more.unique) both.unique = true;
  if (values) {
    const allowed = shape.values && new Set(shape.values.map(canonicalJson));
    both.values = values.filter((value) => allowed?.has(canonicalJson(value)) ?? true);
  }
  if (both.values?.length === 0) return undefined;
  const lists: Record<ListKey, unknown[]> = both;
  for (const key of LISTED) {
    const added = more[key];
    if (added?.length) lists[key] = [...new Set(lists[key].concat(added))];
  }
  if (isAbove(min, both.min)) both.min = min;
  if (isBelow(max, both.max)) both.max = max;
  if (isWhole(both)) roundInward(both);
  const touches = both.min.value === both.max.value && (both.min.open || both.max.open);
  return both.min.value > both.max.value || touches ? undefined : both;
}

function roundInward(shape: Shape): void {
  const step = Math.max(1, ...shape.multiples.filter(Number.isInteger));
  const up = (value: number, open?: boolean) => step * (open ? Math.floor(value / step) + 1 : Math.ceil(value / step));
  shape.min = { value: up(shape.min.value, shape.min.open) + 0 };
  shape.max = { value: 0 - up(-shape.max.value, shape.max.open) };
}

/** Whether a shape allows every value of its type. */
export function isUnconstrained(shape: Shape): boolean {
  const { values, min, max, unique } = ANYTHING.find(({ type }) => type === shape.type) as Shape;
  const bounded = shape.min.value > min.value || shape.max.value < max.value;
  const constrained = LISTED.some((key) => key !== "origins" && shape[key].length > 0);
  return !bounded && !constrained && shape.unique === unique && shape.values?.length === values?.length;
}

export function termsOfItem({ items }: Shape, index: number): Term[] {
  return items.flatMap(({ first, rest }) => first[index] ?? rest ?? []);
}

/** How many items have a schema of their own. */
export function tupleLength({ items }: Shape): number {
  return Math.max(0, ...items.map(({ first }) => first.length));
}

export function termsOfKey(shape: Shape, key: string): Term[] {
  return termsOfKeys(shape, (pattern) => pattern.test(key), key);
}

/** The schemas for a key that matches exactly the patterns that `matches` accepts. Without `key`, for a key that no schema names. */
export function termsOfKeys({ keys }: Shape, matches: (pattern: RegExp) => boolean, key?: string): Term[] {
  return keys.flatMap(({ named, matched, rest }) => {
    const own = matched.flatMap(([pattern, term]) => (matches(pattern) ? term : []));
    const declared = key === undefined ? undefined : named.get(key);
    if (declared) return [declared, ...own];
    return own.length > 0 ? own : (rest ?? []);
  });
}

export function declaredKeys({ keys, required }: Shape): Set<string> {
  return new Set([...keys.flatMap(({ named }) => [...named.keys()]), ...required]);
}
