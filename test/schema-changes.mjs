// Changes of a schema, each with its model-labelled verdict for an input and for an output.

const [string, number, integer, nothing] = ["string", "number", "integer", "null"].map((type) => ({ type }));
const object = (properties, required = [], more = {}) => ({ type: "object", properties, required, ...more });
const closed = (properties, required) => object(properties, required, { additionalProperties: false });
const list = (items, more) => ({ type: "array", items, ...more });
const tagged = (kind, more = {}) => object({ kind: { const: kind }, ...more }, ["kind", ...Object.keys(more)]);
const field = (schema, more) => object({ a: schema }, ["a"], more);
const DRAFT_07 = { $schema: "http://json-schema.org/draft-07/schema#" };
const tree = (value, name = "node") => {
  const self = { $ref: `#/$defs/${name}` };
  return field(self, { $defs: { [name]: object({ value, children: list(self) }, ["value"]) } });
};
const expression = (leaf) => {
  const self = { $ref: "#/$defs/e" };
  return field(self, {
    $defs: { e: { anyOf: [tagged("sum", { left: self, right: self }), tagged("leaf", { leaf })] } },
  });
};
const when = (demand) =>
  object(
    { mode: { enum: ["x", "y"] }, b: string, c: string },
    [],
    JSON.parse(`{"if":{"properties":{"mode":{"const":"x"}},"required":["mode"]},"then":${JSON.stringify(demand)}}`),
  );

const model = (tag, more) => object({ kind: { ...string, const: tag, default: tag }, ...more });
const discriminated = (models) => {
  const mapping = Object.fromEntries(Object.keys(models).map((tag) => [tag, `#/$defs/${tag}`]));
  const oneOf = Object.values(mapping).map(($ref) => ({ $ref }));
  return field({ oneOf, discriminator: { propertyName: "kind", mapping } }, { $defs: models });
};
const MODELS = { x: model("x", { b: integer }), y: model("y") };
const formatted = (format, more) => ({ ...string, format, ...more });
const anyMap = (additionalProperties, more) => ({ type: "object", additionalProperties, ...more });

const whole = (verdicts) => (name, before, after) => ({ name, before, after, ...verdicts });
const inField = (row) => (name, before, after) => row(name, field(before), field(after));
const narrowsAll = whole({ input: "breaking", output: "additive" });
const widensAll = whole({ input: "additive", output: "breaking" });
const swapsAll = whole({ input: "breaking", output: "breaking" });
const respellsAll = whole({ input: "none", output: "none" });
const rewordsAll = whole({ input: "behavioral", output: "behavioral" });
const grows = whole({ input: "additive", output: "additive" });
const [narrows, widens, swaps, respells, rewords] = [narrowsAll, widensAll, swapsAll, respellsAll, rewordsAll].map(
  inField,
);

