import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { applyEdit, editText } from "../../src/mutate/edit.js";
import { contentDocuments } from "../../src/mutate/reply-documents.js";
import { changesOf } from "../../src/mutate/value-mutations.js";
import { add, fixture, httpFixture, project, stable } from "../harness.mjs";

const server = { command: fixture() };
const data = (value, expectation) => ({ tool: "data", arguments: { value }, expect: expectation });
const reply = (result, expectation) => ({ tool: "reply", arguments: { result }, expect: expectation });
const block = (text) => ({ type: "text", text });
const both = (structuredContent) => ({ content: [block(JSON.stringify(structuredContent))], structuredContent });
const named = (tests) =>
  Object.entries(tests).map(([name, body]) => ({ name, ...(Array.isArray(body) ? { steps: body } : body) }));
const weakOf = ({ tests, findings }) =>
  tests.filter(({ id }) => findings.some((each) => each.rule === "weak-test" && each.tests.includes(id)));
const many = Array.from({ length: 400 }, (_, index) => ({ index, done: false }));

async function mutate(suite, args = [], files = {}) {
  const folder = project({ "a.mcp.json": { server, ...suite }, ...files });
  return {
    ...(await folder.report(["mutate", ...args], { env: { FIXTURE_RECEIVED: folder.path("received") } })),
    folder,
  };
}

/** Each weak test, with the expectation that it should be told to add. */
const WEAK = {
  "no expectation": [add, { "$.sum": 3 }],
  "only a type": [{ ...add, expect: { data: { sum: { $type: "number" } } } }, { "$.sum": 3 }],
  "only parity": [{ ...add, expect: { structuredTextParity: true } }, { "$.sum": 3 }],
  "only the time": [{ ...add, expect: { within: "20s" } }, { "$.sum": 3 }],
  "a capture that nothing uses": [{ ...add, capture: { unused: "$.sum" } }, { "$.sum": 3 }],
  "any error": [
    { tool: "fail", arguments: { message: "no such order" }, expect: { error: true } },
    { error: "no such order" },
  ],
  "any protocol error": [
    { resource: "note://none", unlisted: true, expect: { error: true } },
    { error: "Resource not found" },
  ],
  "only what failsWhen reads": [
    { ...data({ ok: true, total: 7 }), failsWhen: { data: { ok: false } } },
    { "$.total": 7 },
  ],
  "a resource": [{ resource: "note://one" }, { "$.number": 1 }],
  "a prompt": [{ prompt: "hello", arguments: { to: "Ada" } }, { "$.to": "Ada" }],
  "a list": [{ list: "prompts" }, { "$[0].name": "hello" }],
  "a time in prose": [{ tool: "clock" }, { text: { $contains: "It is" } }],
  "a date in one line": [
    { tool: "echo", arguments: { text: "made: Fri Dec 25 2026, by the night shift\nsize: 9" } },
    { text: { $contains: "size: 9" } },
  ],
  "says hi": [
    { name: "says ${word}", each: [{ word: "hi" }], tool: "echo", arguments: { text: "this ${word}" } },
    { text: "this ${word}" },
  ],
  "a time beside a value": [data({ createdAt: 1700000000000, "odd key": "new" }), { '$["odd key"]': "new" }],
  "a weekday beside a zone": [data({ today: "x", on: "Saturday", timezone: "UTC" }), { "$.timezone": "UTC" }],
  "a status beside a value": [data({ status: "listed", validated: 2 }), { "$.validated": 2 }],
  "a heading": [
    { tool: "echo", arguments: { text: "History of 2026-12-26:\nChanges:\nrenamed" } },
    { text: { $contains: "renamed" } },
  ],
  "only an id": [data({ id: "9f8e7d6c-1a2b" }), { "$.id": { $matches: "^\\w+-\\w+$" } }],
  "a path": [{ tool: "echo", arguments: { text: "${workspace}/a $${b}" } }, { text: "${workspace}/a $${b}" }],
  "only that it says no error": [{ ...add, expect: { text: { $not: { $contains: "error" } } } }, { "$.sum": 3 }],
  "an empty list": [data({ orders: [] }), { "$.orders": [] }],
  "no content": [reply({ content: [] }), { text: "" }],
  "an image": [
    reply({ content: [{ type: "image", mimeType: "image/png", data: "aGk=" }] }),
    { result: { content: { $includes: { mimeType: "image/png" } } } },
  ],
};

