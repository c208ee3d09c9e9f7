import { beforeAll, describe, expect, test } from "vitest";
import { DEFINITION_RULES } from "../../src/rules/definitions/all.js";
import { PROBED_RULES } from "../../src/rules/probed.js";
import { fixture, project, stable } from "../harness.mjs";
import { DEFINED, object, PROBED, stdio, summary, tool } from "./cases.mjs";

describe("definitions", () => {
  const filler = Array.from({ length: 100 }, (_, index) => tool(`filler_${index}`, object({ a: { type: "array" } })));
  let report;
  let terminal;
  beforeAll(async () => {
    const folder = project({ "tools.json": [...DEFINED.map(([each]) => each), ...filler] });
    terminal = await folder.run([
      "check",
      "--reporter",
      "json=report.json",
      "--env",
      "FIXTURE_TOOLS=tools.json",
      ...stdio(),
    ]);
    report = JSON.parse(folder.read("report.json"));
  });

  test.for(DEFINED.map(([{ name }, ...expected]) => [name, expected]))("%j draws %j", ([name, expected]) => {
    const findings = report.findings.filter(({ subject }) => subject === name);
    expect(summary({ findings })).toEqual(expected.map((each) => `${each} ${name}`).sort());
    for (const { fix, source } of findings) expect(`${fix} ${source}`).toMatch(/\. (https:|measured on version \d)/);
  });

  test("the list as a whole", () => {
    const names = new Set([...DEFINED.map(([{ name }]) => name), ...filler.map(({ name }) => name)]);
    const findings = report.findings.filter(({ subject }) => !names.has(subject));
    expect(summary({ findings })).toEqual([
      "error official-client listTools",
      "note view-unchecked ui://good",
      "warning tool-count tools/list",
    ]);
  });

  test("a hundred tools with one fault are one entry, and no name repaints the terminal", () => {
    expect(terminal.stdout.match(/an array has no `items`/g)).toHaveLength(1);
    expect(terminal.stdout).toContain("and 95 more");
    expect(terminal.stdout + terminal.stderr).not.toContain("\u001b");
  });
});

test("every rule of check has a fault above", () => {
  const expected = [...Object.values(PROBED).flatMap(([, each]) => each), ...DEFINED.flatMap(([, ...each]) => each)];
  const covered = [...expected.map((each) => each.split(" ")[1]), "official-client", "tool-count", "host-incompatible"];
  expect(
    [...DEFINITION_RULES.map(({ id }) => id), ...Object.keys(PROBED_RULES)].filter((id) => !covered.includes(id)),
  ).toEqual([]);
});

test("the healthy server: the verdict, and no tool is run", async () => {
  const folder = project();
  const env = { FIXTURE_RECEIVED: folder.path("received") };
  const { stdout, code } = await folder.run(["check", "--strict", ...stdio()], { env });
  expect(stable(stdout, folder)).toBe(`fixture 1.0.0
  speaks  2024-11-05, 2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28 over stdio
  opens   in <time>
  offers  14 tools, 1 resource, 0 templates, 1 prompt
  costs   406 tokens of a model's context
  largest add 41, reply 34, fail 34, log 34, fetch 34

Hosts
  tools-only           degraded      the host does not use the server's resources, prompts, logging
  full                 compatible
  apps                 compatible
  anthropic            compatible
  claude-desktop       compatible
  claude-code 2.1.358  compatible
  codex 0.177.3        compatible
  gemini-cli 0.72.0    incompatible  10 tools: the host reads only the first page of the tools
  opencode 1.19.5      compatible
  openai               compatible
  gemini               compatible
  vscode               compatible

Skipped
  http-origin, http-session, client-isolation, http-response, auth-challenge: it is for HTTP
  app-view: no tool names an MCP Apps view
  subscription: the server declares no change notifications in 2026-07-28
  http-headers: it is for Streamable HTTP

57 passed, 21 skipped in <time>
`);
  expect(code).toBe(0);
  expect(folder.read("received").match(/"tools\/call","params":\{"name":"[^"]*"/g)).toEqual(
    Array(2).fill('"tools/call","params":{"name":"wiretrial-does-not-exist"'),
  );
});

test("named hosts and a profile of one's own turn limits into errors", async () => {
  const folder = project({
    "tools.json": [tool("list", object({ a: { type: "array" } })), tool("with.dot")],
    "wiretrial.yaml": {
      needs: ["sampling"],
      hosts: ["vscode"],
      server: { command: [...fixture(), "--era", "older"], env: { FIXTURE_TOOLS: "tools.json" } },
    },
    "ours.yaml": "id: ours\nrevisions: [2026-07-28]\nlimits:\n  - { rule: tool-count, most: 1, effect: degraded }\n",
  });
  const report = await folder.report(["check", "--host", "ours.yaml", "--host", "tools-only"]);
  expect(summary(report)).toEqual([
    "error array-items list",
    "error host-incompatible ours",
    "error host-incompatible tools-only",
    "error tool-count tools/list",
    "warning tool-name with.dot",
  ]);
  const verdicts = Object.fromEntries(report.hosts.map(({ host, verdict }) => [host, verdict]));
  expect(verdicts).toMatchObject({
    "tools-only": "incompatible",
    full: "compatible",
    vscode: "incompatible",
    gemini: "compatible",
    ours: "incompatible",
  });
  expect(report.hosts.find(({ host }) => host === "vscode").reasons).toMatchObject([
    { subjects: ["list"], source: expect.stringMatching(/^https/), date: "2025-04" },
  ]);
});

test.for([
  [["check", "--host", "vs-code", "--", "true"], 'Did you mean "vscode"?'],
  [["check", "--host", "bad.yaml", "--", "true"], /bad\.yaml:3:13.*Did you mean "array-items"/s],
  [["rules", "output-shema"], 'Did you mean "output-schema"?'],
])("%j is exit 2", async ([args, words]) => {
  const result = await project({ "bad.yaml": "id: bad\nlimits:\n  - { rule: array-item }\n" }).run(args);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
});

test.for(["no-tools-list", "cursor-loop"])(
  "no host is compatible with a server whose tools cannot be listed: %s",
  async (fault) => {
    const { hosts, findings } = await project().report(["check", "--host", "vscode", ...stdio(fault)]);
    expect([...new Set(hosts.map(({ verdict }) => verdict))]).toEqual(["incompatible"]);
    expect(findings).toContainEqual(expect.objectContaining({ rule: "host-incompatible", subject: "vscode" }));
  },
);
