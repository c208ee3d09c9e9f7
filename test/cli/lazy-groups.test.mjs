import { describe, test } from "vitest";
import { add, fixture, project } from "../harness.mjs";

const server = { command: fixture() };
/** Only the first file's plan is kept, and the files run in order. */
const run = (folder, keptTests = 1) => folder.report(["run", "--workers", "1"], { limits: { keptTests } });
const node = (code) => ({ run: ["node", "-e", code, "${root}"] });
const statuses = ({ tests }) => tests.map(({ name, status }) => `${name} ${status}`);

describe.concurrent("a file that is planned again at its turn", () => {
  test("gives the same report as one whose plan was kept", async ({ expect }) => {
    const files = {
      "wiretrial.yaml": { server },
      "a.mcp.json": { tests: [{ name: "first", ...add }] },
      "b.mcp.yaml": `tests:
  - { name: wrong, tool: add, arguments: { a: 1, b: 2 }, expect: { data: { sum: 4 } } }
  - { name: later, skip: not yet, list: tools }
  - { name: alone, isolate: test, sleep: 1ms }
`,
      "c.mcp.mjs": "export default { tests: [{ name: 'in code', sleep: '1ms' }] };",
    };
    const [kept, planned] = await Promise.all([run(project(files), 100), run(project(files))]);
    const steady = ({ tests, findings }) => ({
      tests: tests.map(({ durationMs, kept, ...rest }) => rest),
      findings: findings.map(({ message, location, tests }) => ({ message, location, tests })),
    });
    expect(statuses(planned)).toEqual([
      "first passed",
      "wrong failed",
      "later skipped",
      "alone passed",
      "in code passed",
    ]);
    expect(steady(planned)).toEqual(steady(kept));
  });

  test("is still validated before any test runs", async ({ expect }) => {
    const folder = project({
      "a.mcp.json": { tests: [{ name: "writes", ...node("fs.writeFileSync(process.argv[1] + '/ran', '')") }] },
      "b.mcp.json": { tests: [{ name: "typo", run: "echo ${nothing}" }] },
    });
    const { code, stderr } = await folder.run(["run"], { limits: { keptTests: 1 } });
    expect([code, stderr]).toEqual([2, expect.stringContaining("b.mcp.json")]);
    expect(folder.list(".")).not.toContain("ran");
  });

  test("runs as it was when the run began", async ({ expect }) => {
    const folder = project({
      "a.mcp.json": { tests: [{ name: "edits", ...node("fs.writeFileSync(process.argv[1] + '/b.mcp.json', '{')") }] },
      "b.mcp.json": { tests: [{ name: "original", sleep: "1ms" }] },
    });
    expect(statuses(await run(folder))).toEqual(["edits passed", "original passed"]);
  });

  test("is errored if its template has gone", async ({ expect }) => {
    const report = await run(
      project({
        "template/a.txt": "",
        "a.mcp.json": {
          tests: [{ name: "removes", ...node("fs.rmSync(process.argv[1] + '/template', { recursive: true })") }],
        },
        "b.mcp.json": { workspace: "template", tests: ["one", "two"].map((name) => ({ name, sleep: "1ms" })) },
      }),
    );
    expect([report.code, statuses(report)]).toEqual([3, ["removes passed", "one errored"]]);
    expect(report.test("one").reason).toMatch(/^2 tests could not run.*the template template is not a folder/);
  });

  test.for([
    ["/a", []],
    ["/b", ["unused-stub"]],
  ])("counts once as a user of the config's stubs, when it calls %s", async ([path, rules], { expect }) => {
    const report = await run(
      project({
        "wiretrial.yaml": {
          server,
          backends: { api: [{ when: { path: "/a" }, reply: { times: 1 } }, { reply: {} }] },
        },
        "a.mcp.json": { tests: [{ name: "first", sleep: "1ms" }] },
        "b.mcp.json": { tests: [{ name: "calls", tool: "fetch", arguments: { url: `\${backend.api}${path}` } }] },
      }),
    );
    expect(report.findings.map(({ rule }) => rule)).toEqual(rules);
  });
});
