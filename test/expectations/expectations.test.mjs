import { beforeAll, describe, expect, test } from "vitest";
import { add, fixture, fixturePath, httpFixture, project, runSuite } from "../harness.mjs";

const data = (value, wanted) => ({ tool: "data", arguments: { value }, expect: wanted });
const fail = (message, wanted) => ({ tool: "fail", arguments: { message }, expect: wanted });
const rpcError = (code, wanted) => ({
  tool: "reply",
  arguments: { error: { code, message: "Bad luck" } },
  expect: wanted,
});
const both = (text, structuredContent) => ({
  tool: "reply",
  arguments: { result: { content: [{ type: "text", text }], structuredContent } },
});
const name = { elicitation: { action: "accept", content: { name: "Tester" } } };
const items = {
  items: [
    { id: 1, tag: "a" },
    { id: 2, tag: "b" },
  ],
};

const PASSES = {
  "a named error": fail("Order NOT_FOUND", { error: "not found" }),
  "any error": fail("no", "error"),
  "one of two errors": fail("locked", "error|missing|locked"),
  "a tolerated error": fail("already exists", "success|already exists"),
  "a success where an error is tolerated": { ...add, expect: "success|already exists" },
  "an error by code and message": rpcError(-32602, { error: { code: -32602, message: "bad luck" } }),
  "a missing method whose number is named": { request: "no/such", expect: { error: { code: -32601 } } },
  "an unknown tool on purpose": { tool: "gone", unlisted: true, expect: { error: "not found" } },
  "an HTTP refusal whose number is named": {
    ...add,
    server: httpFixture("http-500"),
    expect: { error: { status: 500 } },
  },
  "an error with its views": fail("no stock", { error: true, text: "no stock", result: { isError: true } }),
  alternatives: fail("busy", { $anyOf: [{ text: "done" }, { error: "busy" }] }),
  paths: data(items, {
    "$.items[0].id": 1,
    "$.items[*].tag": ["a", "b"],
    "$..id": { $length: 2 },
    "$.items[5]": { $absent: true },
  }),
  "a filter with one match gives a list": data(items, { "$.items[?@.id == 2].tag": ["b"] }),
  "a schema": data(items, { data: { $conforms: { type: "object", required: ["items"] } } }),
  parity: { ...both('{"a":1}', { a: 1 }), expect: { structuredTextParity: true } },
  "structuredContent before text": { ...both('{"a":1}', { a: 2 }), expect: { data: { a: 2 } } },
  time: { ...add, expect: { within: "20s" } },
  "failsWhen with the error expected": {
    ...data({ ok: false, why: "no_stock" }, { error: "no stock" }),
    failsWhen: { data: { ok: false } },
  },
  "failsWhen on a reply that lacks the key": { ...data({ id: 1 }), failsWhen: { data: { ok: false } } },
  "an answer": {
    tool: "greet",
    answer: [{ ...name, when: { message: { $contains: "name" } } }],
    expect: { text: "hello, Tester" },
  },
  "a default answer": { tool: "greet", client: name, expect: { text: "hello, Tester" } },
  "no capability unless scripted": { tool: "about", env: {}, expect: { data: { capabilities: { $equals: {} } } } },
  "all pages of a list": { list: "tools", expect: { "$[*].name": { $includes: "greet", $length: { $gt: 8 } } } },
  "a resource as data": { resource: "note://one", expect: { data: { number: 1 } } },
  "prompt arguments as text": { prompt: "hello", arguments: { times: 3 }, expect: { data: { times: "3" } } },
  polling: { tool: "count", env: {}, poll: "20s", expect: { data: { count: 3 } } },
  "a restart": {
    env: {},
    steps: [{ tool: "count" }, { restart: true }, { tool: "count", expect: { data: { count: 1 } } }],
  },
  "each notification once": {
    steps: [
      { tool: "notify", arguments: { messages: ["a", "b"] } },
      { wait: "notifications/message", expect: { data: { data: "b" } } },
      { wait: "notifications/message", expect: { data: { data: "a" } } },
      { tool: "notify", arguments: { messages: ["left over"] } },
    ],
  },
  "captures keep their type": {
    steps: [
      {
        ...data({ n: 41, list: [1] }),
        capture: { n: "$.n", list: "$.list", digits: { text: '"n":(\\d+)' }, type: { result: "$.content[0].type" } },
      },
      data(["${n}", "${digits}", "n=${n}", "${list}", "${type}", "$${n}"], {
        data: [41, "41", "n=41", [1], "text", "$${n}"],
      }),
    ],
  },
  "a captured text is never filled in again": {
    steps: [
      { ...data({ text: "$${root}" }), capture: { raw: "$.text" } },
      { tool: "echo", arguments: { text: "${raw}" }, expect: { text: { $length: 7 } } },
    ],
  },
  "a matcher in a variable": { ...data(5, { data: "${wanted}" }), vars: { wanted: { $gt: 4 } } },
  "steps at once": {
    steps: [
      {
        parallel: [
          { tool: "sleep", arguments: { ms: 5000 }, capture: { first: "$.startedAt" } },
          { tool: "sleep", arguments: { ms: 5000 }, capture: { second: "$.startedAt" } },
        ],
        expect: { data: { $length: 2 } },
      },
      data("${second}", { data: { $approx: ["${first}", 4000] } }),
    ],
    env: {},
  },
};

