import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { schedule } from "../../src/runner/run.js";
import { add, fixture, httpFixture, isWindows, project, runSuite, until } from "../harness.mjs";

const server = { command: fixture() };
const counts = (name, count, more) => ({ name, tool: "count", expect: { data: { count } }, ...more });
const fails = (name) => ({ name, tool: "fail", arguments: { message: "no" } });
const statuses = ({ tests }) => Object.fromEntries(tests.map(({ name, status }) => [name, status]));

test.concurrent("a file shares a server, unless a test or `isolate` asks for its own", async () => {
  const report = await project({
    "a.mcp.json": { server, tests: [counts("first", 1), counts("own", 1, { env: { A: 1 } }), counts("second", 2)] },
    "b/b.mcp.json": { server, isolate: "test", tests: [counts("fresh", 1, { each: [{ n: 1 }, { n: 2 }] })] },
    "node_modules/c.mcp.json": "not even JSON",
    ".mcp.json": { mcpServers: {} },
  }).report(["run"]);
  expect(statuses(report)).toEqual({
    first: "passed",
    second: "passed",
    own: "passed",
    "fresh [n=1]": "passed",
    "fresh [n=2]": "passed",
  });
});

test.concurrent.for([
  ["above", "env: { A: b }\nteardown: [{ shell: 'echo x >> \"$root/order\"' }]\n", ""],
  ["below", "", "env: { A: b }\nteardown: [{ shell: 'echo x >> \"$root/order\"' }]\n"],
])("a server that starts early has the settings %s the tests, and one teardown", async ([, above, below]) => {
  const tests = "tests:\n- { name: a, tool: about, expect: { data: { env: { A: b } } } }\n- { name: b, tool: count }\n";
  const folder = project({ "a.mcp.yaml": above + tests + below });
  expect(await folder.report(["run", "--", ...fixture()])).toMatchObject({ code: 0 });
  expect([folder.pids().length, folder.read("order")]).toEqual([1, "x\n"]);
});

test.concurrent("a banner fails the run, but not the tests that share the server", async () => {
  const report = await runSuite({ server: { command: fixture("banner") }, tests: [counts("a", 1), counts("b", 2)] });
  expect(statuses(report)).toEqual({ "start-up and shutdown": "failed", a: "passed", b: "passed" });
  expect(report.code).toBe(1);
});

test.concurrent("a server that cannot start is one finding, and no test vanishes", async () => {
  const report = await runSuite({
    server: { command: fixture("exit-at-start") },
    tests: [counts("a", 1), { name: "b", ...add, expect: "error" }],
  });
  expect(report.counts).toEqual({ passed: 0, failed: 3, errored: 0, skipped: 0 });
  expect(report.findings).toMatchObject([{ rule: "process-crash", tests: { length: 3 } }]);
  expect(report.project.pids()).toHaveLength(1);
});

test.concurrent("after a crash the next test gets a new server, and a lost capture gives no verdict", async () => {
  const tests = [
    { ...counts("captures", 1), capture: { sum: "$.count" } },
    { name: "crashes", ...add, capture: { sum: "$.sum" } },
    counts("goes on", 1),
    { name: "needs the sum", tool: "data", arguments: { value: "${sum}" } },
  ];
  const report = await runSuite({ server: { command: fixture("crash") }, tests });
  expect(Object.values(statuses(report))).toEqual(["passed", "failed", "passed", "errored"]);
});

test.concurrent("a doubled reply fails the test that caused it, not the next", async () => {
  const report = await runSuite({
    server: { command: fixture("doubled") },
    tests: [{ name: "cause", ...add }, counts("next", 1)],
  });
  expect(statuses(report)).toEqual({ cause: "failed", next: "passed" });
});

test.concurrent("filters, and a selection that lacks its capture", async () => {
  const folder = project({
    "wiretrial.yaml": { server },
    "a.mcp.yaml": `tests:
  - name: Makes one
    tags: [smoke]
    tool: count
    capture: { n: $.count }
  - name: uses it
    tool: data
    arguments: { value: "\${n}" }
  - name: stands alone
    tool: count
`,
  });
  const names = async (...args) => (await folder.report(["run", ...args])).tests.map(({ name }) => name);
  expect(await names("--tag", "smoke")).toEqual(["Makes one"]);
  expect(await names("--grep", "makes|uses")).toEqual(["Makes one", "uses it"]);
  expect(await names("a.mcp.yaml:10")).toEqual(["stands alone"]);
  expect(await folder.run(["run", "a.mcp.yaml:6"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('which "Makes one" captures'),
  });
  expect(await folder.run(["run", "--tag", "none"])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("No tests found"),
  });
});

