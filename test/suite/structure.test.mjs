import { expect, test } from "vitest";
import { add, fixture, fixturePath, project, runSuite } from "../harness.mjs";

const server = { command: fixture() };
const fails = "sums are off by one";
const wrong = { ...add, expect: { data: { sum: 4 } } };
const statusesOf = ({ tests }) => tests.map(({ status }) => status);

test("a test with `fails` keeps the run green while it fails, and shows its failure as a note", async () => {
  const folder = project({ "a.mcp.json": { server, tests: [{ name: "a", fails, ...wrong }] } });
  const { code, stdout } = await folder.run(["run", "--strict", "--reporter", "terminal", "--reporter", "junit=j.xml"]);
  expect(stdout).toMatch(/✓ .*a \(fails as expected: sums are off by one\).*NOTE.*expected 4, got 3.*1 known bug/s);
  expect(folder.read("j.xml")).toMatch(/failures="0".*fails as expected: sums/s);
  expect([code, (await folder.run(["report"])).code]).toEqual([0, 0]);
});

test("`fails` turns red when the test passes, and excuses no error, no failed start and no mistake in the test", async () => {
  const tests = [
    { name: "fixed", fails, ...add },
    { name: "errored", fails, run: "no-such-program" },
    { name: "failed, then errored", fails, ...wrong, teardown: [{ run: "no-such-program" }] },
    { name: "no start", fails, server: { command: fixture("exit-at-start") }, ...add },
    { name: "no start for a caller", fails, server: { command: fixture("exit-at-start") }, ...add, as: {} },
    { name: "misspelt tool", fails, tool: "ad" },
    { name: "misspelt argument", fails, tool: "add", arguments: { a: 1, bb: 2 } },
    { name: "no snapshot", fails, ...add, expect: { snapshot: true } },
    { name: "crashes", fails, server: { command: fixture("crash") }, ...add },
  ];
  const report = await runSuite({ server, tests }, ["--update"]);
  expect(statusesOf(report)).toEqual(["failed", "errored", "errored", ...Array(5).fill("failed"), "passed"]);
  expect(report.snapshots).toBeUndefined();
  expect(report.test("fixed").findings).toMatchObject([
    { message: expect.stringContaining(fails), location: { file: "a.mcp.json" } },
  ]);
});

test("`snapshot.ignore` masks times and ids, and nothing else", async () => {
  const suiteOf = (value, snapshot = { ignore: ["$.id", String.raw`\d\d:\d\d`, "[a-z]{7}"] }) => ({
    server,
    tests: [{ name: "a", tool: "data", arguments: { value }, expect: { snapshot } }],
  });
  const folder = project();
  const run = async (suite, ...args) => {
    folder.write("a.mcp.json", suite);
    return (await folder.run(["run", ...args])).code;
  };
  const first = { id: 1, note: "at 10:15", n: 1 };
  const later = { id: 2, note: "at 11:40", n: 1 };
  expect(await run(suiteOf(first, true), "--update")).toBe(0);
  expect(await run(suiteOf(later))).toBe(0);
  expect(await run(suiteOf({ ...later, n: 2 }), "--update")).toBe(0);
  expect(JSON.parse(folder.read("a.mcp.json.snap.json")).snapshots).toEqual({
    a: { id: "[any number]", note: "at [ignored]", n: 2 },
  });
  expect(await run(suiteOf({ ...first, n: 2 }))).toBe(0);
  expect(await run(suiteOf(first))).toBe(1);
  expect(await run(suiteOf({ ...first, n: 2, id: "1" }))).toBe(1);
  expect(await run(suiteOf(first, { ignore: ["("] }))).toBe(2);
});

