import { describe, expect, test } from "vitest";
import { BUDGET, compareSchemas } from "../../src/contract/schema/compare-schemas.js";
import { compileSchema } from "../../src/protocol/json-schema.js";
import { SchemaDocument } from "../../src/protocol/schema-document.js";
import { listWith } from "../../src/protocol/schema-examples.js";
import { shapesOf } from "../../src/protocol/shapes-of.js";
import { CHANGES } from "./schema-changes.mjs";
import { changesOf, expectWitnessesToHold, gravest } from "./witnesses.mjs";

describe.for(["input", "output"])("an %s", (role) => {
  test.for(CHANGES.map((row) => [row.name, row[role], row]))("%s: %s", ([, verdict, { before, after }]) => {
    const changes = changesOf(before, after, role);
    expect(gravest(changes), JSON.stringify(changes)).toBe(verdict);
    expectWitnessesToHold(changes, before, after, role);
  });
});

const told = (name, role = "input") => {
  const { before, after } = CHANGES.find((row) => row.name === name);
  return changesOf(before, after, role).map(({ message, witness }) =>
    witness === undefined ? message : [message, witness],
  );
};

test("each change is told once, at its place, with a small witness", () => {
  expect(told("a lower maximum")).toEqual([["input.a: maximum was 100, and is now 50", { a: 51 }]]);
  expect(told("a swapped enum value")).toEqual([
    ['input.a: "b" is no longer allowed', { a: "b" }],
    'input.a: "c" is now allowed',
  ]);
  expect(told("retyped items")).toEqual([["input.a[]: type was string, and is now number", { a: ["a"] }]]);
  expect(told("a tagged branch lost")).toEqual([
    ['input.a: an object whose kind is "y" is no longer allowed', { a: { kind: "y" } }],
  ]);
  expect(told("a change inside a recursive $ref")).toEqual([
    ["input.a.value: type was number, and is now integer", { a: { value: 0.5 } }],
  ]);
  expect(told("a free-form map becomes a model")).toEqual([
    ["input.a.b: type was any, and is now integer", { a: { b: "a" } }],
  ]);
  expect(told("a new required property")).toEqual([["input.a is new, and required", {}]]);
  expect(told("an object is closed")).toEqual([["input: other keys are no longer allowed", { extra: "a" }]]);
  expect(told("a property is no longer required", "output")).toEqual([["output.a is no longer required", {}]]);
  expect(told("two patterns that may mean the same")).toEqual([expect.stringMatching(/^input.a: pattern was/)]);
});

test("a variant is told by its tag, and nothing else is", () => {
  expect(told("a variant whose tag has a default is added")).toEqual([
    'input.a: an object whose kind is "z" is now allowed',
  ]);
  expect(told("a variant whose tag has a default is lost", "output")).toEqual([
    'output.a: an object whose kind is "z" is no longer possible',
  ]);
});

test("a doubt names the unknown format that it comes of", () => {
  expect(told("a known format for an unknown one", "output")).toEqual([
    'output.a: format was "uuid", and is now "uuid4"; the format "uuid4" is unknown',
  ]);
});

test.for([
  ["patterns", (text) => ({ type: "string", pattern: text })],
  ["values", (text) => ({ const: text })],
  ["parts that only the validator reads", (text) => ({ type: "array", contains: { const: text } })],
  ["words", (text) => ({ description: text })],
])("long %s are shown where they differ", ([, schemaOf]) => {
  const [before, after] = ["old", "new"].map((word) => ({
    properties: { a: schemaOf(`${"x".repeat(500)}${word}${"y".repeat(500)}`) },
  }));
  const text = compareSchemas(before, after, "input")
    .map(({ message, verdict, evidence }) => (verdict === "behavioral" ? message + evidence : message))
    .join("\n");
  expect(text).toMatch(/…x+oldy+….*…x+newy+…/s);
});