/** Each with what its failure must say. */
const FAILS = {
  "an error reply that the test ignores": [
    fail("out of stock"),
    /expected success, got an error result: "out of stock"/,
  ],
  "an ignored error whose text matches": [fail("done", { text: "done" }), /expected success/],
  "an ignored JSON-RPC error": [rpcError(-32603), /JSON-RPC error -32603: Bad luck/],
  "success|not found on another error": [
    fail("disk full", "success|not found"),
    /expected success, or an error that contains "not found", got .*disk full/,
  ],
  "a success where an error is expected": [{ ...add, expect: "error" }, /expected an error, got a success/],
  "a crash as the expected error": [
    { ...add, server: { command: fixture("crash") }, expect: "error" },
    /exited with code 7/,
  ],
  "a timeout as the expected error": [
    { tool: "sleep", arguments: { ms: 60_000 }, timeout: "100ms", expect: "error" },
    /no answer/,
  ],
  "a renamed tool as the expected error": [
    { tool: "addition", expect: { error: "not found" } },
    /does not list.*Did you mean "add"/s,
  ],
  "a renamed tool as the tolerated error": [{ tool: "gone", expect: "success|not found" }, /does not list/],
  "a renamed tool in a raw request": [
    { request: "tools/call", params: { name: "gone" }, expect: "error" },
    /does not list/,
  ],
  "a missing method as the expected error": [
    { request: "no/such", expect: { error: "not found" } },
    /only if `error` names its status or code.*code: -32601/s,
  ],
  "an HTTP refusal as the expected error": [
    { ...add, server: httpFixture("http-500"), expect: "error" },
    /only if `error` names its status or code.*status: 500/s,
  ],
  "another code": [rpcError(-32603, { error: { code: -32602 } }), /got JSON-RPC error -32603/],
  '"41" against 41': [
    data({ n: "41" }, { data: { n: 41 } }),
    /expected the number 41, got the string "41" \(at data\.n\)/,
  ],
  "$not on a missing value": [data({}, { data: { state: { $not: "broken" } } }), /\$not needs a value.*missing/],
  "$not on a path that matches nothing": [data({}, { "$.items[*].id": { $not: { $includes: 1 } } }), /missing/],
  "data of a reply that has none": [
    { tool: "echo", arguments: { text: "prose" }, expect: { data: {} } },
    /there is no data; the text is "prose"/,
  ],
  "a capture of nothing": [{ ...data({}), capture: { id: "$.id" } }, /expected one match of \$\.id .* got none/],
  "a capture of empty text": [{ ...data({ id: "" }), capture: { id: "$.id" } }, /an empty one/],
  "a capture of null": [{ ...data({ id: null }), capture: { id: "$.id" } }, /an empty one: null/],
  "a capture that would be rounded": [
    { tool: "echo", arguments: { text: "1234567890123456789" }, capture: { id: "$" } },
    /too large to keep exactly/,
  ],
  "$absent where there is no data": [
    { tool: "echo", arguments: { text: "password=x" }, expect: { "$.password": { $absent: true } } },
    /there is no data/,
  ],
  "a key that is false as the error's text": [
    { ...data({ ok: false, not_found: false, why: "down" }, "success|not found"), failsWhen: { data: { ok: false } } },
    /down/,
  ],
  "some digits of the code as the error's text": [rpcError(-32603, { error: "26" }), /contains "26"/],
  "a capture of two": [{ ...data(items), capture: { id: "$..id" } }, /got 2/],
  "a missing snapshot": [data(items, { snapshot: true }), /no saved snapshot.*--update/s],
  "an answer that was never asked for": [{ ...add, answer: [name] }, /1 answer went unused/],
  "an answer of the wrong kind": [{ tool: "greet", answer: [{ sampling: "x" }] }, /which this answer does not match/],
  "an answer to another question": [
    { tool: "greet", answer: [{ ...name, when: "age" }] },
    /What is your name.*does not match/,
  ],
  "a question with no answer": [{ tool: "greet" }, /has no answer for it/],
  "a question with no answer in 2026": [
    { tool: "greet", protocol: "2026-07-28", client: { sampling: "x" }, answer: [{ ...name, when: "age" }] },
    /does not match/,
  ],
  "a task that is none": [
    { tool: "touch", task: true, server: { command: ["node", fixturePath("edges.mjs")], env: { EDGES_TASKS: 1 } } },
    /expected a task/,
  ],
  "a reply that failsWhen marks": [{ ...data({ ok: false }), failsWhen: { data: { ok: false } } }, /failsWhen marks/],
  "no alternative": [fail("gone", { $anyOf: ["success", { error: "busy" }] }), /one of 2 alternatives/],
  "an alternative that matches an ignored error": [fail("done", { $anyOf: [{ text: "done" }] }), /expected success/],
  "broken parity": [
    { ...both('{"a":1}', { a: 2 }), expect: { structuredTextParity: true } },
    /differs from structuredContent/,
  ],
  "parity without structure": [data({}, { structuredTextParity: true }), /has none/],
  "too slow": [{ tool: "sleep", arguments: { ms: 100 }, expect: { within: "10ms" } }, /within 10ms, but it took/],
  "a poll that never passes": [{ ...data(1, { data: 2 }), poll: "300ms" }, /expected 2, got 1/],
  "a notification of an earlier test": [{ wait: "notifications/message", timeout: "100ms" }, /none came/],
  "a notification that does not fit": [
    {
      steps: [
        { tool: "notify", arguments: { messages: ["a"] } },
        { wait: "notifications/message", timeout: "100ms", expect: { data: { data: "b" } } },
      ],
    },
    /1 came, but none matched.*expected "b", got "a"/s,
  ],
  "one of several steps at once": [{ parallel: [add, fail("second")] }, /second/],
  "a captured object read as operators": [
    { steps: [{ ...data({ value: { $gt: 1 } }), capture: { trap: "$.value" } }, data(5, { data: "${trap}" })] },
    /expected an object, got the number 5/,
  ],
  "a captured dot read as a pattern": [
    {
      steps: [
        { ...data({ value: "." }), capture: { dot: "$.value" } },
        data("ab", { data: { $matches: "^a${dot}$" } }),
      ],
    },
    /matches/,
  ],
  "a list that never ends": [{ list: "tools", server: { command: fixture("cursor-loop") } }, /never ends/],
};

