import { beforeAll, describe, expect, test } from "vitest";
import { object, tool } from "../check/cases.mjs";
import { fixture, project, runSuite } from "../harness.mjs";

const words = (tokens) => " cat".repeat(tokens);
const echo = (tokens) => ({ tool: "echo", arguments: { text: words(tokens) } });
const server = { command: fixture() };

describe("in a suite", () => {
  const both = { content: [{ type: "text", text: "ok" }], structuredContent: { body: words(50) } };
  const embedded = { content: [{ type: "resource", resource: { uri: "a:b", text: words(12) } }] };
  const tests = {
    "under a limit": { ...echo(10), expect: { tokens: { $lt: 11 } } },
    "from a variable": { ...echo(10), vars: { most: 10 }, expect: { tokens: { $lte: "${most}" } } },
    "of a file": { file: "a.txt", write: words(7), expect: { tokens: 7 } },
    "of an embedded resource": { tool: "reply", arguments: { result: embedded }, expect: { tokens: 12 } },
    "of a list": { list: "tools", expect: { tokens: { $gt: 100 } } },
    "over a limit": { ...echo(11), expect: { tokens: { $lt: 11 } } },
    "in the structured data": { tool: "reply", arguments: { result: both }, expect: { tokens: { $lt: 11 } } },
    "over the budget": { steps: [echo(101)] },
    "with a budget of its own": { budget: { result: 200 }, steps: [echo(101)] },
    "with a host of its own": { hosts: ["ours.yaml"], steps: [echo(20)] },
    "after that one": { steps: [echo(20)] },
    "with a broken profile": { hosts: ["broken.yaml"], steps: [echo(1)] },
  };
  let report;
  beforeAll(async () => {
    const files = {
      "wiretrial.yaml": { budget: { result: 100 } },
      "ours.yaml": "id: ours\nresultLimit: { tokens: 15 }\n",
      "broken.yaml": "id: broken\nresultLimit: { reads: [text] }\n",
    };
    const suite = { server, tests: Object.entries(tests).map(([name, test]) => ({ name, ...test })) };
    report = await runSuite(suite, [], { files });
  });

  test.for([
    ["under a limit"],
    ["from a variable"],
    ["of a file"],
    ["of an embedded resource"],
    ["of a list"],
    ["over a limit", "expectation", /11, got 11 \(at tokens\)/],
    ["in the structured data", "expectation", /got 5\d \(at tokens\)/],
    ["over the budget", "token-budget", /^the result has 101 tokens, over the budget of 100$/],
    ["with a budget of its own"],
    ["with a host of its own", "result-size", /^the result is too long for ours$/],
    ["after that one"],
  ])("%s", ([name, rule, message]) => {
    const findings = rule ? [{ rule, message: expect.stringMatching(message) }] : [];
    expect(report.test(name)).toMatchObject({ status: rule ? "failed" : "passed", findings });
  });

  test("a broken profile is named with its place", () => {
    expect(report.test("with a broken profile")).toMatchObject({
      status: "errored",
      reason: expect.stringContaining("give one of characters, bytes, lines, tokens"),
      location: { file: "broken.yaml", line: 2 },
    });
  });
});

test.for([
  [{ expect: { tokens: "2000" } }, "a comparison such as { $lt: 2000 }"],
  [{ expect: { tokens: { lt: 2000 } } }, "a comparison such as { $lt: 2000 }"],
  [{ expect: { tokens: {} } }, "a comparison such as { $lt: 2000 }"],
  [{ expect: { tokens: { $lt: "many" } } }, "number"],
  [{ budget: { results: 10 } }, 'Did you mean "result"?'],
  [{ budget: { result: 0 } }, "a.mcp.json:"],
])("%j is refused", async ([keys, message]) => {
  const folder = project({ "a.mcp.json": { tests: [{ name: "a", ...echo(1), ...keys }] } });
  expect(await folder.run(["run", "--", "true"])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("contract diff gives the change in tokens", async () => {
  const contract = (...tools) => ({
    formatVersion: 1,
    revisions: ["2025-11-25"],
    capabilities: { tools: {} },
    tools,
    resources: [],
    templates: [],
    prompts: [],
  });
  const described = (name, tokens) => tool(name, object(), { description: `A${words(tokens)}` });
  const folder = project({
    "old.json": contract(described("grows", 1), described("same", 1), described("shrinks", 40)),
    "new.json": contract(described("grows", 11), described("same", 1), described("shrinks", 10)),
  });
  const { stdout, code } = await folder.run(["contract", "diff", "old.json", "new.json", "--reporter", "json=r.json"]);
  const { before, after } = JSON.parse(folder.read("r.json")).tokenChange;
  expect([code, after - before]).toEqual([0, -20]);
  expect(stdout).toContain(`The definitions go from ${before} to ${after} tokens (-20): shrinks -30, grows +10.`);
  expect((await folder.run(["contract", "diff", "old.json", "old.json"])).stdout).not.toContain("tokens");
});