const SOUND = {
  "the value": { ...add, expect: { data: { sum: 3 } } },
  "the text of structured content": { ...add, expect: { text: '{"sum":3}' } },
  "a range": { ...add, expect: { data: { sum: { $gt: 0 } } } },
  "a length": data([1, 2], { data: { $length: 2 } }),
  "that a list is empty": data({ orders: [] }, { "$.orders": [] }),
  "a word that comes twice": data(["Ada", "Ada"], { text: { $contains: "Ada" } }),
  "an error that comes twice": reply({ ...both({ a: "gone", b: "gone" }), isError: true }, { error: "gone" }),
  "an error's code": { resource: "note://none", unlisted: true, expect: { error: { code: -32602 } } },
  "one value of many": data(many, { "$[301].index": 301 }),
  "one flag of many": data(many, { "$[301].done": false }),
  "that nothing is said": [add, reply({ content: [] }, { result: { content: [] } })],
  "a snapshot": data({ city: "Lyon" }, { snapshot: true }),
  "a later call": [{ tool: "echo", arguments: { text: "stored" } }, data(5, { data: 5 })],
  "that something is gone": [data(["a"]), data(["b"], { data: { $not: { $includes: "a" } } })],
  "the steps of a parallel": { parallel: [add, data(1)], expect: { data: [{ sum: 3 }, 1] } },
  "a poll": { tool: "count", poll: "20s", expect: { data: { count: 2 } } },
  "a capture that a later test expects": { ...add, capture: { three: "$.sum" } },
  "an earlier capture": data(3, { data: "${three}" }),
};

const EXCUSED = {
  "that a name is gone": [
    { tool: "log", arguments: { stderr: "Kettle" } },
    data([], { text: { $not: { $contains: "Kettle" } } }),
  ],
  "a capture that is sent": [
    { ...add, capture: { sum: "$.sum" } },
    { tool: "log", arguments: { stderr: "${sum}" } },
  ],
  "a file": [
    { tool: "log", arguments: { file: "paid" } },
    { log: "MCP_LOG_FILE", expect: { text: { $contains: "paid" } } },
  ],
};

describe("a suite of weak and sound tests", () => {
  const weak = Object.fromEntries(Object.entries(WEAK).map(([name, [body]]) => [name, body]));
  const others = { "no reply": { run: "node --version" }, agent: { ask: "Add.", agent: { models: ["none"] } } };
  let report;
  beforeAll(async () => {
    const snapshots = { "a.mcp.json.snap.json": { formatVersion: 1, snapshots: { "a snapshot": { city: "Lyon" } } } };
    report = await mutate({ tests: named({ ...weak, ...SOUND, ...EXCUSED, ...others }) }, [], snapshots);
  });

  test("names exactly the weak ones, and passes", () => {
    expect(weakOf(report).map(({ name }) => name)).toEqual(Object.keys(WEAK));
    expect(report).toMatchObject({ code: 0, counts: { failed: 0, errored: 0, skipped: 1 } });
    for (const name of Object.keys(SOUND)) expect(report.test(name).mutants.excuse, name).toBeUndefined();
  });

  test("scores a test that checks the value above one that does not", () => {
    // Three other sums and an empty result. Without its key, the result would break the outputSchema.
    expect(report.test("no expectation").mutants).toMatchObject({ caught: 1, accepted: 4 });
    expect(report.test("the value").mutants).toMatchObject({ caught: 5, accepted: 0 });
    expect(report.test("the text of structured content").mutants).toMatchObject({ caught: 5, accepted: 0 });
    const all = report.tests.flatMap(({ mutants }) => mutants ?? []);
    const [caught, accepted] = ["caught", "accepted"].map((key) => all.reduce((sum, each) => sum + each[key], 0));
    expect(report.mutation).toMatchObject({
      caught,
      accepted,
      score: Math.floor((1000 * caught) / (caught + accepted)) / 10,
    });
  });

  test("starts one server, and sends no call twice", () => {
    expect(report.folder.pids()).toHaveLength(1);
    expect(report.folder.read("received").match(/"name":"clock"/g)).toHaveLength(1);
  });

  test("says what it could not judge", () => {
    expect(report.test("a capture that is sent").mutants).toMatchObject({
      undecided: 4,
      excuse: expect.stringMatching(/captures/),
    });
    expect(report.test("that a name is gone").mutants.excuse).toMatch(/is not there/);
    expect(report.test("a file").mutants.excuse).toMatch(/checks an effect/);
    expect(report.test("no reply").mutants.untouched).toEqual(["no step gets a reply from the server"]);
    expect(report.test("agent").reason).toBe("agent tests are not mutated");
  });

  test("each suggested expectation passes on a new server, and mends its test", async () => {
    const suggested = (name) => JSON.parse(/expect: (.*)/.exec(report.test(name).findings[0].fix)[1]);
    for (const [name, [, expectation]] of Object.entries(WEAK)) expect(suggested(name), name).toEqual(expectation);
    const tests = Object.entries(weak).map(([name, body]) => ({
      name,
      ...body,
      expect: { ...body.expect, ...suggested(name) },
    }));
    expect(await mutate({ tests }, ["--strict"])).toMatchObject({ code: 0, findings: [] });
  });
});

