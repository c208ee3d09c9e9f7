import type { Ajv, AnySchema, Options } from "ajv";
import { isObject, type Json, type JsonObject, partsOf, textAt } from "../core/json.js";
import { messageOf, show } from "../core/text.js";
import { createLenientAjv, type Dialect, dialectOf, unknownDialect } from "./json-schema.js";
import { type Check, createInterpreter } from "./schema-interpreter.js";
import { referenceResolver, subschemasOf } from "./schema-walk.js";

/** A schema, and the document that its references resolve in. A list of terms means that all of them apply. */
export interface Term {
  id: number;
  schema: JsonObject | boolean;
  document: SchemaDocument;
}

/** A schema cannot be analysed. The message is the reason. */
export class UndecidableSchema extends Error {}

/** Keywords that name a schema or hold others, and do not constrain a value. */
export const BOOKKEEPING = ["$schema", "$id", "$anchor", "$dynamicAnchor", "$comment", "$defs", "definitions"];

/** Holds the keywords of a schema that the validator cannot read. Whether a value meets them is not known. */
export const UNREAD = "$unread";

const ADDRESS = "document";

/** Compiling is most of the work, and the versions and tools of a server repeat the same parts. */
const sharedChecks = new Map<string, Check>();
const MAX_SHARED = 1000;
const NEEDS_DOCUMENT = /"\$(ref|dynamicRef|recursiveRef|unread)"/;

let lastId = 0;

/** A whole JSON Schema. Values can be validated against any part of it. */
export class SchemaDocument {
  readonly root: Term;
  readonly dialect: Dialect;
  /** See `documentCache`. */
  readonly caches = new Map<symbol, Map<unknown, unknown>>();
  private readonly schema: JsonObject;
  /** Set if the whole document can be interpreted. Ajv then compiles it only when another schema needs that. */
  private readonly interpret?: ReturnType<typeof createInterpreter>;
  private ajv?: Ajv;
  private readonly find: ReturnType<typeof referenceResolver>;
  private readonly embedsOthers: boolean;
  private readonly terms = new Map<Json, Term>();
  private readonly checks = new Map<Json, Check>();
  private readonly pointers = new Map<Json, string>();

