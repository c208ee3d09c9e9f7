import { at } from "../../core/json.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { isEmpty, possibleShapes } from "../../protocol/satisfiable.js";
import { refusedBy, type Term, UNREAD } from "../../protocol/schema-document.js";
import { narrow, type Shape } from "../../protocol/schema-shape.js";
import { areDisjoint, nameValues } from "./alternatives.js";
import { type Comparer, candidates, type Gap, gapOf, keywordCause } from "./gap.js";
import { listGaps } from "./list-gaps.js";
import { isFreeForm, leavesOpen, objectGaps } from "./object-gaps.js";
import { unreadKeywords } from "./open-document.js";
import { haveSameText } from "./same-text.js";
import { boundGaps, scalarGaps } from "./scalar-gaps.js";

export interface ComparisonContext {
  comparer: Comparer;
  /** The comparer for schemas under a `not`, where no key may be assumed to be unused. */
  exact: Comparer;
  /** All alternatives of the source. */
  siblings: Shape[];
}

/** Each constraint of `target` that `source`, which has the same type, is not proved to meet. */
export function shapeGaps(source: Shape, target: Shape, context: ComparisonContext): Gap[] {
  const { values } = target;
  if (values) {
    const listed = new Set(values.map(canonicalJson));
    const others = candidates(source, {}, (value) => !listed.has(canonicalJson(value)));
    return [gapOf(keywordCause("enum", undefined, nameValues(values)), others)];
  }
  const { comparer, exact, siblings } = context;
  // In a union without tags, a client may well send a key of one branch along with another.
  const ignores = (shape: Shape, key: string) =>
    leavesOpen(shape, key) &&
    (!isFreeForm(shape) || shape.origins.some((term) => comparer.argumentLists.includes(term)));
  const unused = (key: string) =>
    comparer.declaredOnly &&
    ignores(source, key) &&
    siblings.every((shape) => areDisjoint(source, shape) || ignores(shape, key));
  const own =
    source.type === "object"
      ? objectGaps(source, target, comparer, unused)
      : source.type === "array"
        ? listGaps(source, target, comparer)
        : [...scalarGaps(source, target), ...boundGaps(source, target)];
  return [
    ...own,
    ...target.excluded.flatMap((term) => exclusionGaps(source, term, exact, unused)),
    ...opaqueGaps(source, target),
  ];
}

function exclusionGaps(source: Shape, excluded: Term, exact: Comparer, unused: (key: string) => boolean): Gap[] {
  const shared = possibleShapes([excluded])
    .filter((shape) => !areDisjoint(source, shape) && !shape.required.some(unused))
    .flatMap((shape) => narrow(source, shape) ?? [])
    .filter((shape) => !isEmpty(shape));
  if (shared.length === 0) return [];
  const own = source.excluded;
  if (own.some((term) => haveSameText(term, excluded))) return [];
  if (own.some((term) => exact.gaps([excluded], [term], source.type).length === 0)) return [];
  const cause = keywordCause("what oneOf, not or if rules out", undefined, JSON.stringify(excluded.schema));
  return [
    gapOf(
      cause,
      shared.flatMap((shape) => candidates(shape)),
    ),
  ];
}

/** A keyword that we do not analyze is met only if the source has exactly the same one. */
function opaqueGaps(source: Shape, target: Shape): Gap[] {
  return target.opaque.flatMap(({ keyword, term }) => {
    const describe = ({ schema }: Term) =>
      canonicalJson(
        keyword === "contains"
          ? Object.fromEntries(["contains", "minContains", "maxContains"].map((key) => [key, at(schema, key)]))
          : keyword === UNREAD
            ? at(schema, UNREAD)
            : schema,
      );
    const own = source.opaque.filter((each) => each.keyword === keyword).map((each) => each.term);
    const alike = (each: Term) =>
      keyword === UNREAD ? describe(each) === describe(term) : haveSameText(each, term, describe);
    if (own.some(alike)) return [];
    const [had, wants] = [own[0], term].map((each) => {
      const value = at(each?.schema, keyword);
      return each && JSON.stringify(keyword === UNREAD ? unreadKeywords(value) : value);
    });
    const name = keyword === UNREAD ? "what cannot be read" : keyword;
    const cause =
      had === wants
        ? { kind: "undecidable" as const, reason: `it changed in a schema that also uses ${name}` }
        : keywordCause(name, had, wants);
    return gapOf(
      cause,
      candidates(source, {}, (value) => refusedBy([term], value)),
    );
  });
}
