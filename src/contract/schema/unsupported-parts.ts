import { formatPath, isObject, type Json, type JsonObject, objectAt, type Path, partsOf } from "../../core/json.js";
import { REDACTED } from "../../core/redactor.js";
import { messageOf } from "../../core/text.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { createLenientAjv, type Dialect, dialectOf } from "../../protocol/json-schema.js";
import { BOOKKEEPING, UNREAD } from "../../protocol/schema-document.js";
import { childrenOf, referenceResolver } from "../../protocol/schema-walk.js";

/** The keywords whose meaning depends on another, and which therefore cannot be read without it. */
const DEPENDENTS = new Map([
  ["properties", ["additionalProperties"]],
  ["patternProperties", ["additionalProperties"]],
  ["prefixItems", ["items"]],
  ["items", ["additionalItems"]],
  ["if", ["then", "else"]],
  ["contains", ["minContains", "maxContains"]],
  ["minContains", ["contains", "maxContains"]],
  ["nullable", ["type"]],
  ["exclusiveMinimum", ["minimum"]],
  ["exclusiveMaximum", ["maximum"]],
]);
const UNEVALUATED = ["unevaluatedProperties", "unevaluatedItems"];
/** The meaning of these keywords depends on the schema around them. */
const CONTEXTUAL = /"(\$ref|\$dynamicRef|\$recursiveRef|if|unevaluated\w+)":/;

/**
 * Copies a schema, moves each keyword that the validator cannot read under `UNREAD`, and gives the reasons. Each moved part has a
 * `context` with everything else that it depends on, so two parts with the same text mean the same.
 */
export function setUnreadAside(original: JsonObject, spend: (steps: number) => void) {
  const root = structuredClone(original);
  const find = referenceResolver(root);
  const targetOf = ({ $ref }: JsonObject) => (typeof $ref === "string" ? find($ref) : undefined);
  const places = new Map<JsonObject, Path>([[root, []]]);
  for (const [schema, path] of places) {
    for (const child of childrenOf(schema, path)) places.set(child.schema, child.path);
    const target = targetOf(schema);
    if (isObject(target) && !places.has(target)) places.set(target, [`${schema.$ref}`]);
  }
  const targets = new Map([...places.keys()].map((schema) => [schema, targetOf(schema)]));
  const reasons: string[] = [];
  let hidesKeys = false;
  const setAside = (schema: JsonObject, keyword: string, why: string, context?: Json) => {
    const moved = [keyword, ...(DEPENDENTS.get(keyword) ?? [])].filter((each) => each in schema);
    const keywords = Object.fromEntries(moved.map((each) => [each, schema[each]]));
    if (keyword !== "$ref" && CONTEXTUAL.test(canonicalJson(keywords))) context = canonicalJson(original);
    else if ("additionalProperties" in keywords) context = partsOf(schema.properties).map(([key]) => key);
    const earlier = schema[UNREAD];
    schema[UNREAD] = [...(Array.isArray(earlier) ? earlier : []), { keywords, context }];
    for (const each of moved) delete schema[each];
    hidesKeys ||= keyword !== "pattern";
    reasons.push(`${formatPath([...(places.get(schema) ?? []), keyword])} (${why})`);
  };

  for (const [schema, path] of places) {
    for (const [key, part] of partsOf(objectAt(schema, "properties")).filter(([, each]) => !isSchema(each))) {
      objectAt(schema, "properties")[key] = { [UNREAD]: [{ keywords: { schema: part } }] };
      reasons.push(`${formatPath([...path, "properties", key])} (it is not a schema)`);
    }
  }
  for (const schema of places.keys())
    if (hasRedactedPattern(schema)) setAside(schema, "pattern", "a secret was taken out of it");
  const faultOf = createFaultFinder(original, spend);
  for (const schema of places.keys())
    for (const [keyword, why] of faultsIn(schema, faultOf)) setAside(schema, keyword, why);
  const looping = loopingIn(targets);
  for (const [schema, target] of targets) {
    if (!("$ref" in schema)) continue;
    const now = targetOf(schema);
    if (looping.has(schema)) setAside(schema, "$ref", "it forms a loop that never reaches a schema");
    else if (now === "remote") setAside(schema, "$ref", "another document is never fetched", root.$id);
    else if (target === undefined) setAside(schema, "$ref", "it points to nothing", root.$id);
    else if (!isSchema(now)) setAside(schema, "$ref", "it points to no valid schema", canonicalJson(original));
  }
  for (const schema of hidesKeys ? places.keys() : [])
    for (const keyword of UNEVALUATED.filter((each) => each in schema))
      setAside(schema, keyword, "it may depend on another such part");
  // Clone it again: walks of `root` are cached, and show the schema before these changes.
  return { schema: structuredClone(root), reasons };
}