describe.concurrent("the command", () => {
  const suite = `tests:
  - name: adds
    steps:
      - { tool: add, arguments: { a: 1, b: 2 } }
  - name: adds right
    tool: add
    arguments: { a: 2, b: 2 }
    expect: { data: { sum: 4 } }
`;

  test("shows a weak test at its line, and fails below --min-score", async ({ expect }) => {
    const folder = project({ "a.mcp.yaml": suite, "wiretrial.yaml": { server } });
    const { code, stdout } = await folder.run(["mutate", "--min-score", "58.4"]);
    expect(code).toBe(1);
    expect(stable(stdout, folder)).toMatchInlineSnapshot(`
      "✓ a.mcp.yaml › adds (<time>)
      ✓ a.mcp.yaml › adds right (<time>)
      ✗ mutation score (<time>)

      FAIL  mutation score

        mutation-threshold: the score is 58.3%, below the 58.4% of --min-score
        fix     Check more values in each reply. Start with the tests that score lowest.

      WARN  a.mcp.yaml › adds › step 1

        a.mcp.yaml:2:5
        2 |   - name: adds
          |     ^ weak-test: it catches no changed value, and accepts 4 in place of 3 at data.sum, from add
        seen    true reply:   {"sum":3}
                wrong reply:  {"sum":4}
        fix     Add to step 1: expect: { "$.sum": 3 }

        rerun   wiretrial mutate a.mcp.yaml

      Lowest scores
        16.6%  a.mcp.yaml › adds (1 of 6)
               accepts 4 in place of 3 at data.sum, from add

      Mutation score: 58.3% (7 of 12 wrong replies caught)

      2 passed, 1 failed, 1 warning in <time>
      "
    `);
    expect((await folder.run(["mutate", "--min-score", "58.3"])).code).toBe(0);
  });

  test("--strict fails the weak test, once in the report for all revisions", async ({ expect }) => {
    const protocols = ["--protocol", "2025-03-26", "--protocol", "2026-07-28"];
    const report = await mutate({ server: httpFixture(), tests: named({ adds: add }) }, ["--strict", ...protocols]);
    expect(report).toMatchObject({ code: 1, counts: { passed: 0, failed: 2 }, findings: [{ rule: "weak-test" }] });
  });

  test("mutates nothing unless the suites pass", async ({ expect }) => {
    const folder = project({ "a.mcp.yaml": suite });
    const { code, stdout } = await folder.run(["mutate", "--", ...fixture("wrong-sum")]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("Nothing was mutated: the suites must pass first.")]);
    expect(stdout).not.toMatch(/weak-test|score/);
  });

  test("gives a case table's rows advice that they can take", async ({ expect }) => {
    const row = (scenario, result, expected) => ({ scenario, toolName: "reply", arguments: { result }, expected });
    const rows = [
      row("a", both({ success: true, n: 2 }), "success"),
      row("b", both({ success: false, why: "gone" }), "error"),
    ];
    const { findings } = await mutate({ tests: rows });
    expect(findings.map(({ fix }) => fix)).toEqual([
      'Add to the row: assertions: [ { "path": "structuredContent.n", "equals": 2 } ]',
      'Set in the row: expected: "error|gone"',
    ]);
  });

  test("suggests what an earlier step stored, and shows it however late in the reply", async ({ expect }) => {
    const stored = { tool: "echo", arguments: { text: "Kettle" }, expect: { text: "Kettle" } };
    const listed = { content: [block(JSON.stringify({ about: "x".repeat(400), names: ["Kettle"] }))] };
    const { findings } = await mutate({ tests: named({ stored, lists: reply(listed, { within: "20s" }) }) });
    expect(findings).toMatchObject([
      {
        fix: 'Merge into what the test has: expect: { "$.names[0]": "Kettle" }',
        evidence: expect.stringMatching(/\["Kettle"\]}\n.*\["wrong value"\]}$/),
      },
    ]);
  });

  test("has no verdict when no reply can be mutated", async ({ expect }) => {
    const report = await mutate({
      tests: named({ huge: { tool: "echo", arguments: { text: "x".repeat(1_000_001) } } }),
    });
    expect(report).toMatchObject({ code: 3, findings: [{ rule: "result-size" }] });
    expect(report.test("huge").mutants.untouched).toEqual(["a reply of echo has more than 1,000,000 characters"]);
  });

  test("leaks no secret, even a changed one, and no control character", async ({ expect }) => {
    const echo = (text) => ({ tool: "echo", arguments: { text } });
    const tests = named({ secret: echo("the key is hunter-1-swordfish-2"), loud: echo("\u009b2J\u001b[2J") });
    const folder = project({ "a.mcp.json": { server, secrets: ["hunter-1-swordfish-2"], tests } });
    const { stdout } = await folder.run(["mutate"]);
    expect(stdout).toContain('expect: { "text": { "$contains": "the key is" } }');
    expect(stdout + JSON.stringify(folder.events())).not.toMatch(/hunter|swordfish/);
    expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  });

  test.for(["101", "-1", ""])("refuses --min-score=%s", async (value, { expect }) => {
    const { code, stderr } = await project().run(["mutate", `--min-score=${value}`]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("Expected a percentage from 0 to 100.")]);
  });
});