export const CHANGES = [
  narrows("a lower maximum", { ...number, maximum: 100 }, { ...number, maximum: 50 }),
  widens("a higher maximum", { ...number, maximum: 50 }, { ...number, maximum: 100 }),
  narrows("a lower maximum below zero", { ...number, maximum: -1 }, { ...number, maximum: -2 }),
  narrows("a new minimum", integer, { ...integer, minimum: 1 }),
  narrows("a minimum turns exclusive", { ...number, minimum: 0 }, { ...number, exclusiveMinimum: 0 }),
  respells("an exclusive bound of an integer", { ...integer, exclusiveMinimum: 0 }, { ...integer, minimum: 1 }),
  respells("the bounds of a safe integer", integer, { ...integer, minimum: -(2 ** 53 - 1), maximum: 2 ** 53 - 1 }),
  swaps("a shifted range", { ...integer, minimum: 0, maximum: 9 }, { ...integer, minimum: 1, maximum: 10 }),
  widens("integer to number", integer, number),
  narrows("number to integer", number, integer),
  narrows(
    "number to integer, in a narrow range",
    { ...number, minimum: 0, maximum: 1 },
    { ...integer, minimum: 0, maximum: 1 },
  ),
  respells("integer as a multiple of one", integer, { ...number, multipleOf: 1 }),
  narrows("a coarser multipleOf", { ...integer, multipleOf: 2 }, { ...integer, multipleOf: 4 }),
  swaps("string to number", string, number),
  narrows("a type on what was anything", {}, string),
  narrows("a lower maxLength", { ...string, maxLength: 5000 }, { ...string, maxLength: 2000 }),
  narrows("a new minLength", string, { ...string, minLength: 1 }),
  respells("a minLength of nothing", string, { ...string, minLength: 0 }),
  narrows("a new pattern", string, { ...string, pattern: "^[a-z]+$" }),
  narrows("a pattern outside Unicode mode", string, { ...string, pattern: "^[a-z\\_]+\\-$" }),
  narrows(
    "a maxLength under a pattern",
    { ...string, pattern: "^id-\\d+$" },
    { ...string, pattern: "^id-\\d+$", maxLength: 40 },
  ),
  swaps("a pattern for another", { ...string, pattern: "^\\d{4}-x$" }, { ...string, pattern: "^\\d{5}-x$" }),
  rewords("two patterns that may mean the same", { ...string, pattern: "^[0-9]+$" }, { ...string, pattern: "^\\d+$" }),
  narrows("a new format", string, { ...string, format: "email" }),
  swaps("a format for another", { ...string, format: "date" }, { ...string, format: "date-time" }),
  inField(whole({ input: "behavioral", output: "additive" }))("a format that nobody knows", string, {
    ...string,
    format: "slug",
  }),
  swaps("a swapped enum value", { enum: ["a", "b"] }, { enum: ["a", "c"] }),
  widens("an enum that grows", { enum: ["a", "b"] }, { enum: ["a", "b", "c"] }),
  narrows("an enum that shrinks", { enum: ["a", "b"] }, { const: "a" }),
  respells("an enum reordered", { enum: ["a", "b"] }, { ...string, enum: ["b", "a"] }),
  respells("an enum as constants", { enum: ["a", "b"] }, { oneOf: [{ const: "b" }, { const: "a" }] }),
  respells("an enum as a range", { enum: [1, 2, 3] }, { ...integer, minimum: 1, maximum: 3 }),
  respells("a boolean as an enum", { type: "boolean" }, { enum: [true, false] }),
  narrows("a string becomes an enum", string, { enum: ["a", "b", ""] }),
  respells("nullable as anyOf", { type: ["string", "null"] }, { anyOf: [nothing, string] }),
  respells("nullable as in OpenAPI", { ...string, nullable: true }, { type: ["null", "string"] }),
  respells(
    "a description moved out of a branch",
    { anyOf: [{ ...string, description: "A." }, nothing] },
    { type: ["string", "null"], description: "A." },
  ),
  narrows("no longer nullable", { type: ["string", "null"] }, string),
  respells("optional as zod 3 writes it", { anyOf: [{ not: {} }, string] }, string),
  respells("anyOf reordered", { anyOf: [string, number, tagged("x")] }, { anyOf: [tagged("x"), number, string] }),
  narrows("anyOf with a branch lost", { anyOf: [string, number] }, { anyOf: [string] }),
  narrows(
    "a tagged branch lost",
    { oneOf: [tagged("x"), tagged("y"), tagged("z")] },
    { oneOf: [tagged("z"), tagged("x")] },
  ),
  widens(
    "a tagged branch gained",
    { anyOf: [tagged("x")] },
    { anyOf: [tagged("x"), tagged("y", { b: { ...string, description: "B." } })] },
  ),
  swaps(
    "a change inside one branch",
    { oneOf: [tagged("x", { b: string }), tagged("y")] },
    { oneOf: [tagged("y"), tagged("x", { b: number })] },
  ),
  respells("anyOf to oneOf, with tags", { anyOf: [tagged("x"), tagged("y")] }, { oneOf: [tagged("x"), tagged("y")] }),
  narrows(
    "anyOf to oneOf, where they overlap",
    { anyOf: [integer, { ...number, minimum: 5 }] },
    { oneOf: [integer, { ...number, minimum: 5 }] },
  ),
  respells("a range cut in two", number, {
    anyOf: [
      { ...number, maximum: 0 },
      { ...number, exclusiveMinimum: 0 },
    ],
  }),
  narrows("a range cut in two, with a hole", number, {
    anyOf: [
      { ...number, maximum: 70 },
      { ...number, minimum: 71 },
    ],
  }),
  respells("an enum spread over branches", object({ kind: { enum: ["x", "y"] } }, ["kind"]), {
    anyOf: [tagged("x"), tagged("y")],
  }),
  respells(
    "allOf merged",
    { allOf: [object({ b: string }, ["b"]), object({ c: number })] },
    object({ b: string, c: number }, ["b"]),
  ),
  narrows("allOf with one more", { allOf: [string] }, { allOf: [string, { maxLength: 3 }] }),
  narrows("a new not", string, { ...string, not: { const: "root" } }),
  respells(
    "a not respelt",
    { ...string, not: { enum: ["x", "y"] } },
    { ...string, not: { anyOf: [{ const: "y" }, { const: "x" }] } },
  ),
  swaps("retyped items", list(string), list(number)),
  narrows("items of what was any list", { type: "array" }, list(string)),
  narrows("a new minItems", list(string), list(string, { minItems: 1 })),
  narrows(
    "a lower maxItems",
    list(string, { maxItems: 300, uniqueItems: true }),
    list(string, { maxItems: 200, uniqueItems: true }),
  ),
  narrows("items turn unique", list(string), list(string, { uniqueItems: true })),
  narrows("a new contains", list(string), list(string, { contains: { const: "x" } })),
  swaps(
    "a retyped place of a tuple",
    list(false, { prefixItems: [string, string] }),
    list(false, { prefixItems: [string, number] }),
  ),
  respells("a closed tuple by its length", list(false, { prefixItems: [string] }), {
    type: "array",
    prefixItems: [string],
    maxItems: 1,
  }),
  swaps(
    "a change three levels down",
    list(object({ b: list(object({ c: string })) })),
    list(object({ b: list(object({ c: number })) })),
  ),
  swaps(
    "retyped values of a map",
    { type: "object", additionalProperties: string },
    { type: "object", additionalProperties: number },
  ),
  respells(
    "a map as zod 4 writes it",
    { type: "object", additionalProperties: string },
    { type: "object", additionalProperties: string, propertyNames: string },
  ),
  narrows("a pattern on the keys", { type: "object" }, { type: "object", propertyNames: { pattern: "^x" } }),
  swaps(
    "retyped patternProperties",
    { type: "object", patternProperties: { "^x-": string } },
    { type: "object", patternProperties: { "^x-": number } },
  ),
  narrows("a new minProperties", object({ b: string }), object({ b: string }, [], { minProperties: 1 })),
  rewords(
    "a branch lost beside one for any object",
    { anyOf: [tagged("x", { b: string }), { type: "object" }] },
    { type: "object" },
  ),
  inField(whole({ input: "additive", output: "breaking" }))(
    "an object split beside a branch for any object",
    closed({ id: string, b: string, c: string }),
    { anyOf: [closed({ id: string, b: string }), closed({ id: string, c: string }), { type: "object" }] },
  ),
  rewords("a description", { ...string, description: "A path." }, { ...string, description: "A URL." }),
  rewords("a default", { ...number, default: 10 }, { ...number, default: 20 }),
  rewords(
    "descriptions swapped between constants",
    {
      oneOf: [
        { const: 1, title: "On" },
        { const: 0, title: "Off" },
      ],
    },
    {
      oneOf: [
        { const: 1, title: "Off" },
        { const: 0, title: "On" },
      ],
    },
  ),
  rewords(
    "a reference to another host",
    { $ref: "https://example.com/a.json" },
    { $ref: "https://example.com/b.json" },
  ),

  narrowsAll("a property is now required", object({ a: string }), object({ a: string }, ["a"])),
  widensAll("a property is no longer required", object({ a: string }, ["a"]), object({ a: string })),
  narrowsAll("a new required property", object({}), field(string)),
  grows("a new optional property", object({ a: string }), object({ a: string, b: number })),
  widensAll("a new optional property of a closed object", closed({ a: string }), closed({ a: string, b: number })),
  swapsAll(
    "a new property that a map allowed otherwise",
    object({}, [], { additionalProperties: string }),
    object({ b: number }, [], { additionalProperties: string }),
  ),
  rewordsAll("an optional property is gone", object({ a: string, b: number }), object({ a: string })),
  narrowsAll(
    "an optional property of a closed object is gone",
    closed({ a: string, b: number }),
    closed({ a: string }),
  ),
  whole({ input: "behavioral", output: "breaking" })("a required property is gone", field(string), object({})),
  narrowsAll("an object is closed", object({ a: string }), closed({ a: string })),
  widensAll("an object is opened", closed({ a: string }), object({ a: string })),
  respellsAll(
    "additionalProperties spelt out",
    object({ a: string }),
    object({ a: string }, [], { additionalProperties: {} }),
  ),
  respellsAll("unevaluatedProperties for additionalProperties", closed({ a: string }), {
    allOf: [object({ a: string })],
    unevaluatedProperties: false,
  }),
  respellsAll(
    "keys reordered",
    object({ a: string, b: number }, ["a", "b"]),
    object({ b: number, a: string }, ["b", "a"]),
  ),
  swapsAll(
    "a property named like a keyword",
    object({ description: string, constructor: string }),
    object({ description: number, constructor: string }),
  ),
  swapsAll(
    "a property with a slash and an accent",
    object({ "a/é ~%": { enum: [1] } }),
    object({ "a/é ~%": { enum: [2] } }),
  ),
  narrowsAll(
    "a new dependentRequired",
    object({ a: string, b: string }),
    object({ a: string, b: string }, [], { dependentRequired: { a: ["b"] } }),
  ),
  narrowsAll("a condition that demands more", when({ required: ["b"] }), when({ required: ["b", "c"] })),
  respellsAll(
    "a condition respelt",
    when({ required: ["b", "c"] }),
    when({ allOf: [{ required: ["c"] }, { required: ["b"] }] }),
  ),
  respellsAll(
    "a schema moved behind $ref",
    field(object({ b: string })),
    field({ $ref: "#/$defs/b" }, { $defs: { b: object({ b: string }) } }),
  ),
  respellsAll(
    "a $ref to another property",
    object({ a: string, b: { $ref: "#/properties/a" } }),
    object({ a: string, b: string }),
  ),
  swapsAll(
    "a change behind the same $ref",
    field({ $ref: "#/$defs/b" }, { $defs: { b: string } }),
    field({ $ref: "#/$defs/b" }, { $defs: { b: number } }),
  ),
  respellsAll(
    "a definition that nothing uses",
    field(string, { $defs: { b: string } }),
    field(string, { $defs: { b: number } }),
  ),
  narrowsAll("a change inside a recursive $ref", tree(number), tree(integer)),
  respellsAll("a recursive $ref renamed", tree(number), tree(number, "branch")),
  narrowsAll("a change at the leaves of a recursive union", expression(number), expression({ ...number, minimum: 0 })),
  respellsAll(
    "a recursion unrolled once",
    object({ next: { $ref: "#" } }),
    object({ next: object({ next: { $ref: "#" } }) }),
  ),
  rewordsAll(
    "a description inside a recursive $ref",
    tree({ ...number, description: "Old." }),
    tree({ ...number, description: "New." }),
  ),
  respellsAll(
    "another dialect",
    { ...DRAFT_07, ...field({ $ref: "#/definitions/b" }), definitions: { b: string } },
    field({ $ref: "#/$defs/b" }, { $defs: { b: string } }),
  ),
  respellsAll(
    "a tuple in another dialect",
    field(list([string, number], { additionalItems: false }), DRAFT_07),
    field(list(false, { prefixItems: [string, number] })),
  ),
  whole({ input: "breaking", output: "behavioral" })(
    "the same text in a dialect that reads it",
    field({ type: "array", prefixItems: [string] }, DRAFT_07),
    field({ type: "array", prefixItems: [string] }),
  ),
  rewordsAll("a schema that turns invalid", field(string), field({ type: "text" })),

  narrows("a free-form map becomes a model", anyMap(true), object({ b: integer })),
  narrows("a zod record becomes a model", anyMap({}, { propertyNames: string }), object({ b: integer })),
  narrows(
    "a nullable free-form map becomes a model",
    { anyOf: [anyMap(true), nothing] },
    { anyOf: [object({ b: integer }), nothing] },
  ),
  inField(whole({ input: "behavioral", output: "breaking" }))(
    "a model becomes a free-form map",
    object({ b: integer }),
    anyMap(true),
  ),
  inField(grows)("a first property of an ordinary object", object({}), object({ b: integer })),
  inField(grows)(
    "a new property of a loose model",
    anyMap(true, object({ c: string })),
    anyMap(true, object({ b: integer, c: string })),
  ),
  grows("a first argument", anyMap(true, { properties: {} }), anyMap(true, object({ b: integer }))),

  widensAll(
    "a variant whose tag has a default is added",
    discriminated(MODELS),
    discriminated({ ...MODELS, z: model("z") }),
  ),
  narrowsAll(
    "a variant whose tag has a default is lost",
    discriminated({ ...MODELS, z: model("z") }),
    discriminated(MODELS),
  ),
  swapsAll(
    "a change in a variant whose tag has a default",
    discriminated(MODELS),
    discriminated({ ...MODELS, x: model("x", { b: string }) }),
  ),

  rewords("a known format for an unknown one", formatted("uuid"), formatted("uuid4")),
  rewords("an unknown format for a known one", formatted("uuid4"), formatted("uuid")),
  rewords(
    "a nullable unknown format for a known one",
    { anyOf: [formatted("uuid4"), nothing] },
    { anyOf: [formatted("uuid"), nothing] },
  ),
  inField(whole({ input: "behavioral", output: "additive" }))(
    "a maxLength on an unknown format",
    formatted("uuid4"),
    formatted("uuid4", { maxLength: 36 }),
  ),
  inField(whole({ input: "behavioral", output: "additive" }))(
    "an unknown format on an enum",
    { enum: ["a"] },
    formatted("slug", { enum: ["a"] }),
  ),
  swaps("an unknown format for a number", formatted("uuid4"), number),
  swaps(
    "a change beside an unknown format",
    object({ b: formatted("path"), c: string }, ["b"]),
    object({ b: formatted("path"), c: number }, ["b"]),
  ),
  narrows(
    "an unknown format that a pattern spells out",
    formatted("starts_with", { pattern: "^a" }),
    formatted("starts_with", { pattern: "^a", maxLength: 3 }),
  ),
  narrows(
    "a maximum on an unknown width",
    { ...integer, format: "uint32" },
    { ...integer, format: "uint32", maximum: 9 },
  ),
];
