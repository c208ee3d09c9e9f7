import { isObject, type Json, type JsonObject, listAt, objectAt, partsOf } from "../../core/json.js";
import { subschemasOf } from "../../protocol/schema-walk.js";
import type { Model } from "../models.js";

/** A schema to which a provider holds the model's answer. */
export interface OutputFormat {
  schema: JsonObject;
  /** Every property is required, as OpenAI's strict mode demands. */
  strict: boolean;
}

/** With more optional properties than this, Anthropic may fail to compile a schema. */
const MAX_OPTIONAL = 10;

/** Keywords that can allow properties or items which `properties` and `items` do not name. */
const OPEN_ENDED = [
  "$ref",
  "allOf",
  "oneOf",
  "if",
  "patternProperties",
  "prefixItems",
  "minProperties",
  "dependentRequired",
];

/**
 * The part of a schema that every provider's structured output takes: its types, properties, items and choices. Returns
 * `undefined` if that part would keep the model from giving an answer that the schema asks for.
 */
export function outputFormatOf(output: JsonObject, { structuredOutput = true }: Model): OutputFormat | undefined {
  const schema = structuredOutput && output.type === "object" ? shapeOf(output) : undefined;
  if (!schema) return undefined;
  const optional = subschemasOf(schema).flatMap(({ schema: part }) =>
    partsOf(part.properties).filter(([name]) => !listAt(part.required).includes(name)),
  );
  return optional.length > MAX_OPTIONAL ? undefined : { schema, strict: optional.length === 0 };
}

function shapeOf(schema: Json | undefined): JsonObject | undefined {
  if (!isObject(schema) || OPEN_ENDED.some((keyword) => keyword in schema)) return undefined;
  const { type, description, anyOf } = schema;
  if (anyOf !== undefined) {
    const branches = listAt(anyOf).map(shapeOf);
    return type === undefined && branches.every(isObject) ? { description, anyOf: branches } : undefined;
  }
  const [kind, ...others] = [type].flat().filter((each) => each !== "null");
  if (type === undefined || others.length > 0) return undefined;
  if (kind === "object") {
    const members = membersOf(schema);
    return members && { type, description, ...members };
  }
  if (kind !== "array") return { type, description, enum: schema.enum };
  const items = shapeOf(schema.items);
  return items && { type, description, items };
}

/** Providers take only closed objects, so the schema must name every property that an answer needs. */
function membersOf(schema: JsonObject): JsonObject | undefined {
  const named = objectAt(schema.properties);
  const required = listAt(schema.required);
  const shapes = partsOf(named).map(([name, part]) => [name, shapeOf(part)] as const);
  const isComplete = shapes.length > 0 && required.every((name) => Object.hasOwn(named, `${name}`));
  if (schema.additionalProperties || !isComplete || shapes.some(([, shape]) => !shape)) return undefined;
  return { properties: Object.fromEntries(shapes), required, additionalProperties: false };
}
