import * as z from "zod";
import { isObject, type Json, type JsonObject, objectAt, partsOf } from "../../core/json.js";
import { subschemasOf } from "../../protocol/schema-walk.js";

export const refer = (definition: string): JsonObject => ({ $ref: `#/definitions/${definition}` });

/** Draft-07 ignores whatever stands beside a `$ref`. */
export const described = (description: string, schema: JsonObject): JsonObject =>
  schema.$ref ? { description, allOf: [schema] } : { description, ...schema };

export const orVariable = (schema: JsonObject): JsonObject => ({ anyOf: [schema, refer("variable")] });

export const closed = (properties: JsonObject, required: Json[] = []): JsonObject => ({
  type: "object",
  properties,
  required: required.length > 0 ? required : undefined,
  additionalProperties: false,
});

/** What a zod schema accepts, with a reference wherever it names a definition. */
export function convert(schema: z.ZodType): JsonObject {
  const options = { target: "draft-7", io: "input", unrepresentable: "any" } as const;
  const { $schema, ...whole } = z.toJSONSchema(schema, options) as JsonObject;
  for (const { schema: part } of subschemasOf(whole)) {
    const { definition } = part;
    delete part.definition;
    if (definition) part.allOf = [refer(`${definition}`)];
    // An editor would offer a key that is there only to be refused in better words.
    for (const [key, property] of partsOf(part.properties))
      if (objectAt(property).definition === "refused") delete objectAt(part.properties)[key];
  }
  return whole;
}

/** The same, but any part may be a variable, whose value is checked once it has one. */
export function withVariableParts({ description, ...schema }: JsonObject): JsonObject {
  const { properties, items, anyOf } = schema;
  const inner = (part: Json) => withVariableParts(objectAt(part));
  const loose = {
    ...schema,
    properties: properties && Object.fromEntries(partsOf(properties).map(([key, part]) => [key, inner(part)])),
    items: isObject(items) ? inner(items) : items,
    anyOf: Array.isArray(anyOf) ? anyOf.map(inner) : anyOf,
  };
  const takesText = (schema.type ?? "string") === "string" && !schema.enum;
  return { description, ...(takesText ? loose : orVariable(loose)) };
}

export type Case = [condition: JsonObject, schema: JsonObject];

/** With `anyOf`, an editor would have to guess which case was meant, and would report the faults of another. */
export function firstOf(cases: Case[], otherwise: JsonObject): JsonObject {
  // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema
  return cases.reduceRight((rest, [condition, schema]) => ({ if: condition, then: schema, else: rest }), otherwise);
}
