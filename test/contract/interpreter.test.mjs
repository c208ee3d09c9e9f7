import fc from "fast-check";
import { expect, test } from "vitest";
import { createLenientAjv } from "../../src/protocol/json-schema.js";
import { createInterpreter } from "../../src/protocol/schema-interpreter.js";
import { randomPairs, randomValue } from "./random-schemas.mjs";

const interpreted = (schema, dialect = "2020-12") => createInterpreter(schema, dialect)(schema);
const disagreements = (schema, dialect, values) => {
  const [own, compiled] = [interpreted(schema, dialect), createLenientAjv(dialect).compile(schema)];
  return values.filter((value) => own(value) !== compiled(value));
};

test("the interpreter agrees with Ajv on random schemas", () => {
  const seen = { true: 0, false: 0 };
  const property = fc.property(randomPairs, fc.constantFrom("2020-12", "draft-07"), (pair, dialect) => {
    const { before, after, random } = pair;
    const check = interpreted(after, dialect);
    fc.pre(check !== undefined);
    const values = Array.from({ length: 40 }, () => randomValue(random.pick([before, after]), random, () => true));
    expect(disagreements(after, dialect, values)).toEqual([]);
    for (const value of values) seen[check(value)]++;
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: 150 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(1000);
});

const VALUES = [null, true, 0, 1, 1.5, "", "a@b.co", [], [1, 1], ["a"], {}, { a: 1 }, { b: null }, { constructor: 1 }];

test.for([
  { exclusiveMinimum: 0, exclusiveMaximum: 1.5 },
  { required: ["constructor"] },
  { properties: { constructor: false, a: true }, additionalProperties: { type: "number" } },
  { additionalProperties: false },
  { type: "string", nullable: true, format: "email" },
  { items: { type: "number" }, uniqueItems: true },
  { $ref: "#/definitions/a", minimum: 1, definitions: { a: { type: "integer" } } },
  { oneOf: [{ type: "number" }, { type: "integer" }, false] },
])("the interpreter agrees with Ajv on %j", (schema) => {
  for (const dialect of ["draft-07", "2019-09", "2020-12"]) expect(disagreements(schema, dialect, VALUES)).toEqual([]);
});

test.for([
  { not: {} },
  { items: [{}] },
  { exclusiveMinimum: true },
  { required: true },
  { type: "text" },
  { pattern: "(" },
  { anyOf: [] },
  { $ref: "#/$defs/missing" },
  { $ref: "#/$defs/a", $defs: { a: { items: { $ref: "#/$defs/a" } } } },
  { $defs: { a: { $id: "a" } } },
])("%j is left to Ajv", (schema) => {
  expect(interpreted(schema)).toBeUndefined();
});
