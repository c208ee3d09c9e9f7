import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { placeWithoutFile } from "../../src/config/files/located-value.js";
import { OPERATORS } from "../../src/core/operators.js";
import { subschemasOf } from "../../src/protocol/schema-walk.js";
import { STEP_KINDS } from "../../src/steps/kinds/all.js";
import { checkLayer, parseSuite } from "../../src/suite/parse-suite.js";
import { add, fixture, project, repository } from "../harness.mjs";

const read = (file) => readFileSync(join(repository, file), "utf8");
const schemas = Object.fromEntries(
  ["suite", "config"].map((name) => [name, JSON.parse(read(`dist/${name}.schema.json`))]),
);
const ajv = new Ajv({ strictTypes: false, inlineRefs: false, keywords: ["patternErrorMessage"], schemas });
const errorsOf = (kind, value) => (ajv.validate(kind, value) ? [] : ajv.errors);

/** Whether the editor's schema takes a file, and whether wiretrial does. */
function verdicts(kind, value) {
  const problems = [];
  if (kind === "suite") parseSuite(placeWithoutFile(value), repository, problems);
  else checkLayer({ values: value, folder: repository, place: placeWithoutFile(value) }, problems);
  return { editor: errorsOf(kind, value).length === 0, wiretrial: problems.length === 0 };
}

test.for(["suite", "config"])("every key of the %s has a description", (kind) => {
  const { definitions } = schemas[kind];
  const keys = subschemasOf(schemas[kind])
    .filter(({ path }) => !path.includes("if"))
    .flatMap(({ schema }) => Object.entries({ ...schema.properties, ...schema.patternProperties }));
  const descriptionOf = ({ description, $ref }) => description ?? definitions[$ref?.split("/").at(-1)]?.description;
  expect(keys.filter(([, schema]) => !/\w.* .*\S/.test(descriptionOf(schema) ?? "")).map(([key]) => key)).toEqual([]);
  const some = [...STEP_KINDS.map(({ key }) => key), ...Object.keys(OPERATORS), "within", "judge", "stdout-noise"];
  expect(keys.map(([key]) => key)).toEqual(expect.arrayContaining(some));
});