describe.for([
  ["an inline flag", { type: "string", pattern: "(?i)^[a-z]+$" }],
  ["a Python group", { type: "string", pattern: "^(?P<a>[a-z]+)$" }],
  [
    "a pattern of keys",
    { type: "object", patternProperties: { "(?i)a": { type: "null" } }, additionalProperties: false },
  ],
  ["a remote $ref", { $ref: "https://example.com/a.json" }],
  ["a dangling $ref", { $ref: "#/$defs/lost" }],
  ["a $ref to itself", { $ref: "#/properties/part" }],
  ["an unknown type", { type: "text" }],
  ["a required that is no list", { type: "string", required: true }],
  ["no schema", null],
])("beside %s", ([, part]) => {
  const holding = (n, required = ["n"], own = part) => ({ type: "object", properties: { part: own, n }, required });
  const [integer, number, string] = ["integer", "number", "string"].map((type) => ({ type }));

  test.for(["input", "output"])("an %s breaks, with a witness that does not touch it", (role) => {
    expect(
      compareSchemas(holding(integer), holding(string), role).map(({ verdict, witness }) => [verdict, witness]),
    ).toEqual([["breaking", { n: role === "input" ? 0 : "a" }]]);
  });

  test("a safe change is proved", () => {
    expect(gravest(compareSchemas(holding(integer), holding(number), "input"))).toBe("additive");
  });

  test("a break is not proved if each witness needs it", () => {
    expect(compareSchemas(holding(integer, ["part"]), holding(string, ["part"]), "input")).toMatchObject([
      {
        verdict: "unproved",
        message: expect.stringMatching(/^input\.n: type.*cannot read properties\.part/),
      },
    ]);
  });

  test("it is neither safe nor breaking where it is new", () => {
    const before = holding(integer, [], { type: part?.type === "object" ? "object" : "string" });
    const changes = compareSchemas(before, holding(integer, []), "input");
    expect(gravest(changes)).toBe("unproved");
    expect(changes[0].message).toMatch(/^input\.part/);
  });
});

test.for([
  ["not", (part) => ({ type: "string", not: part })],
  ["oneOf", (part) => ({ oneOf: [{ type: "string" }, part] })],
  ["a list of values", (part) => ({ ...part, enum: ["a"] })],
])("a pattern that cannot be read decides nothing under %s", ([, wrap]) => {
  const [one, other] = ["(?i)a", "(?i)b"].map((pattern) => ({ properties: { a: wrap({ type: "string", pattern }) } }));
  for (const role of ["input", "output"]) expect(gravest(compareSchemas(one, other, role))).toBe("unproved");
});

test("a pattern that cannot be read leaves a tuple in its dialect", () => {
  const tuple = (type) => ({ type: "array", prefixItems: [{ type }, { type: "string", pattern: "(?i)a" }] });
  const [before, after] = ["integer", "string"].map((type) => ({ properties: { a: tuple(type) } }));
  expect(compareSchemas(before, after, "input")).toMatchObject([{ verdict: "breaking", witness: { a: [0] } }]);
});

test("a witness takes the branch that can be read", () => {
  const part = { anyOf: [{ type: "string", pattern: "(?i)a" }, { type: "null" }] };
  const [before, after] = ["integer", "string"].map((type) => ({
    properties: { part, n: { type } },
    required: ["part"],
  }));
  expect(compareSchemas(before, after, "input")[0].witness).toEqual({ part: null, n: 0 });
});

test("a change behind a part that cannot be read is not taken for none", () => {
  const [before, after] = ["integer", "string"].map((type) => ({
    patternProperties: { "(?i)a": { $ref: "#/$defs/value" } },
    $defs: { value: { type } },
  }));
  expect(gravest(compareSchemas(before, after, "input"))).toBe("unproved");
});

test("a doubt is not taken for a break because another change refuses its example", () => {
  const schema = (pattern, required) => ({ type: "object", properties: { a: { type: "string", pattern } }, required });
  expect(compareSchemas(schema("^[0-9]$", []), schema("^\\d$", ["b"]), "input").map(({ verdict }) => verdict)).toEqual([
    "breaking",
    "unproved",
  ]);
});

