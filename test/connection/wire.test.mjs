import { describe, test } from "vitest";
import { fixturePath, runSuite } from "../harness.mjs";

const edges = { command: ["node", fixturePath("edges.mjs")] };
const httpEdges = { command: [...edges.command, "${port}"], url: "http://127.0.0.1:${port}/mcp" };
const textResult = (text) => JSON.stringify({ content: [{ type: "text", text }] });
const statuses = ({ tests }) => Object.fromEntries(tests.map(({ name, status }) => [name, status]));

describe.concurrent("the wire", () => {
  test.for([
    ["stdio", edges],
    ["HTTP", httpEdges],
  ])("bytes that are not UTF-8 fail their test over %s, and a real U+FFFD does not", async ([, server], { expect }) => {
    const raw = (name, text, encoding) => ({ name, tool: "raw", arguments: { result: textResult(text), encoding } });
    const report = await runSuite({
      server,
      rules: { "result-size": "off" },
      tests: [raw("Latin-1", "café", "latin1"), raw("real", `${"\ufffd".repeat(100_000)}é`)],
    });
    expect(statuses(report)).toEqual({ "Latin-1": "failed", real: "passed" });
    expect(report.findings).toMatchObject([{ rule: "invalid-utf8", evidence: expect.stringContaining("caf\ufffd") }]);
  });

  test("a session that the server ends is replaced, with its subscriptions, unless the step expects the 404", async ({
    expect,
  }) => {
    const report = await runSuite({
      server: { ...httpEdges, env: { EDGES_SEEN: "${root}/seen" } },
      tests: [
        { name: "ends it", steps: [{ subscribe: "a://b" }, { tool: "logout" }] },
        { name: "goes on", parallel: [{ tool: "touch" }, { tool: "touch" }] },
        { name: "expects it", steps: [{ tool: "logout" }, { tool: "touch", expect: { error: { status: 404 } } }] },
        { name: "goes on again", tool: "touch" },
      ],
    });
    expect(report).toMatchObject({ code: 0, counts: { passed: 4 }, findings: [] });
    const seen = report.project.read("seen");
    expect([/^initialize/gm, /^resources\/subscribe/gm, /"touch"/g].map((each) => seen.match(each).length)).toEqual([
      3, 3, 3,
    ]);
  });

  test("a session that ends in the middle of a test fails it, and one after another is named", async ({ expect }) => {
    const logout = (name) => ({ name, tool: "logout" });
    const [within, between] = await Promise.all([
      runSuite({ server: httpEdges, tests: [{ name: "t", steps: [{ tool: "logout" }, { tool: "touch" }] }] }),
      runSuite({ server: httpEdges, tests: ["a", "b", "c"].map(logout) }),
    ]);
    expect(within.code).toBe(1);
    expect(within.findings.map(({ message }) => message)).toEqual([
      expect.stringContaining("404"),
      "the server ended its session in the middle of the test",
    ]);
    expect(between).toMatchObject({ code: 0, findings: [{ rule: "session-lost", severity: "warning" }] });
  });

  test("no task is asked of a server that does not declare tasks", async ({ expect }) => {
    const report = await runSuite({
      server: { ...edges, env: { EDGES_SEEN: "${root}/seen" } },
      tests: [{ name: "t", tool: "touch", task: true }],
    });
    expect(report).toMatchObject({ code: 3, tests: [{ reason: expect.stringContaining("does not declare") }] });
    expect(report.project.read("seen")).not.toContain("tools/call");
  });
});