test("every suite and config of the examples and the docs is valid", () => {
  const find = (...patterns) => globSync(patterns, { cwd: repository, ignore: ["**/node_modules/**"] });
  const files = [
    ...find("examples/**/*.mcp.yaml").map((file) => ["suite", file, read(file)]),
    ...find("examples/**/wiretrial.yaml").map((file) => ["config", file, read(file)]),
    ...find("README.md", "docs/**/*.md").flatMap((page) =>
      [...read(page).matchAll(/^```yaml.*\n([\s\S]*?)^```/gm)]
        .filter(([block]) => /^(tests:\s+[-#]|(server|agent|auth|globalSetup):)/m.test(block))
        .map(([, text]) => [/^tests:/m.test(text) ? "suite" : "config", page, text]),
    ),
  ];
  expect(files.length).toBeGreaterThan(20);
  const errors = files.flatMap(([kind, file, text]) =>
    errorsOf(kind, parse(text, { merge: true })).map((error) => [file, error.instancePath, error.message]),
  );
  expect(errors).toEqual([]);
});

const one = (keys) => ({ tests: [{ name: "a", ...keys }] });
const expecting = (expectation) => one({ ...add, expect: expectation });

test.for([
  ["a bare list", [{ name: "a", ...add }]],
  [
    "variables for fields",
    one({ tool: "a", arguments: "${all}", task: "${task}", answer: ["${answer}"], as: "${who}" }),
  ],
  ["a variable for a list's name", one({ list: "${what}", timeout: "${limit}", expect: "${outcome}" })],
  [
    "variables for operands",
    expecting({ data: { $gt: "${n}", $approx: ["${n}", 1], $type: "${t}", $length: "${n}" } }),
  ],
  ["keys that are no operators", expecting({ data: { "${key}": 1, "$${": 2, "": 3, a: { $equals: { $ref: 1 } } } })],
  ["JSONPaths", expecting({ $: 1, "$.a[0]": { $type: null }, "$[*]": [{ $absent: true }] })],
  ["alternatives", expecting({ $anyOf: ["error|gone", { error: { code: -1, message: { $contains: "a" } } }] })],
  ["a model's calls", one({ ask: "a", expect: { calls: { $includes: { tool: "a" } }, judge: "is polite" } })],
  ["nested steps", one({ setup: [{ run: ["a", 1] }], steps: [{ parallel: [add, { list: "tools" }] }] })],
  ["a row of a case table", [{ name: "a", tool: "a", expect: { isError: true } }]],
])("a suite with %s is valid", ([, suite]) => {
  expect(verdicts("suite", suite)).toEqual({ editor: true, wiretrial: true });
});

test.for([
  ["no tests", { name: "a" }],
  ["a test with no name", { tests: [add] }],
  ["a test that does nothing", one({})],
  ["a misspelt kind", one({ tol: "a" })],
  ["a misspelt key of a step", one({ steps: [{ tool: "a", args: {} }] })],
  ["a key of another kind", one({ resource: "a://b", arguments: {} })],
  ["two kinds in a step", one({ tool: "a", prompt: "b" })],
  ["an expectation beside steps", one({ steps: [add], expect: "error" })],
  ["a skip with no reason", one({ ...add, skip: true })],
  ["a duration with no unit", one({ ...add, timeout: "5" })],
  ["an unknown list", one({ list: "things" })],
  ["a caller for a command", one({ run: "a", as: "anonymous" })],
  ["a polled model", one({ ask: "a", poll: "1s" })],
  ["a fault in a parallel step", one({ parallel: [{ tool: 1 }] })],
  ["a misspelt view", expecting({ dta: 1 })],
  ["a list of expectations", expecting([{ text: "a" }])],
  ["text in place of an outcome", expecting("hello")],
  ["an unknown operator", expecting({ data: { a: [{ $gtt: 1 }] } })],
  ["an operator with no dollar", expecting({ text: { contains: "a" } })],
  ["a wrong operand", expecting({ "$.a": { $not: { $gt: "1" } } })],
  ["an unknown type", expecting({ data: { $type: "text" } })],
  ["a misspelt part of an error", expecting({ error: { cod: 1 } })],
  ["calls without a model", expecting({ calls: [] })],
  ["a key of the config alone", { ...one(add), globalSetup: [] }],
  ["a misspelt field of a case table", [{ scenario: "a", toolName: "b", expectd: "success" }]],
])("a suite with %s is invalid", ([, suite]) => {
  expect(verdicts("suite", suite)).toEqual({ editor: false, wiretrial: false });
});

test.for([
  ["a misspelt key", { server: { comand: "a" } }],
  ["a package with a command", { server: { package: ".", command: "a" } }],
  ["a host's args", { server: { command: "a", args: [] } }],
  ["a factory", { server: { create: "a" } }],
  ["tests", { tests: [] }],
  ["an unknown revision", { protocol: "2025-01-01" }],
  ["an unknown rule", { rules: { "stdout-nose": "off" } }],
  ["an unknown host", { hosts: ["nowhere"] }],
  ["a fault in a global step", { globalSetup: [{ rn: "a" }] }],
  ["an outcome for failsWhen", { failsWhen: "error" }],
  ["an unknown operator in a stub", { backends: { api: [{ when: { path: { $starts: "/" } }, reply: {} }] } }],
])("a config with %s is invalid", ([, config]) => {
  expect(verdicts("config", config)).toEqual({ editor: false, wiretrial: false });
});

test("a suite and a config in JSON may name their schema", async () => {
  const config = { $schema: "config.schema.json", server: { command: fixture() } };
  const suite = { $schema: "suite.schema.json", ...one(add) };
  expect([...errorsOf("config", config), ...errorsOf("suite", suite)]).toEqual([]);
  const report = await project({ "config.json": config, "a.mcp.json": suite }).report(["run", "--config=config.json"]);
  expect(report).toMatchObject({ code: 0, counts: { passed: 1 } });
});