describe("what cannot be decided ends as could not prove", () => {
  const field = (schema, more) => ({ type: "object", properties: { a: schema }, ...more });
  const choices = (size) => ({
    type: "object",
    allOf: Array.from({ length: 30 }, (_, n) => ({
      anyOf: [{ required: [`a${n}`] }, { required: [`b${n}`], maxProperties: size }],
    })),
  });
  const runaway = (pattern) => field({ type: "string", minLength: 60, pattern });
  const wide = (maximum) => ({
    properties: Object.fromEntries(Array.from({ length: 50 }, (_, n) => [n, { maximum }])),
  });
  test.for([
    [
      "a loop of references",
      field({ $ref: "#/$defs/a" }, { $defs: { a: { $ref: "#/$defs/b" }, b: { $ref: "#/$defs/a" } } }),
      field({ type: "null" }),
      /loop/,
    ],
    [
      "a schema that is its own branch",
      field({ anyOf: [{ $ref: "#/properties/a" }] }),
      field({ type: "null" }),
      /loop/,
    ],
    ["a billion alternatives", field(choices(70)), field(choices(80)), /more than 1000 alternatives/],
    ["too many steps", wide(1), wide(2), /more than 100 steps/, { steps: 100 }],
    ["a pattern that never ends", runaway("^(a+)+!$"), runaway("^b"), /more than 0.3 s/, { seconds: 0.3 }],
    [
      "a witness too large to show",
      field({ type: "string" }),
      field({ type: "string", maxLength: 1e9 }),
      /maxLength is now/,
    ],
  ])("%s", ([, before, after, reason, budget]) => {
    const changes = compareSchemas(before, after, "input", { ...BUDGET, ...budget });
    expect(gravest(changes)).toBe("unproved");
    expect(changes[0].message).toMatch(reason);
  });
});

test("a change among definitions that all use each other is told by its shortest path", () => {
  const web = (type) => {
    const links = Object.fromEntries(["p", "q", "r"].map((name) => [name, { $ref: `#/$defs/${name}` }]));
    const node = (more) => ({ type: "object", properties: { ...links, ...more } });
    return { ...node(), $defs: { p: node(), q: node(), r: node({ value: { type } }) } };
  };
  expect(compareSchemas(web("string"), web("number"), "input")[0].witness).toEqual({ r: { value: "a" } });
});

test("definitions that each use the next twice are compared once, not once a path", () => {
  const chain = (type) => {
    const link = (n) => ({ type: "object", properties: { l: { $ref: `#/$defs/${n}` }, r: { $ref: `#/$defs/${n}` } } });
    return { ...link(0), $defs: { ...Array.from({ length: 40 }, (_, n) => link(n + 1)), 40: { type } } };
  };
  expect(gravest(compareSchemas(chain("string"), chain("number"), "input"))).toBe("breaking");
});

test("a part that is spelt the same means what its own document and dialect say", () => {
  const accepts = (schema, value) => {
    const document = new SchemaDocument(schema);
    return document.accepts(schema.properties.a, value);
  };
  const referring = (type) => ({ properties: { a: { items: { $ref: "#/$defs/b" } } }, $defs: { b: { type } } });
  expect(["string", "number"].map((type) => accepts(referring(type), ["x"]))).toEqual([true, false]);
  const tuple = ($schema) => ({ $schema, properties: { a: { prefixItems: [{ type: "null" }] } } });
  expect([undefined, "http://json-schema.org/draft-07/schema#"].map((each) => accepts(tuple(each), [1]))).toEqual([
    false,
    true,
  ]);
});

test("a list of distinct items takes work in step with its length", () => {
  const stepsFor = (minItems) => {
    let steps = 0;
    const schema = { type: "array", items: { type: "string" }, uniqueItems: true, minItems };
    const [shape] = shapesOf([new SchemaDocument(schema, () => steps++).root]);
    expect(new Set(listWith(shape, new Map())).size).toBe(minItems);
    return steps;
  };
  expect(stepsFor(1000)).toBeLessThan(11 * stepsFor(100));
});

test("a oneOf with too many branches is refused before any is unfolded", () => {
  const oneOf = Array.from({ length: 1001 }, () => ({}));
  let steps = 0;
  const { root } = new SchemaDocument({ oneOf }, () => steps++);
  expect(() => shapesOf([root])).toThrow("more than 1000 alternatives");
  expect(steps).toBeLessThan(10);
});

test("a value has only its own keys, and a violation names them as they are", () => {
  const validate = compileSchema({
    properties: { constructor: { type: "string" }, "007": { type: "string" } },
    required: ["valueOf"],
  });
  expect(validate({ "007": 1 })).toEqual([
    { path: [], message: 'must have the key "valueOf"' },
    { path: ["007"], message: "must be string, got 1" },
  ]);
});
