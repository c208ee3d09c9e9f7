import { type Json, type JsonObject, listAt, partsOf, textAt } from "../core/json.js";
import { assertionsOf, ownShapes } from "./own-shapes.js";
import { documentCache, keyOfTerms, type Term, UNREAD, UndecidableSchema } from "./schema-document.js";
import { ANYTHING, narrow, type Shape } from "./schema-shape.js";

const MAX_ALTERNATIVES = 1000;
const TOO_MANY = `it has more than ${MAX_ALTERNATIVES} alternatives`;

const UNFOLDING = Symbol();
const unfolded = documentCache<string, Shape[] | UndecidableSchema | typeof UNFOLDING>();

/** The alternatives that some schemas allow together, whatever their dialect, references and combinators. */
export function shapesOf(terms: Term[]): Shape[] {
  const [first, ...others] = terms.length < 2 ? terms : [...new Set(terms)].sort((a, b) => a.id - b.id);
  if (!first) return ANYTHING;
  const known = unfolded(first.document);
  const key = keyOfTerms(terms);
  if (!known.has(key)) {
    known.set(key, UNFOLDING);
    try {
      known.set(key, others.length > 0 ? intersect(shapesOf([first]), shapesOf(others), first) : unfold(first));
    } catch (error) {
      known.delete(key);
      if (!(error instanceof UndecidableSchema)) throw error;
      known.set(key, error);
    }
  }
  const shapes = known.get(key);
  if (shapes === UNFOLDING) throw new UndecidableSchema("its $refs form a loop that never reaches a schema");
  if (shapes instanceof UndecidableSchema) throw shapes;
  return shapes as Shape[];
}

function intersect(some: Shape[], others: Shape[], { document }: Term): Shape[] {
  const shapes: Shape[] = [];
  for (const shape of some) {
    document.spend(others.length);
    for (const other of others) {
      const joint = shape.type === other.type && narrow(shape, other);
      if (joint) shapes.push(joint);
    }
    if (shapes.length > MAX_ALTERNATIVES) throw new UndecidableSchema(TOO_MANY);
  }
  return shapes;
}

const narrowAll = (shapes: Shape[], more: Partial<Shape>) => shapes.flatMap((shape) => narrow(shape, more) ?? []);

function unfold(term: Term): Shape[] {
  if (typeof term.schema === "boolean") return term.schema ? ANYTHING : [];
  const schema = assertionsOf(term);
  term.document.spend();
  const shapes = choicesOf(schema, term).reduce((all, choice) => intersect(all, choice, term), ownShapes(term, schema));
  return schema.unevaluatedProperties === undefined ? shapes : closeObjects(shapes, schema.unevaluatedProperties, term);
}

/** For each keyword that applies other schemas to the same value, the alternatives that it allows. */
function choicesOf(schema: JsonObject, term: Term): Shape[][] {
  const { document } = term;
  const of = (part: Json | undefined = true) => shapesOf([document.term(part)]);
  const choices = listAt(schema.allOf).map(of);
  for (const keyword of ["$ref", "$dynamicRef", "$recursiveRef", UNREAD].filter((name) => name in schema)) {
    const target = keyword === "$ref" && document.resolve(textAt(schema, keyword));
    choices.push(target ? shapesOf([target]) : narrowAll(ANYTHING, { opaque: [{ keyword, term }] }));
  }
  if (schema.anyOf) choices.push(listAt(schema.anyOf).flatMap(of));
  if (schema.oneOf) {
    const branches = listAt(schema.oneOf).map((branch) => document.term(branch));
    // Each branch excludes all the others, which is quadratic, so check the limit before building them.
    if (branches.length > MAX_ALTERNATIVES) throw new UndecidableSchema(TOO_MANY);
    document.spend(branches.length ** 2 / 100);
    choices.push(
      branches.flatMap((one, index) => narrowAll(shapesOf([one]), { excluded: branches.toSpliced(index, 1) })),
    );
  }
  if (schema.not !== undefined) choices.push(narrowAll(ANYTHING, { excluded: [document.term(schema.not)] }));
  if (schema.if !== undefined && (schema.then ?? schema.else) !== undefined) {
    const otherwise = narrowAll(of(schema.else), { excluded: [document.term(schema.if)] });
    choices.push([...intersect(of(schema.if), of(schema.then), term), ...otherwise]);
  }
  for (const [key, demand] of [schema.dependencies, schema.dependentRequired, schema.dependentSchemas].flatMap(
    partsOf,
  )) {
    const lacking = { keys: [{ named: new Map([[`${key}`, document.term(false)]]), matched: [] }] };
    const having = of(Array.isArray(demand) ? { required: demand } : demand).filter(({ type }) => type === "object");
    choices.push([
      ...ANYTHING.flatMap((any) => (any.type === "object" ? narrowAll([any], lacking) : any)),
      ...narrowAll(having, { required: [`${key}`] }),
    ]);
  }
  return choices;
}

/** With one alternative, `unevaluatedProperties` is `additionalProperties` across all of its schemas. */
function closeObjects(shapes: Shape[], unevaluated: Json, term: Term): Shape[] {
  const [anything, rest] = [term.document.term(true), term.document.term(unevaluated)];
  const alone = shapes.filter(({ type }) => type === "object").length === 1;
  return shapes.flatMap((shape) => {
    if (shape.type !== "object" || shape.keys.some((rules) => rules.rest)) return shape;
    const conditional =
      shape.opaque.length > 0 || shape.origins.some(({ schema }) => partsOf(schema).some(([key]) => key === "if"));
    if (!alone || conditional) return narrowAll([shape], { opaque: [{ keyword: "unevaluatedProperties", term }] });
    const named = new Map(shape.keys.flatMap((rules) => [...rules.named.keys()].map((key) => [key, anything])));
    const matched = shape.keys.flatMap((rules) =>
      rules.matched.map(([pattern]): [RegExp, Term] => [pattern, anything]),
    );
    return narrowAll([shape], { keys: [{ named, matched, rest }] });
  });
}
