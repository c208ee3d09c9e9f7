import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { beforeAll, describe, expect, test } from "vitest";
import { ReportBuilder } from "../../src/core/report-builder.js";
import { formatMarkdown } from "../../src/report/markdown.js";
import { add, fixture, project } from "../harness.mjs";
import { casesOf, everyReporter, FILE_REPORTERS, parseXml, workflowCommands } from "./reports.mjs";

const SECRET = "s3cr3t-<&>-value";
const HOSTILE = [
  "</script><img src=x onerror=alert(1)> ]]> &amp; \u0000\u0008\uffff \x1b]0;title\x07\x1b[2J",
  "```",
  "# heading [link](http://127.0.0.1/) @someone </details> 100%0A",
  "::error::forged",
  "  ::add-mask::adds\r::warning::forged ##[error]forged",
].join("\n");
const NAME = '`a` | <b>c</b>, "d"\n::error::name';

const suite = `tests:
  - name: adds
    tool: add
    arguments: { a: 1, b: 2 }
  - name: ${JSON.stringify(NAME)}
    tool: fail
    arguments: ${JSON.stringify({ message: HOSTILE, stderr: `${HOSTILE} \${env.API_TOKEN}` })}
  - name: has no set-up
    setup:
      - run: no-such-program
    tool: count
  - name: not yet
    skip: ${JSON.stringify(HOSTILE)}
    tool: count
`;