describe("expectations", () => {
  let report;
  beforeAll(async () => {
    const tests = [...Object.entries(PASSES), ...Object.entries(FAILS).map(([title, [test]]) => [title, test])];
    report = await runSuite({
      server: { command: fixture() },
      tests: tests.map(([title, test]) => ({ name: title, ...test })),
    });
  });

  test.for(Object.keys(PASSES))("passes: %s", (title) => {
    expect(report.test(title)).toMatchObject({ findings: [], status: "passed" });
  });

  test.for(Object.entries(FAILS))("fails: %s", ([title, [, says]]) => {
    const { status, findings } = report.test(title);
    expect(status).toBe("failed");
    expect(findings.map(({ message, evidence, fix }) => [message, evidence, fix].join("\n")).join("\n")).toMatch(says);
  });
});

test.concurrent("all keys that miss are reported, each at its place", async () => {
  const suite = `tests:
  - name: misses
    tool: data
    arguments: { value: { a: 1, b: [1, 2] } }
    expect:
      text: other
      data:
        a: 2
        b: { $each: { $lt: 2 } }
`;
  const { findings } = await project({ "a.mcp.yaml": suite }).report(["run", "--", ...fixture()]);
  expect(findings.map(({ location: { line, column }, message }) => `${line}:${column} ${message}`)).toEqual([
    '6:13 expected "other", got "{\\"a\\":1,\\"b\\":[1,2]}" (at text)',
    "8:12 expected 2, got 1 (at data.a)",
    "9:28 expected a number below 2, got 2 (at data.b[1])",
  ]);
});

