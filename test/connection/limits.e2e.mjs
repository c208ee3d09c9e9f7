import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { add, cli, fixture, fixturePath, project, runSuite } from "../harness.mjs";

const excess = (kind) => ({ command: ["node", fixturePath("excess.mjs"), kind] });
const overHttp = (kind) => ({ command: [...excess(kind).command, "${port}"], url: "http://127.0.0.1:${port}/mcp" });
const suiteFor = (server, test) => ({
  server,
  tests: [{ name: "calls", tool: "large", arguments: { megabytes: 50 }, ...test }],
});
const small = { program: [process.execPath, "--max-old-space-size=1024", cli] };

describe("with a heap of 1 GB", () => {
  test.concurrent("a reply of 50 MB passes", async () => {
    const { code } = await runSuite(suiteFor(excess("large"), { expect: { text: { $length: 50e6 } } }), [], small);
    expect(code).toBe(0);
  });

  // What is no fault in itself can only end at the timeout. The rest must end long before theirs.
  const timedOut = ["1s", "got no answer within 1s"];
  test.concurrent.for([
    ["an endless line", excess("line"), "10m", "a message is longer than 128 MiB"],
    ["endless noise", excess("noise"), "10m", "the server sends too much"],
    ["endless requests", excess("requests"), "10m", "the server sends too much"],
    ["endless stray replies", excess("replies"), "10m", "the server sends too much"],
    ["an endless HTTP body", overHttp("body"), "10m", "a message is longer than 128 MiB"],
    ["an endless event", overHttp("event"), "10m", "a message is longer than 128 MiB"],
    ["an endless refusal", overHttp("refusal"), "10m", "HTTP 500"],
    ["endless stderr", excess("long-stderr"), ...timedOut],
    ["an endless line on stderr", excess("stderr-line"), ...timedOut],
    ["a flood of notifications", excess("large-notifications"), ...timedOut],
    ["a flood of events", overHttp("events"), ...timedOut],
    ["a flood of faults", excess("bad-notifications"), "1s", "more; --reporter json has them all"],
    ["a program that talks for ever", { command: "yes", startTimeout: "10m" }, "10m", "the server sends too much"],
    ["a program that exits", { command: "ls /" }, "10m", "exited with code 0"],
  ])("%s ends in a short message and a bounded log", async ([, server, timeout, message]) => {
    const folder = project({ "a.mcp.json": suiteFor(server, { timeout }) });
    const { code, stdout, stderr } = await folder.run(["run"], small);
    expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: expect.stringContaining(message), stderr: "" });
    expect(stdout.length).toBeLessThan(7000);
    const run = `.wiretrial/runs/${folder.list(".wiretrial/runs")[0]}`;
    expect(statSync(folder.path(run, folder.list(run)[0])).size).toBeLessThan(30e6);
  });
});

describe("`limits` in the config", () => {
  const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);
  const projectWith = (limits, suite) =>
    project({ "wiretrial.yaml": { limits, server: { command: fixture() } }, "a.mcp.json": suite });
  const one = (test) => ({ tests: [{ name: "t", ...test }] });
  const deep = (depth) =>
    one({ tool: "reply", arguments: { result: { content: [], structuredContent: { a: nested(depth) } } } });

  test.concurrent("each that is set holds for a server", async () => {
    const stderr = Array.from({ length: 1000 }, (_, n) => `line ${n}`).join("\n");
    const end = { text: { $allOf: [{ $contains: "line 999" }, { $length: { $lte: 1000 } }] } };
    const tests = [
      {
        name: "stderrSize",
        steps: [
          { tool: "log", arguments: { stderr } },
          { log: "stderr", poll: "1m", expect: end },
        ],
      },
      { ...deep(300).tests[0], name: "messageDepth" },
      { name: "messageSize", tool: "echo", arguments: { text: "x".repeat(20_000) } },
      { name: "pages", server: { command: fixture("endless-cursors") }, list: "tools" },
      { name: "findings", server: excess("bad-notifications"), tool: "large", arguments: { burst: 10 } },
    ];
    const limits = {
      stderrSize: "1kB",
      messageDepth: 200,
      suiteDepth: 400,
      messageSize: "20kB",
      pages: 3,
      findings: 2,
    };
    const report = await projectWith(limits, { tests }).report(["run"]);
    const told = (name) => `${report.test(name).status} ${JSON.stringify(report.test(name).findings)}`;
    expect([report.code, ...tests.map(({ name }) => told(name))]).toEqual([
      1,
      "passed []",
      expect.stringMatching(/^failed .*nests more than 200 levels.*`limits.messageDepth`/),
      expect.stringMatching(/^failed .*longer than 20 kB.*`limits.messageSize`/),
      expect.stringMatching(/^failed .*after 3 pages \(limits.pages\)/),
      expect.stringMatching(/^passed .*more than 2 of these.*`limits.findings`/),
    ]);
  });

  test.concurrent.for([
    [{ messageDepth: 20 }, deep(300), 2, [/nests more than 100 levels.*`limits.suiteDepth`/s]],
    [{ suiteDepth: 400 }, deep(390), 0, [/1 passed/]],
    [{ suiteSize: "1 KiB" }, one({ ...add, tags: ["x".repeat(1024)] }), 2, [/larger than 1 KiB.*`limits.suiteSize`/s]],
    [
      { messageSize: 20, stderrSize: "2000MB", page: 2 },
      one(add),
      2,
      [/wiretrial\.yaml:3:.*\n.*\n.*a size with its unit/, /"2000MB".*\n.*at most 500 MiB/, /Did you mean "pages"/],
    ],
    [{}, { limits: {}, ...one(add) }, 2, [/limits.*wiretrial\.yaml/s]],
  ])("%j", async ([limits, suite, code, messages]) => {
    const result = await projectWith(limits, suite).run(["run"]);
    expect(result).toMatchObject({ code });
    for (const message of messages) expect(result.stdout + result.stderr).toMatch(message);
  });
});