describe("a run with each outcome, hostile text and a secret", () => {
  let folder;
  let run;
  beforeAll(async () => {
    folder = project({ "server/wiretrial.yaml": { server: { command: fixture() } }, "server/a,b: é.mcp.yaml": suite });
    folder.write("summary.md", "An earlier step.\n");
    const env = { API_TOKEN: SECRET, GITHUB_WORKSPACE: folder.root, GITHUB_STEP_SUMMARY: folder.path("summary.md") };
    const files = everyReporter("../live").slice(0, -2);
    run = await folder.run(["run", "-vv", "--reporter", "github", ...files], { env, cwd: "server" });
  });

  test("JUnit is well-formed, and tells the outcomes apart", () => {
    const xml = folder.read("live/junit");
    expect(parseXml(xml)).toMatchObject({ tag: "testsuites", tests: "4", failures: "1", errors: "1", skipped: "1" });
    const [passed, failed, skipped, errored] = casesOf(xml);
    expect(passed).toMatchObject({ name: "adds", file: "a,b: é.mcp.yaml", line: "2", children: [] });
    expect(failed.name).toBe(NAME.replace("\n", "\\n"));
    expect(failed.children).toMatchObject([{ tag: "failure", type: "expectation" }, { tag: "system-err" }]);
    expect(failed.children[0].text).toMatch(/a,b: é\.mcp\.yaml:6:\d+\n.*rerun {3}wiretrial run/s);
    expect(failed.children[1].text).toContain("</script><img src=x onerror=alert(1)> ]]> &amp; \\u0000");
    expect(errored.children).toMatchObject([{ tag: "error", message: expect.stringContaining("no-such-program") }]);
    expect(skipped.children).toMatchObject([{ tag: "skipped", message: expect.stringContaining("]]>") }]);
  });

  test("Markdown has no markup but our own", () => {
    const html = marked.parse(folder.read("live/markdown"));
    const tags = new Set(Array.from(html.matchAll(/<(\w+)/g), ([, tag]) => tag));
    expect([...tags].sort()).toEqual(["code", "details", "h2", "li", "p", "pre", "summary", "ul"]);
    const prose = html
      .replace(/<code.*?<\/code>/gs, "")
      .replace(/<.*?>|[\d.]+m?s\b/g, " ")
      .replace(/\s+/g, " ");
    expect(prose).toBe(
      " ❌ Failed: 1 passed, 1 failed, 1 errored, 1 skipped in 4 tests passed in failed in skipped: errored in ",
    );
    expect(html).toContain("&lt;/script&gt;");
  });

  test("GitHub gets one annotation a fault, at its line, and the summary is added to", () => {
    const file = "server/a,b: é.mcp.yaml";
    expect(workflowCommands(run.stdout + run.stderr)).toMatchObject([
      {
        name: "error",
        file,
        line: "6",
        title: expect.stringContaining("<b>c</b>,"),
        message: expect.stringContaining("100%0A"),
      },
      { name: "error", file, line: "10", message: expect.stringContaining("no-such-program") },
    ]);
    expect(run.stdout).toContain("1 passed, 1 failed");
    expect(folder.read("summary.md")).toBe(`An earlier step.\n${folder.read("live/markdown")}`);
  });

  test("no report holds a control character, or a line that CI would obey", () => {
    for (const name of ["junit", "markdown"]) expect(workflowCommands(folder.read(`live/${name}`))).toEqual([]);
    for (const text of [run.stdout, ...folder.list("live").map((name) => folder.read(`live/${name}`))])
      expect(text.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  });

  test("the secret is in no file that the run wrote", () => {
    const written = readdirSync(folder.root, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const texts = written.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
    expect([run.stdout, ...texts].filter((text) => text.includes("s3cr3t"))).toEqual([]);
    expect(texts.filter((text) => text.includes("[redacted")).length).toBeGreaterThan(5);
  });

  test("`report` gives the same reports and the same exit code from the log", async () => {
    const again = await folder.run(["report", "-vv", ...everyReporter("../again")], { cwd: "server" });
    expect([run.code, again.code]).toEqual([1, 1]);
    for (const name of FILE_REPORTERS.slice(0, -1))
      expect(folder.read(`again/${name}`)).toBe(folder.read(`live/${name}`));
    expect(folder.list("server/.wiretrial/runs")).toHaveLength(1);
  });
});

test.concurrent("in JUnit, each test that a fault hit has its own step", async () => {
  const tests = [
    { name: "first", ...add },
    { name: "second", steps: [{ tool: "count" }, add] },
  ];
  const folder = project({ "a.mcp.json": { tests } });
  const { stdout } = await folder.run(["run", "--reporter", "junit", "--", ...fixture("output-schema")]);
  expect(casesOf(stdout).map(({ children: [{ type, text }] }) => [type, text.split("\n")[0]])).toEqual([
    ["output-schema", "FAIL  a.mcp.json › first"],
    ["output-schema", "FAIL  a.mcp.json › second › step 2"],
  ]);
});

test.concurrent("`check` is told in its own form, live and from its log", async () => {
  const folder = project();
  const live = await folder.run(["check", ...everyReporter("live"), "--", ...fixture("banner")]);
  const again = await folder.run(["report"]);
  expect(again).toEqual(live);
  expect(folder.read("live/markdown")).toMatch(/```text\nHosts\n/);
  expect(parseXml(folder.read("live/junit")).failures).toBe(`${JSON.parse(folder.read("live/json")).counts.failed}`);
  expect(workflowCommands(folder.read("live/github"))).toContainEqual(
    expect.objectContaining({ name: "error", message: expect.stringMatching(/^stdout-noise: /) }),
  );
});

test("a summary that would be too large for GitHub keeps the failures, and says what it left out", () => {
  const tests = Array.from({ length: 500 }, (_, index) => ({
    id: `${index}`,
    name: `é${index}`,
    status: "passed",
    durationMs: 1,
  }));
  const findings = [{ rule: "r", severity: "error", subject: "s", message: "the fault", tests: ["499"] }];
  const counts = { passed: 500, failed: 0, errored: 0, skipped: 0 };
  const text = formatMarkdown({ command: "run", status: "failed", durationMs: 1, counts, tests, findings }, 2000);
  expect(Buffer.byteLength(text)).toBeLessThan(2300);
  expect(text).toContain("the fault");
  expect(text).toContain(`Left out for lack of space: ${500 - text.match(/^- /gm).length} tests.`);
});

test.concurrent.for([
  [["json", "github"], "two reporters would both write to stdout"],
  [["json=r", "junit=./r"], "two reporters would both write"],
  [["junt"], 'Did you mean "junit"?'],
])("--reporter %j is exit 2", async ([names, message]) => {
  const { code, stderr } = await project().run([
    "check",
    ...names.flatMap((name) => ["--reporter", name]),
    "--",
    ...fixture(),
  ]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
});

test.concurrent("an invalid suite leaves no older report standing, and is annotated", async () => {
  const folder = project({ "a.mcp.yaml": "tets: []", "junit.xml": "<testsuites/>" });
  const { code, stdout } = await folder.run(["run", "--reporter", "github", "--reporter", "junit=junit.xml"]);
  expect([code, folder.read("junit.xml")]).toEqual([2, ""]);
  expect(workflowCommands(stdout)).toMatchObject([
    { name: "error", file: "a.mcp.yaml", line: "1", message: expect.stringContaining("tests") },
  ]);
});

test("of a test that a runner tried again, only the last try counts", () => {
  const summary = new ReportBuilder();
  const finding = { rule: "expectation", severity: "error", subject: "a", message: "wrong" };
  const tried = (status, ...events) => [
    { type: "test-start", id: "a" },
    ...events,
    { type: "test-end", id: "a", status },
  ];
  const events = [
    ...tried("failed", { type: "finding", finding }, { type: "kept", folder: "k", tests: ["a"] }),
    ...tried("passed"),
  ];
  for (const event of events) summary.add({ ...event, test: "a" });
  expect(summary.report()).toMatchObject({
    counts: { passed: 1, failed: 0 },
    findings: [],
    tests: [{ status: "passed" }],
  });
  expect(summary.report().tests[0].kept).toBeUndefined();
});

test.concurrent("a refused --out keeps its own report.html", async () => {
  const folder = project({ "site/report.html": "mine" });
  const { code } = await folder.run(["check", "--out", "site", "--reporter", "html", "--", ...fixture()]);
  expect([code, folder.read("site/report.html")]).toEqual([2, "mine"]);
});