/** Such a pattern compiles, but the redaction placeholder would be read as a character class. */
export const hasRedactedPattern = ({ pattern }: JsonObject) =>
  typeof pattern === "string" && pattern.includes(REDACTED);

const isSchema = (value: Json | undefined) => isObject(value) || typeof value === "boolean";

/** The schemas whose chain of references leads back to them. */
function loopingIn(targets: Map<JsonObject, Json | undefined>): Set<Json> {
  const [seen, looping] = [new Set<Json>(), new Set<Json>()];
  for (const start of targets.keys()) {
    const chain: Json[] = [];
    let next: Json | undefined = start;
    for (; isObject(next) && !seen.has(next); next = targets.get(next)) {
      seen.add(next);
      chain.push(next);
    }
    const entry = chain.indexOf(next ?? null);
    for (const schema of entry < 0 ? [] : chain.slice(entry)) looping.add(schema);
  }
  return looping;
}

type FaultFinder = (schema: JsonObject) => string | undefined;

/** Why the validator cannot compile a schema in any dialect that its document may be in. */
function createFaultFinder(root: JsonObject, spend: (steps: number) => void): FaultFinder {
  const dialects: Dialect[] = root.$schema === undefined ? ["2020-12", "draft-07"] : [dialectOf(root) ?? "draft-07"];
  const validators = dialects.map((dialect) => createLenientAjv(dialect));
  return (schema) => {
    spend(20);
    let fault: string | undefined;
    for (const validator of validators) {
      try {
        validator.compile({ ...schema });
        return undefined;
      } catch (error) {
        fault ??= messageOf(error);
      }
    }
    return fault;
  };
}

/** The faults of a schema's own keywords. */
function faultsIn(schema: JsonObject, faultOf: FaultFinder): [string, string][] {
  const own = shallow(schema);
  if (faultOf(own) === undefined) return [];
  // `type` goes first, since other keywords need it to compile.
  const keywords = Object.keys(own).sort((a, b) => Number(b === "type") - Number(a === "type"));
  const sound: JsonObject = {};
  return keywords.flatMap((keyword): [string, string][] => {
    const fault = faultOf({ ...sound, [keyword]: own[keyword] });
    if (fault === undefined) sound[keyword] = own[keyword];
    return fault === undefined ? [] : [[keyword, fault]];
  });
}

/**
 * The schema without its references, and with a placeholder for each subschema. The placeholder is not empty, because the
 * validator skips an empty schema.
 */
function shallow(schema: JsonObject): JsonObject {
  const children = new Set<Json>(childrenOf(schema).map((child) => child.schema));
  const standIn = (value: Json): Json => (children.has(value) ? { type: "null" } : value);
  const cut = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(standIn);
    if (children.has(value) || !isObject(value)) return standIn(value);
    return Object.fromEntries(partsOf(value).map(([key, part]) => [key, standIn(part)]));
  };
  const own = partsOf(schema).filter(([key]) => ![...BOOKKEEPING, "$ref", "$async"].includes(`${key}`));
  return Object.fromEntries(own.map(([key, value]) => [key, cut(value)]));
}
