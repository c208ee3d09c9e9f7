import type { Json } from "../core/json.js";
import { acceptedBy, documentCache, refusedBy, type Term } from "./schema-document.js";
import { isUnconstrained, isWhole, type Shape, termsOfItem, termsOfKey } from "./schema-shape.js";
import { shapesOf } from "./shapes-of.js";

const MAX_COUNTED = 1000;
/** How many levels deep to look for a contradiction. */
const DEPTH = 3;

const filtered = documentCache<Shape[], Shape[]>();

/** The alternatives of some schemas, except those that are proved to allow no value. */
export function possibleShapes(terms: Term[]): Shape[] {
  const all = shapesOf(terms);
  const document = all[0]?.origins[0]?.document;
  const known = document && filtered(document);
  const possible = known?.get(all) ?? all.filter((shape) => !isEmpty(shape));
  known?.set(all, possible);
  return possible;
}

/** True only if no value has this shape. False proves nothing. */
export function isEmpty(shape: Shape, depth = DEPTH): boolean {
  const { type, required, excluded, names, min, max } = shape;
  shape.origins[0]?.document.spend(1 + excluded.length / 100);
  if (excluded.some((term) => shapesOf([term]).some((other) => other.type === type && isUnconstrained(other))))
    return true;
  if (required.some((key, index) => index >= max.value || refusedBy(names, key))) return true;
  if (depth === 0) return false;
  const allowNothing = (terms: Term[]) => shapesOf(terms).every((part) => isEmpty(part, depth - 1));
  if (type === "array") return min.value > 0 && allowNothing(termsOfItem(shape, 0));
  return required.some((key) => allowNothing(termsOfKey(shape, key)));
}

/** Every value that a shape may have, if there are few. */
export function allValuesOf(shape: Shape): Json[] | undefined {
  const values = shape.values ?? enumerate(shape);
  return values?.filter(
    (value) => !refusedBy(shape.origins, value) && !shape.excluded.some((term) => acceptedBy([term], value)),
  );
}

function enumerate(shape: Shape): Json[] | undefined {
  const { type, min, max } = shape;
  if (type !== "number") return max.value > 0 ? undefined : [type === "string" ? "" : type === "array" ? [] : {}];
  if (min.value === max.value) return [min.value];
  if (!isWhole(shape) || max.value - min.value >= MAX_COUNTED) return undefined;
  return Array.from({ length: max.value - min.value + 1 }, (_, index) => min.value + index);
}