test("`$unordered` gives each matcher an item of its own", async () => {
  const cases = [
    [[3, 1, 2], [1, 2, 3], "passed"],
    [[1, 2], [{ $type: "number" }, 1], "passed"],
    [[], [], "passed"],
    [[1, 2], [1, 1], "failed"],
    [[1, 2, 2], [1, 2], "failed"],
    [[1], [1, { $type: "number" }], "failed"],
    ["12", [1, 2], "failed"],
  ];
  const data = (value, more) => ({ tool: "data", arguments: { value }, ...more });
  const tests = cases.map(([value, $unordered]) => ({
    name: "a",
    ...data(value, { expect: { data: { $unordered } } }),
  }));
  const steps = [
    data([{ $gt: 1 }, 2], { capture: { list: "$" } }),
    data([2, { $gt: 1 }], { expect: { data: { $unordered: "${list}" } } }),
  ];
  const report = await runSuite({ server, tests: [...tests, { name: "captured", steps }] });
  expect(statusesOf(report)).toEqual([...cases.map((each) => each[2]), "passed"]);
});

test("top-level keys that start with x- hold anchors", async () => {
  const suite = `x-add: &add { tool: add, arguments: { a: 1, b: 2 } }
tests:
  - { name: a, <<: *add, expect: { data: { sum: 3 } } }
`;
  const folder = project({ "wiretrial.yaml": { server, "x-note": "${unknown}" }, "a.mcp.yaml": suite });
  expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 1 } });
  folder.write("a.mcp.yaml", suite.replace("name: a,", "name: a, x-note: 1,"));
  expect((await folder.run(["run"])).code).toBe(2);
});

test("--protocol skips a test whose own `protocol` is another", async () => {
  const tests = [
    { name: "own", protocol: "2025-06-18", ...add },
    { name: "any", ...add },
  ];
  const report = await runSuite({ server, protocol: "2025-03-26", tests }, [
    "--protocol",
    "2025-11-25",
    "--protocol",
    "2025-06-18",
  ]);
  expect(report.tests.map(({ name, revision, status }) => `${name} ${revision} ${status}`)).toEqual([
    "own 2025-06-18 passed",
    "any 2025-06-18 passed",
    "own 2025-11-25 skipped",
    "any 2025-11-25 passed",
  ]);
});

test("an elicitation answer must fit the question, unless it says that it is invalid", async () => {
  const greet = (elicitation) => ({
    name: "a",
    tool: "greet",
    answer: [{ elicitation: { action: "accept", ...elicitation } }],
  });
  const tests = [
    greet({ content: { name: "x" } }),
    greet({ content: { name: 1 } }),
    greet({ content: { nmae: "x" } }),
    greet({ content: { name: 1 }, invalid: true }),
    greet({ action: "decline" }),
    { name: "default", tool: "greet", client: { elicitation: { action: "accept", content: { name: 1, more: 1 } } } },
  ];
  const report = await runSuite({ server, protocol: ["2025-11-25", "2026-07-28"], tests });
  const statuses = ["passed", "failed", "failed", "passed", "passed", "failed"];
  expect(statusesOf(report)).toEqual([...statuses, ...statuses]);
  expect(report.test("default").findings).toMatchObject([
    { message: expect.stringMatching(/^in `client`, the answer does not match/) },
  ]);
  expect(JSON.stringify(report.project.events().filter(({ type }) => type === "message"))).not.toContain('"invalid"');
});

test("sampling can be offered with tools, and an answer can call them", async () => {
  const calls = (tool) => [{ sampling: { calls: [{ tool, arguments: { city: "Lyon" } }] } }];
  const used = { stopReason: "toolUse", content: [{ type: "tool_use", name: "weather", input: { city: "Lyon" } }] };
  const tests = [
    { name: "calls", tool: "plan", answer: calls("weather"), expect: { data: used } },
    { name: "unknown", tool: "plan", answer: calls("wether") },
    {
      name: "default",
      tool: "plan",
      client: { sampling: { text: "stay", tools: true } },
      expect: { "$.content.text": "stay" },
    },
  ];
  const protocol = ["2025-06-18", "2025-11-25", "2026-07-28"];
  const report = await runSuite({ server: { command: ["node", fixturePath("sdk-v2.mjs")] }, protocol, tests });
  expect(statusesOf(report).slice(0, 2)).toEqual(["skipped", "skipped"]);
  expect(statusesOf(report).slice(3)).toEqual(["passed", "failed", "passed", "passed", "failed", "passed"]);
});
