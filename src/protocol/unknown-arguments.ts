import {
  at,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  type Path,
  partsOf,
  textAt,
} from "../core/json.js";
import { withinTimeLimit } from "../core/time-limit.js";
import { compilePattern } from "./patterns.js";
import { childrenOf, referenceResolver } from "./schema-walk.js";

/** A key of a tool's arguments that its schema does not name, and the keys that it does name there. */
export interface UnknownArgument {
  path: Path;
  known: string[];
}

/** Stands for a schema that says nothing about keys, or that we cannot read. */
const ANYTHING: JsonObject = { additionalProperties: true };
const MAX_REPORTED = 10;

/** Finds the keys, at any depth, that a schema's `properties` lack, unless the schema explicitly allows other keys. */
export function unknownArguments(inputSchema: Json | undefined, args: Json | undefined): UnknownArgument[] {
  if (!isObject(inputSchema) || hasOnlyListedScalars(args, objectAt(inputSchema, "properties"))) return [];
  const found: UnknownArgument[] = [];
  const visit = (schemas: Json[], value: Json | undefined, path: Path): void => {
    if (typeof value !== "object" || value === null || schemas.length === 0) return;
    const applying = chosenBranches(
      schemas.flatMap((schema) => inPlaceSchemas(schema, inputSchema)),
      value,
    );
    for (const [key, part] of partsOf(value)) {
      if (found.length >= MAX_REPORTED) return;
      const own = applying.flatMap((schema) => schemasOfPart(schema, key));
      const known = typeof key === "string" && own.length === 0 ? namedKeys(applying) : undefined;
      if (known && !known.includes(`${key}`)) found.push({ path: [...path, key], known });
      else visit(own, part, [...path, key]);
    }
  };
  visit([inputSchema], args, []);
  return found;
}

/** All the schemas that may apply to the argument at a path, whatever the references and combinators on the way. */
export function schemasAt(inputSchema: Json | undefined, path: Path): JsonObject[] {
  if (!isObject(inputSchema)) return [];
  const below = (schemas: JsonObject[], key: string | number) =>
    schemas.flatMap((schema) => schemasOfPart(schema, key)).flatMap((part) => inPlaceSchemas(part, inputSchema));
  return path.reduce(below, inPlaceSchemas(inputSchema, inputSchema));
}

/** A schema that names a prompt's arguments. */
export function schemaOfPrompt(prompt: JsonObject): Json {
  return { properties: Object.fromEntries(listAt(prompt, "arguments").map((each) => [textAt(each, "name"), true])) };
}

/** Most calls are of this kind, and need no walk through the schema. */
function hasOnlyListedScalars(args: Json | undefined, properties: JsonObject): boolean {
  return (
    isObject(args) && Object.keys(args).every((key) => typeof args[key] !== "object" && Object.hasOwn(properties, key))
  );
}

/** If a value's tag, such as `type: "card"`, selects a branch of a union, drops the branches that have another tag. */
function chosenBranches(schemas: JsonObject[], value: Json): JsonObject[] {
  if (schemas.length < 2) return schemas;
  return partsOf(value).reduce((left, [key, part]) => {
    const tagOf = (schema: JsonObject) => {
      const [only, second] = listAt(schema, "properties", key, "enum");
      return at(schema, "properties", key, "const") ?? (second === undefined ? only : undefined);
    };
    // An `if` may have such a tag too. Dropping it loses no keys, since the schemas of `then` and `else` have no tag.
    return left.some((schema) => tagOf(schema) === part)
      ? left.filter((schema) => (tagOf(schema) ?? part) === part)
      : left;
  }, schemas);
}

const inPlaceCache = new WeakMap<JsonObject, JsonObject[]>();

/** A schema and all schemas that constrain the same value: its references, and the branches of its combinators. */
function inPlaceSchemas(start: Json, root: JsonObject): JsonObject[] {
  if (!isObject(start)) return start === true ? [ANYTHING] : [];
  const cached = inPlaceCache.get(start);
  if (cached) return cached;
  const all = new Set([start]);
  for (const schema of all) {
    const reference = schema.$ref ?? schema.$dynamicRef;
    const target = typeof reference === "string" ? referenceResolver(root)(reference) : undefined;
    if (reference !== undefined) all.add(isObject(target) ? target : ANYTHING);
    for (const child of childrenOf(schema)) if (child.inPlace && child.path[0] !== "not") all.add(child.schema);
    const branches = [...listAt(schema, "anyOf"), ...listAt(schema, "oneOf")];
    if (schema.properties === undefined && branches.some(takesAnyObject)) all.add(ANYTHING);
  }
  inPlaceCache.set(start, [...all]);
  return [...all];
}

function takesAnyObject(schema: Json): boolean {
  if (!isObject(schema)) return schema === true;
  const keywords = Object.keys(schema).filter((keyword) => !["type", "title", "description"].includes(keyword));
  return keywords.length === 0 && [schema.type ?? "object"].flat().includes("object");
}

/** The subschemas for one key or item. Empty if the schema does not provide for that key. */
function schemasOfPart(schema: JsonObject, key: string | number): Json[] {
  if (typeof key === "number") {
    const tuple = listAt(schema.prefixItems ?? schema.items);
    return [tuple[key] ?? (Array.isArray(schema.items) ? schema.additionalItems : schema.items) ?? true];
  }
  const properties = objectAt(schema, "properties");
  if (Object.hasOwn(properties, key)) return [properties[key] ?? true];
  const patterned = partsOf(schema.patternProperties).flatMap(([source, part]) =>
    withinTimeLimit(() => compilePattern(`${source}`)?.test(key) ?? true) ? [part] : [],
  );
  const others = schema.additionalProperties ?? schema.unevaluatedProperties ?? schema.propertyNames !== undefined;
  return patterned.length > 0 || others === false ? patterned : [others];
}

/** The keys that the schemas name. Returns `undefined` if no schema lists its keys, since then no key can be a typo. */
function namedKeys(schemas: JsonObject[]): string[] | undefined {
  if (schemas.every((schema) => schema.properties === undefined && schema.additionalProperties !== false))
    return undefined;
  return schemas.flatMap((schema) => [
    ...Object.keys(objectAt(schema, "properties")),
    ...listAt(schema, "required").map(String),
  ]);
}