test.concurrent("snapshots hold across runs and folders, and fail on a change", async () => {
  const value = {
    path: "${workspace}/a.txt",
    url: "http://localhost:${port}/",
    port: "${port}",
    name: "x-${unique}",
    key: "${env.API_KEY}",
    n: "${env.N}",
  };
  const folder = project({
    "a.mcp.json": { server: { command: fixture() }, tests: [{ name: "saved", ...data(value, { snapshot: true }) }] },
  });
  const run = (N, API_KEY, ...args) => folder.report(["run", ...args], { env: { N, API_KEY } });
  expect((await run("1", "first-secret", "--update")).code).toBe(0);
  const saved = folder.read("a.mcp.json.snap.json");
  expect(JSON.parse(saved)).toEqual({
    formatVersion: 1,
    blocks: { saved: [{ type: "text" }] },
    snapshots: { saved: { ...value, key: "[redacted: API_KEY]", n: "1" } },
  });
  expect((await run("1", "second-secret")).code).toBe(0);
  const changed = await run("2", "second-secret");
  expect(changed.findings[0].message).toContain('expected "1", got "2" (at $.n)');
  expect(folder.read("a.mcp.json.snap.json")).toBe(saved);
});

test.concurrent("--update saves nothing of a step that fails, or that differs between revisions", async () => {
  const tests = [
    { name: "error", ...fail("broken", { snapshot: true }) },
    { name: "varies", tool: "about", protocol: ["2025-06-18", "2025-11-25"], expect: { snapshot: true } },
  ];
  const report = await runSuite({ server: { command: fixture() }, tests }, ["--update"]);
  expect(report.counts).toMatchObject({ passed: 1, failed: 2 });
  expect(Object.keys(JSON.parse(report.project.read("a.mcp.json.snap.json")).snapshots)).toEqual(["varies"]);
});

test.concurrent("both kinds of case table", async () => {
  const row = (scenario, value, more) => ({
    scenario,
    toolName: "reply",
    arguments: { result: { content: [], structuredContent: value } },
    ...more,
  });
  const made = { success: true, result: { id: "n1", parts: [{ kind: "a", size: 1 }] } };
  const assertions = [
    { path: "structuredContent.result.id", equals: "n1" },
    { path: "structuredContent.result.parts", length: 1 },
    { path: "structuredContent.result.parts", includesObject: { kind: "a" } },
    { path: "structuredContent.result.parts.0.size", equals: 1 },
  ];
  const rows = [
    row("pass: creates", made, {
      expected: "success",
      timeoutMs: 20_000,
      captureResult: { key: "root", fromField: "result.id" },
      assertions,
    }),
    row(
      "pass: uses a capture",
      { success: true, id: "${captured:root}" },
      { assertions: [{ path: "structuredContent.id", equals: "n1" }] },
    ),
    row("pass: tolerates", { success: false, error: "NOT_FOUND" }, { expected: "success|not found" }),
    row("pass: expects", { success: false, error: "locked" }, { expected: "error|missing|locked" }),
    row("fail: says false", { success: false, error: "locked" }, { expected: "success|not found" }),
    row("fail: says nothing", {}, { expected: "success" }),
    row("fail: assertion", made, {
      assertions: [{ path: "structuredContent.result.id", equals: "n2", label: "the id" }],
    }),
    {
      name: "pass: exact",
      ...add,
      expect: { isError: false, structuredContent: { sum: 3 }, structuredTextParity: true },
    },
    { name: "pass: error", ...fail("no", { isError: true }) },
    { name: "fail: not exact", ...add, expect: { structuredContent: {} } },
    { name: "fail: no error", ...add, expect: { isError: true } },
  ];
  const report = await runSuite(rows, ["--", ...fixture()]);
  expect(report.tests.map(({ status }) => status)).toEqual(
    rows.map((each) => `${(each.scenario ?? each.name).slice(0, 4)}ed`),
  );
  expect(report.test("fail: assertion").findings[0].message).toBe(
    'the id: expected "n2", got "n1" (at structuredContent.result.id)',
  );
});