test.concurrent("--bail skips the rest, with its reason", async () => {
  const report = await runSuite({ server, tests: [counts("a", 1), fails("b"), counts("c", 2)] }, ["--bail"]);
  expect(statuses(report)).toEqual({ a: "passed", b: "failed", c: "skipped" });
  expect(report.test("c").reason).toContain("--bail");
});

test.concurrent("a run in which nothing ran has no verdict", async () => {
  expect((await project().run(["run"])).code).toBe(3);
  const tests = [{ ...counts("a", 1), skip: "not today", capture: { n: "$.count" } }, counts("b", "${n}")];
  const report = await runSuite({ server, tests });
  expect(report).toMatchObject({ code: 3, status: "errored", counts: { skipped: 2 } });
  expect(report.project.survivors()).toEqual([]);
  expect(report.project.list(".wiretrial/tests")).toEqual([]);
});

test.concurrent("settings come from the config, .env, the suite, the test and the command line, in that order", async () => {
  const env = {
    A: "config",
    B: "suite",
    C: "test",
    D: "flag 1=2",
    FROM_FILE: "café",
    REAL: "real",
    SPACED: "a b",
    FALLBACK: "${root}/x",
    MCP_TEST_NAME: "sees all",
  };
  const folder = project({
    "wiretrial.yaml": {
      server: {
        command: `node '${fixture()[1]}' --fault \${env.SPACED}`,
        env: { A: "config", B: "config", C: "config", D: "config" },
      },
      env: { FALLBACK: "${env.UNSET:-${root}/x}" },
    },
    ".env": '\uFEFFFROM_FILE=café\r\nREAL=file\r\nSPACED="a b"\r\n',
    "sub dir/a.mcp.json": {
      server: { env: { B: "suite", C: "suite" } },
      tests: [
        {
          name: "sees all",
          server: { env: { C: "test", D: "test" } },
          tool: "about",
          expect: { data: { env, cwd: "${root}", argv: ["--fault", "a b"] } },
        },
        {
          name: "sees little",
          server: { inheritEnv: false, cwd: "." },
          tool: "about",
          expect: { data: { env: { REAL: { $absent: true } }, cwd: join("${root}", "sub dir") } },
        },
      ],
    },
  });
  const report = await folder.report(["run", "--env", "D=flag 1=2"], { cwd: "sub dir", env: { REAL: "real" } });
  expect(report).toMatchObject({ findings: [], counts: { passed: 2 } });
  expect(folder.list(".wiretrial")).toContain("runs");
});