describe("edits", () => {
  const hints = { named: [], itemsAt: () => [], wholeTexts: false };
  const editsOf = (value) => changesOf(value, hints).map(({ path, values }) => ({ path, value: values[0] }));
  const values = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));

  test("of JSON text say what they do to its value, in any layout", () => {
    const property = fc.property(values, fc.constantFrom(0, 2), (value, indent) => {
      for (const edit of editsOf(value).filter(({ path, value }) => value !== undefined || path.length > 0))
        expect(JSON.parse(editText(JSON.stringify(value, null, indent), edit))).toEqual(applyEdit(value, edit));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
    expect(editText('{"a": 1, "b": 12345678901234567890}', { path: ["a"], value: 2 })).toBe(
      '{"a": 2, "b": 12345678901234567890}',
    );
  });

  test.for([
    ["all of it", { a: [1, { b: "x" }] }, (value) => [JSON.stringify(value, null, 2)]],
    ["a wrapped list", { items: [{ n: 1 }, { n: 2 }] }, ({ items }) => (items ? [JSON.stringify(items)] : [])],
    ["a wrapped text", { content: "two\nlines 2" }, ({ content }) => (content ? [content] : [])],
    ["a block an item", { result: ["a", "a", "b"] }, ({ result = [] }) => result],
    ["prose", { sum: 3 }, ({ sum = 3 }) => [`13 less 10 is ${sum}.`]],
  ])("of structured content are made in a text that repeats %s", ([, structuredContent, textsOf]) => {
    const [document] = contentDocuments({ content: textsOf(structuredContent).map(block), structuredContent });
    const parsed = (text) => (/^[[{]/.test(text) ? JSON.parse(text) : text);
    for (const edit of editsOf(structuredContent)) {
      const result = document.edit(edit);
      expect(result.structuredContent).not.toEqual(structuredContent);
      expect(result.content.map(({ text }) => parsed(text))).toEqual(textsOf(result.structuredContent).map(parsed));
    }
  });
});