  /** `spend` is called for all work on the schema, and may throw to stop that work. */
  constructor(
    whole: Json,
    readonly spend: (steps?: number) => void = () => {},
    options?: Options,
  ) {
    if (!isObject(whole) && typeof whole !== "boolean")
      throw new UndecidableSchema(`${show(whole)} is not a JSON Schema`);
    const schema = isObject(whole) ? whole : { allOf: [whole] };
    this.schema = schema;
    this.dialect = namedDialect(schema);
    const interpret = options ? undefined : createInterpreter(schema, this.dialect);
    if (interpret?.(schema)) this.interpret = interpret;
    else [this.ajv, this.dialect] = compile(schema, options);
    this.find = referenceResolver(schema);
    this.embedsOthers = subschemasOf(schema).some(
      (each) => each.path.length > 0 && /^[^#]/.test(`${each.schema.$id ?? ""}`),
    );
    this.root = this.term(schema);
  }

  /** The term for a part of the document, or for a schema without references. A bare `$ref` returns its target's term. */
  term(schema: Json): Term {
    const known = this.terms.get(schema);
    if (known) return known;
    const own = { id: ++lastId, schema: isObject(schema) ? schema : schema !== false, document: this };
    this.terms.set(schema, own);
    const onlyRefers = partsOf(schema).every(([key]) => key === "$ref" || BOOKKEEPING.includes(`${key}`));
    const term = (onlyRefers && this.resolve(textAt(schema, "$ref"))) || own;
    this.terms.set(schema, term);
    return term;
  }

  /** The target of a `$ref`. Returns `undefined` if the target depends on which embedded document holds the reference. */
  resolve(reference: string | undefined): Term | undefined {
    if (reference === undefined || (this.embedsOthers && reference.startsWith("#"))) return undefined;
    const target = this.find(reference);
    return isObject(target) || typeof target === "boolean" ? this.term(target) : undefined;
  }

  accepts(schema: Term["schema"], value: Json): boolean {
    if (typeof schema === "boolean") return schema;
    let check = this.checks.get(schema);
    this.spend(check ? 1 : 20);
    check ??= this.interpret?.(schema) ?? this.compiledCheck(schema);
    this.checks.set(schema, check);
    return check(value) === true;
  }

  /** Separate from `accepts`: if a document has unreadable parts, a value may be neither accepted nor refused. */
  refuses(schema: Term["schema"], value: Json): boolean {
    return !this.accepts(schema, value);
  }

  private compiledCheck(schema: JsonObject): Check {
    this.ajv ??= compile(this.schema)[0];
    if (this.pointers.size === 0) this.point(this.schema, "#");
    const text = this.dialect + JSON.stringify(schema);
    const pointer = this.pointers.get(schema);
    const check: Check | undefined =
      sharedChecks.get(text) ??
      (pointer === undefined
        ? this.ajv.compile(schema)
        : (this.ajv.getSchema<Json>(ADDRESS + pointer) as Check | undefined));
    if (!check) throw new UndecidableSchema(`the validator cannot find ${pointer}`);
    if (sharedChecks.size >= MAX_SHARED) sharedChecks.clear();
    if (!NEEDS_DOCUMENT.test(text)) sharedChecks.set(text, check);
    return check;
  }

  private point(value: Json, pointer: string): void {
    if (typeof value !== "object" || value === null) return;
    this.pointers.set(value, pointer === "#" ? "" : pointer);
    for (const [key, part] of partsOf(value)) {
      const step = Buffer.from(`${key}`).toString().replaceAll("~", "~0").replaceAll("/", "~1");
      this.point(part, `${pointer}/${encodeURIComponent(step)}`);
    }
  }
}

function namedDialect(schema: JsonObject): Dialect {
  // Draft-04 is read as draft-07. The keywords that differ fail to compile, and the rest mean the same.
  const named = `${schema.$schema}`.includes("/draft-04/") ? "draft-07" : dialectOf(schema);
  if (!named) throw new UndecidableSchema(unknownDialect(schema));
  return named;
}

function compile(schema: JsonObject, options?: Options): [Ajv, Dialect] {
  const named = namedDialect(schema);
  let first: unknown;
  // Revisions before 2025-11-25 name no default dialect, and their servers write draft-07 tuples.
  for (const dialect of schema.$schema === undefined ? ([named, "draft-07"] as const) : [named]) {
    try {
      const ajv = createLenientAjv(dialect, options);
      ajv.addSchema({ ...schema, $async: undefined } as AnySchema, ADDRESS).getSchema(ADDRESS);
      return [ajv, dialect];
    } catch (error) {
      first ??= error;
    }
  }
  throw first instanceof RangeError
    ? first
    : new UndecidableSchema(`the validator cannot read it: ${messageOf(first).replace(` from id ${ADDRESS}`, "")}`);
}

/**
 * Returns a lookup for one cache in each document. A `WeakMap` would also work, but its values lead back to their keys, which
 * keeps every document alive until a full garbage collection.
 */
export function documentCache<Key, Value>(): (document: SchemaDocument) => Map<Key, Value> {
  const name = Symbol();
  return ({ caches }) => (caches.get(name) ?? caches.set(name, new Map()).get(name)) as Map<Key, Value>;
}

export function acceptedBy(terms: Term[], value: Json): boolean {
  return terms.every(({ schema, document }) => document.accepts(schema, value));
}

export function refusedBy(terms: Term[], value: Json): boolean {
  return terms.some(({ schema, document }) => document.refuses(schema, value));
}

/** A cache key. Lists of the same terms have the same key, in any order. */
export function keyOfTerms(terms: Term[]): string {
  if (terms.length < 2) return `${terms[0]?.id ?? ""}`;
  return `${[...new Set(terms.map(({ id }) => id))].sort()}`;
}