test.concurrent("a server from a host's config", async () => {
  const [command, ...args] = fixture();
  const folder = project({
    ".vscode/mcp.json": `// hosts allow comments\n${JSON.stringify({ servers: { mine: { command, args, env: { WHERE: "${workspaceFolder}", WHO: "${env:WHO}" } }, other: { url: "http://127.0.0.1:1" } } })}`,
    "a.mcp.json": {
      tests: [{ name: "a", tool: "about", expect: { data: { cwd: "${root}", env: { WHERE: "${root}", WHO: "me" } } } }],
    },
  });
  expect(await folder.report(["run", "--from", ".vscode/mcp.json#mine"], { env: { WHO: "me" } })).toMatchObject({
    findings: [],
    code: 0,
  });
  expect(await folder.run(["run", "--from", ".vscode/mcp.json"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("mine, other"),
  });
  expect(await folder.run(["run", "--from", ".vscode/mcp.json#mien"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "mine"'),
  });
});

test.concurrent("a flood on stderr does not fill the log", async () => {
  const report = await runSuite({
    server: { command: ["sh", "-c", `yes | head -n 50000 >&2; exec "$@"`, "sh", ...fixture()] },
    tests: [counts("a", 1)],
  });
  const lines = report.project.events().filter(({ type }) => type === "stderr");
  expect(report.code).toBe(0);
  expect(lines.length).toBeLessThan(25_000);
  expect(lines.some(({ text }) => text.includes("sends too much"))).toBe(true);
});

test.concurrent("`delay` pauses between requests", async () => {
  const report = await runSuite({ server, delay: "300ms", tests: [counts("a", 1), counts("b", 2)] });
  const [first, second] = report.project.events().filter(({ message }) => message?.method === "tools/call");
  expect(second.atMs - first.atMs).toBeGreaterThan(295);
});

test.concurrent("no secret reaches the terminal, the log, the report or a kept log", async () => {
  const secrets = {
    real: "from-the-real-env",
    flag: "from-a-flag",
    header: "from-a-header",
    listed: "tiny",
    suite: 'from "the" suite',
  };
  const all = Object.values(secrets).join(" ");
  const folder = project({
    "a.mcp.json": {
      server: { ...httpFixture(), env: { MY_PASSWORD: secrets.suite } },
      secrets: [secrets.listed],
      tests: [
        {
          name: "leaks",
          steps: [
            { tool: "log", arguments: { stderr: all, file: all } },
            { tool: "about", expect: { text: all } },
          ],
        },
      ],
    },
  });
  const args = [
    "run",
    "-vv",
    "--env",
    `API_KEY=${secrets.flag}`,
    "--header",
    `Authorization: Bearer ${secrets.header}`,
  ];
  const { stdout, stderr, code } = await folder.run(args, { env: { SOME_TOKEN: secrets.real } });
  const stored = await folder.run([".wiretrial", "-type", "f", "-exec", "cat", "{}", "+"], { program: ["find"] });
  expect(code).toBe(1);
  for (const output of [stdout + stderr, stored.stdout]) {
    expect(output).toContain("[redacted]");
    expect(output).not.toMatch(/from-the|from-a|tiny|the\\*" suite/);
  }
});

test.concurrent("a captured secret is redacted even in the reply that it came from, and one in a name in the folder's", async () => {
  const steps = [
    { tool: "about", capture: { id: "$.env.MCP_TEST_ID" } },
    { tool: "fail", arguments: { message: "${id}" } },
  ];
  const report = await runSuite({
    server,
    isolate: "test",
    secrets: ["${id}", "hush"],
    tests: [{ name: "hush now", steps }],
  });
  expect(report.project.list(".wiretrial/tests")).toEqual([expect.stringMatching(/^redacted-now-/)]);
  expect(JSON.stringify(report.project.events())).not.toMatch(/redacted-now-|hush/);
});

// On Windows a signal ends a process at once. The tests in test/windows press Ctrl-C in a console.
test.concurrent.skipIf(isWindows)("Ctrl-C ends with 130, counts every test and leaves nothing running", async () => {
  const folder = project({
    "a.mcp.json": {
      server: { command: fixture("hang", "leak") },
      tests: [{ name: "hangs", ...add }, counts("later", 1)],
    },
  });
  const { child, done } = folder.start(["run", "--reporter", "json"], {
    env: { FIXTURE_RECEIVED: folder.path("received") },
  });
  await until(
    () => existsSync(folder.path("received")) && folder.read("received").includes("tools/call"),
    "the call is sent",
  );
  child.kill("SIGINT");
  const { code, stdout } = await done;
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 130, status: "interrupted", counts: { skipped: 2 } });
  expect(folder.survivors()).toEqual([]);
});

test.concurrent("a run leaves its log and report, and only the last 20 finished runs are kept", async () => {
  const old = Array.from({ length: 22 }, (_, index) => `20200101T0000${`${index}`.padStart(2, "0")}000Z-00000000`);
  const folder = project({ "a.mcp.json": { server, tests: [counts("a", 1)] } });
  await folder.run(["run"]);
  for (const [index, name] of old.entries())
    folder.write(`.wiretrial/runs/${name}/${index === 0 ? "events-0.jsonl" : "report.json"}`, "{}");
  const report = await folder.report(["run"]);
  const runs = folder.list(".wiretrial/runs");
  expect(runs.slice(0, -2)).toEqual([old[0], ...old.slice(4)]);
  expect(folder.read(`.wiretrial/runs/${runs.at(-1)}/report.json`)).toBe(report.stdout);
  const events = folder.events();
  expect([events[0].type, events.at(-1).type]).toEqual(["run-start", "run-end"]);
  expect(events.every(({ formatVersion }) => formatVersion === 1)).toBe(true);
  expect(folder.read(".wiretrial/.gitignore")).toMatch(/^\*$/m);
});

test("the scheduler runs items side by side, but never two with one lock", async () => {
  const items = [{ lock: "a" }, { lock: "a" }, {}, { lock: "b" }, { lock: "a" }, {}];
  const running = new Set();
  const together = [];
  await schedule(items, 3, async (item) => {
    running.add(item);
    together.push([...running]);
    await new Promise((resolve) => setImmediate(resolve));
    running.delete(item);
  });
  expect(together).toHaveLength(items.length);
  expect(Math.max(...together.map(({ length }) => length))).toBe(3);
  expect(Math.max(...together.map((each) => each.filter(({ lock }) => lock === "a").length))).toBe(1);
});
