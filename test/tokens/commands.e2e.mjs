import { countTokens as byLibrary } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { RESULT_LIMITS } from "../../src/rules/hosts/result-limits.js";
import { object, summary, tool } from "../check/cases.mjs";
import { linkedProject } from "../code/in-code.mjs";
import { fixture, fixturePath, project } from "../harness.mjs";

const server = { command: ["node", fixturePath("offering.mjs")] };
const replying = (text) => ({ "tools/call 0": { result: { content: [{ type: "text", text }] } } });

describe("a result that every host cuts", () => {
  const folder = (config) =>
    project({
      "offer.json": {
        tools: [tool("dump", object(), { annotations: { readOnlyHint: true } })],
        replies: replying("a row of the table\n".repeat(30_000)),
      },
      "wiretrial.yaml": { server, ...config },
      "a.mcp.yaml": { tests: [{ name: "dumps", tool: "dump" }] },
      "roomy.yaml": { id: "claude-code", resultLimit: { characters: 1_000_000 } },
    });
  const sizeOf = ({ findings }) => findings.filter(({ rule }) => rule === "result-size");

  test("is a warning that names them all", async () => {
    const report = await folder().report(["run"]);
    const message = `the result is too long for ${Object.keys(RESULT_LIMITS).join(", ")}`;
    expect(report).toMatchObject({ code: 0, findings: [{ rule: "result-size", severity: "warning", message }] });
  });

  test.for([[["run"]], [["fuzz", "--cases", "1"]]])("is an error in %j with --host", async ([words]) => {
    const report = await folder().report([...words, "--host", "claude-code"]);
    expect(report.code).toBe(1);
    expect(sizeOf(report)).toMatchObject([
      { severity: "error", reproduce: expect.stringContaining("--host claude-code") },
    ]);
  });

  test("is an error in call, with `hosts` in the config", async () => {
    const { code, stdout, stderr } = await folder({ hosts: ["claude-code"] }).run(["call", "dump"]);
    expect(code).toBe(1);
    expect(stdout + stderr).toContain("the result is too long for claude-code");
  });

  test("a profile with a built-in id replaces that host's limit", async () => {
    const report = await folder({ hosts: ["roomy.yaml", "claude-code"] }).report(["run"]);
    expect(sizeOf(report)).toMatchObject([
      { severity: "warning", evidence: expect.not.stringContaining("claude-code") },
    ]);
  });
});

test("fuzz does not blame a tool for returning the long text that it was sent", async () => {
  const folder = project({
    "wiretrial.yaml": { server: { command: fixture() }, hosts: ["claude-code"], budget: { result: 10_000 } },
  });
  const report = await folder.report(["fuzz", "--tools", "echo", "--cases", "3", "--seed", "1"]);
  expect(folder.events().some((event) => JSON.stringify(event.message?.result ?? "").includes("runes:"))).toBe(true);
  expect(summary(report).filter((line) => /result-size|token-budget/.test(line))).toEqual([]);
});

describe("check", () => {
  const instructions = "Suche zuerst, und bestelle dann. 先搜索。";
  const tools = [tool("short"), tool("wordy", object(), { description: "Finds orders by their text. ".repeat(20) })];
  const [short, wordy] = tools.map(({ name, description, inputSchema }) =>
    byLibrary(JSON.stringify({ name, description, inputSchema })),
  );
  const total = short + wordy + byLibrary(instructions);
  const check = (budget) => {
    const contents = [{ uri: "notes://all", text: " cat".repeat(50) }];
    const resources = [{ uri: "notes://all", name: "all" }];
    const offer = { instructions, tools, resources, replies: { "resources/read 0": { result: { contents } } } };
    return project({ "offer.json": offer, "wiretrial.yaml": { server, budget } }).report(["check"]);
  };
  const overBudget = ({ findings }) => findings.filter(({ rule }) => rule === "token-budget");

  test("counts the definitions, and passes a budget that they just fit", async () => {
    const report = await check({ definitions: total, result: 50 });
    expect(report.server.tokens).toBe(total);
    expect(report.server.costliest.slice(0, 2)).toEqual([
      { name: "wordy", tokens: wordy },
      { name: "short", tokens: short },
    ]);
    expect(report.test("token-budget").status).toBe("passed");
    expect(overBudget(report)).toEqual([]);
  });

  test("fails both budgets, and blames no host", async () => {
    const report = await check({ definitions: total - 1, result: 49 });
    expect(report.code).toBe(1);
    expect(overBudget(report)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ subject: "notes://all", message: "the result has 50 tokens, over the budget of 49" }),
        expect.objectContaining({
          message: `the definitions have ${total} tokens, over the budget of ${total - 1}`,
          evidence: expect.stringContaining(`wordy ${wordy}`),
        }),
      ]),
    );
    expect(JSON.stringify(report.hosts)).not.toContain("token-budget");
  });
});

test("in code, a call and the matcher take `tokens`, and the budget holds", async () => {
  const folder = linkedProject({
    "wiretrial.yaml": { server: { command: fixture() }, budget: { result: 10 } },
    "vitest.config.mjs": "export default { test: { testTimeout: 60000, server: { deps: { external: [/dist/] } } } };",
    "size.test.mjs": `import { createTest, expect } from "wiretrial/vitest";
      const test = createTest();
      const echo = (mcp, tokens, options) => mcp.callTool("echo", { text: " cat".repeat(tokens) }, options);
      test("fits", async ({ mcp }) => {
        const reply = await echo(mcp, 3, { expect: { tokens: { $lt: 4 } } });
        expect(reply).toMatchReply({ tokens: 3 });
        expect(reply).not.toMatchReply({ tokens: { $lt: 3 } });
      });
      test("over its own limit", ({ mcp }) => echo(mcp, 4, { expect: { tokens: { $lt: 4 } } }));
      test("over the budget", ({ mcp }) => echo(mcp, 11));`,
  });
  await folder.run(["node_modules/vitest/vitest.mjs", "run", "--reporter=json", "--outputFile=results.json"], {
    program: [process.execPath],
  });
  expect(JSON.parse(folder.read("results.json")).testResults[0].assertionResults).toMatchObject([
    { status: "passed" },
    { status: "failed", failureMessages: [expect.stringContaining("(at tokens)")] },
    { status: "failed", failureMessages: [expect.stringContaining("over the budget of 10")] },
  ]);
});
