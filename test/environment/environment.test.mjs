import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { readLevels } from "../../src/core/log-levels.js";
import { reservePort } from "../../src/environment/ports.js";
import { realLocation } from "../../src/environment/real-paths.js";
import { add, fixture, isWindows, project, runSuite } from "../harness.mjs";

const server = { command: fixture() };
const node = (script, ...args) => ["node", "-e", script, ...args];
const listener = (port) =>
  node("require('http').createServer((_, r) => r.end()).listen(process.argv[1], '127.0.0.1')", port);
const fetches = (path, expected, options) => ({
  tool: "fetch",
  arguments: { url: `\${backend.api}${path}`, options },
  expect: { data: expected },
});
const logs = (args) => ({ tool: "log", arguments: args });
const hostile = { tool: "data", arguments: { value: { v: "a b; exit 4 $(exit 5) $${root}" } }, capture: { v: "$.v" } };
const note = (word) => ({ shell: `echo ${word} >> "$root/order"` });

const PASSES = {
  "a command's views": {
    run: ["sh", "-c", "echo '{\"a\":1}'; echo warm >&2"],
    expect: { text: '{"a":1}\n', data: { a: 1 }, result: { exitCode: 0, stderr: "warm\n" } },
  },
  "a command runs in the workspace, with env": {
    shell: 'test "$PWD" = "$workspace" && test "$SHARED" = yes && test -n "$MCP_TEST_ID"',
  },
  "an expected exit": {
    shell: "echo no such thing >&2; exit 4",
    expect: { error: "no such thing", result: { exitCode: 4 } },
  },
  "a captured value stays one argument": { steps: [hostile, { run: "printf [%s] ${v}", expect: { text: "[${v}]" } }] },
  "a captured value stays data in a script": {
    steps: [hostile, { shell: 'printf %s "$v"; printf %s "${NOT_OURS:-}"', expect: { text: "${v}" } }],
  },
  "a named port in a script": {
    steps: [
      { shell: "printf $port_db", capture: { seen: "$" } },
      { run: "printf ${port.db}", expect: { data: "${seen}" } },
    ],
  },
  "a relative program starts at its file": { run: "./bin/hello", expect: { text: "hello\n" } },
  "a file is written and read": {
    steps: [
      { file: "a/b.json", write: { n: "${port}" } },
      { file: "${workspace}/a/b.json", expect: { data: { n: "${port}" } } },
    ],
  },
  "a missing file is an error": { file: "nothing", expect: { error: "not found" } },
  "what a script leaves running lives on": {
    steps: [
      { shell: "sleep 300 & echo $! >> $FIXTURE_PIDS; echo $!", capture: { pid: "$" } },
      { shell: "sleep 0.1; kill -0 $pid" },
    ],
  },
  "a service that is ready on a port, a URL or a line": {
    steps: [
      { start: listener("${port.a}"), ready: { port: "${port.a}" } },
      { start: listener("${port.b}"), ready: { url: "http://127.0.0.1:${port.b}/" } },
      { start: "sh -c 'echo listening \\(v1\\); exec sleep 300'", ready: { log: "listening (v1)" } },
      { tool: "fetch", arguments: { url: "http://127.0.0.1:${port.a}" }, expect: { data: { status: 200 } } },
    ],
  },
  "a log with errors": {
    steps: [
      logs({ stderr: "ERROR a\nWARN b", file: "ERROR c" }),
      { log: "stderr", expect: { data: { errors: 1, warnings: 1 } } },
      { log: "MCP_LOG_FILE", expect: { result: { errors: ["ERROR c"] } } },
      { file: "x.log", write: "ERROR d\n" },
    ],
  },
  "the next test has its own part of each log": {
    steps: [
      logs({ file: "INFO e" }),
      { shell: "echo INFO f >> x.log" },
      { log: "stderr", expect: { text: "", data: { errors: 0 } } },
      { log: "MCP_LOG_FILE", expect: { text: "INFO e\n" } },
      { log: "*.log", expect: { text: "INFO f\n" } },
    ],
  },
  "stubs answer in order, the test's first": {
    vars: { busy: 429 },
    backends: { api: [{ when: { path: "/alerts" }, reply: { status: "${busy}", text: "slow down" }, times: 1 }] },
    steps: [
      fetches("/alerts?limit=3", { status: 429, body: "slow down" }),
      fetches("/alerts?limit=3", { status: 200, type: "application/json", body: '["a"]' }),
    ],
  },
  "the requests of this test": {
    steps: [
      fetches(
        "/items?n=1&n=2",
        { status: 201, body: "from a file" },
        { method: "POST", headers: { "X-Tries": "2" }, body: '{"query":3}' },
      ),
      {
        backend: "api",
        expect: {
          data: [
            { method: "POST", path: "/items", query: { n: [1, 2] }, headers: { "X-Tries": 2 }, json: { query: 3 } },
          ],
          "$[0].headers['x-tries']": 2,
        },
      },
    ],
  },
};

/** Each with its outcome, and what that must say. */
const GOES_WRONG = {
  "a command that fails": [
    { shell: "echo half done; echo the cause >&2; false; echo never" },
    /^failed .*exit code 1.*half done\nthe cause$/s,
  ],
  "a killed command as the expected error": [{ shell: "kill -9 $$", expect: "error" }, /^failed .*killed by SIGKILL/],
  "a slow command as the expected error": [
    { shell: "echo $$ >> $FIXTURE_PIDS; exec sleep 300", timeout: "300ms", expect: "error" },
    /^failed .*did not finish within 300ms/,
  ],
  "a missing program": [{ run: "no-such-program", expect: "error" }, /^errored .*"no-such-program".*not found/],
  "a dead service": [
    { start: "sh -c 'echo bad flag; exit 2'", ready: { port: "${port.dead}" } },
    /^failed .*exited with code 2 before it was ready.*bad flag/s,
  ],
  "a service that is never ready": [
    { start: "sleep 300", ready: { log: "up" }, timeout: "100ms" },
    /^failed .*not ready within 100ms/,
  ],
  "a word that only ends in the awaited one": [
    { start: "sh -c 'echo Address already in use; sleep 0.3; exit 1'", ready: { log: "ready" } },
    /^failed .*before it was ready/,
  ],
  "a pipe as a file": [{ steps: [{ run: "mkfifo pipe" }, { file: "pipe" }] }, /^errored .*is a pipe/],
  "a variable that would steer the shell": [{ vars: { PATH: "a" }, shell: "true" }, /^errored .*PATH would replace/],
  "a port that is already taken": [
    { start: "sleep 300", ready: { port: "${port.a}" } },
    /^errored .*answers before its service was started/,
  ],
  "a path out of the workspace": [{ file: "${workspace}/../escaped", write: "x" }, /^errored .*leaves the workspace/],
  "a link out of the workspace": [
    { steps: [{ shell: 'ln -s "$root/escaped" out' }, { file: "out", write: "x" }] },
    /^errored .*leaves the workspace/,
  ],
  "a missing log": [{ log: "gone/*.log", expect: { data: { errors: 0 } } }, /^failed .*no log/],
  "a log with no levels": [
    { steps: [logs({ stderr: "something broke" }), { log: "stderr", expect: { data: { errors: 0 } } }] },
    /^failed .*no line of the log has a level/s,
  ],
  "an error in the log": [
    { steps: [logs({ stderr: "ERROR the index is gone" }), { log: "stderr", expect: { data: { errors: 0 } } }] },
    /^failed .*expected 0, got 1.*the index is gone/s,
  ],
  "a request with no stub, though the tool succeeds": [
    fetches("/alerts?limit=4", { status: 501 }),
    /^failed no stub .*GET \/alerts/,
  ],
  "a failed set-up": [
    { ...add, setup: [{ shell: "echo no compiler >&2; exit 1" }] },
    /^errored set-up step 1 failed.*no compiler/s,
  ],
  "a failed teardown": [{ ...add, teardown: [{ run: "false" }] }, /^errored teardown step 1 failed/],
  "a missing program is required": [
    { ...add, requires: ["no-such-program"] },
    /^skipped it requires the program no-such-program/,
  ],
  "a missing variable is required": [
    { tool: "echo", arguments: { text: "${env.NEVER_SET}" }, requires: [{ env: "NEVER_SET" }] },
    /^skipped .*NEVER_SET/,
  ],
  "a closed port is required": [{ ...add, requires: [{ port: "${port.closed}" }] }, /^skipped .*nothing listens/],
};

describe("steps", () => {
  let report;
  let folder;
  beforeAll(async () => {
    const api = [
      { when: { method: "get", path: "/alerts", query: { limit: 3 } }, reply: { json: ["a"] } },
      {
        when: { json: { query: 3 }, headers: { "x-tries": 2 } },
        reply: { status: 201, file: "reply.txt", delay: "10ms" },
      },
    ];
    const tests = [...Object.entries(PASSES), ...Object.entries(GOES_WRONG).map(([name, [test]]) => [name, test])].map(
      ([name, test]) => ({ name, ...test }),
    );
    folder = project({
      "a.mcp.json": { server, env: { SHARED: "yes" }, backends: { api }, tests },
      "bin/hello": "#!/bin/sh\necho hello",
      "reply.txt": "from a file",
    });
    chmodSync(folder.path("bin/hello"), 0o755);
    report = await folder.report(["run"]);
  });

  test.for(Object.keys(PASSES))("passes: %s", (name) => {
    expect(report.test(name)).toMatchObject({ findings: [], status: "passed" });
  });

  test.for(Object.entries(GOES_WRONG))("%s", ([name, [, says]], { skip }) => {
    skip(isWindows && /^a (killed command|pipe)/.test(name), "Windows has no signals, and no pipes among its files");
    const { status, reason, evidence, findings } = report.test(name);
    const [finding] = findings;
    expect(`${status} ${[reason, evidence, finding?.message, finding?.evidence].filter(Boolean).join(" ")}`).toMatch(
      says,
    );
  });

  test("nothing is left running, and nothing was written outside", () => {
    expect(folder.survivors()).toEqual([]);
    expect(existsSync(folder.path("escaped"))).toBe(false);
  });
});

// On Windows a service is ended by force, so it cannot note that it stops.
test.concurrent.skipIf(isWindows)(
  "set-up goes inward and teardown outward, with the server and the services alive until it is done",
  async () => {
    const service = (name) => ({
      start: ["sh", "-c", `trap 'echo ${name} stops >> "$0"; exit' TERM; echo up; sleep 300 & wait`, "${root}/order"],
      ready: { log: "up" },
    });
    const folder = project({
      "wiretrial.yaml": {
        server,
        globalSetup: [note("global")],
        globalTeardown: [note("global teardown")],
        setup: [note("config"), service("first")],
        teardown: [note("config teardown")],
      },
      "a.mcp.json": {
        setup: [{ shell: "echo '\"made in set-up\"'", capture: { made: "$" } }, service("second")],
        server: { env: { MADE: "${made}" } },
        teardown: [{ run: "false" }, add, { run: "sh -c 'exit 2'" }, note("suite teardown")],
        tests: [
          {
            name: "fails",
            steps: [
              note("test"),
              { tool: "about", expect: { data: { env: { MADE: "made in set-up" } } } },
              { run: "false" },
            ],
            teardown: [note("test teardown"), { run: "false" }],
          },
        ],
      },
    });
    const { stdout, code } = await folder.run(["run"]);
    expect(folder.read("order").trim().split("\n")).toEqual([
      "global",
      "config",
      "test",
      "test teardown",
      "suite teardown",
      "config teardown",
      "second stops",
      "first stops",
      "global teardown",
    ]);
    expect(stdout.match(/(?<=\^ ).*/g)).toEqual([
      "expected success, got the exit code 1",
      "teardown step 1 failed: expected success, got the exit code 1",
      "teardown step 3 failed: expected success, got the exit code 2",
      "teardown step 2 failed: expected success, got the exit code 1",
    ]);
    expect(code).toBe(1);
  },
);

test.concurrent("the global set-up runs once, and its captures, ports and folder are every suite's", async () => {
  const steps = [
    { tool: "fetch", arguments: { url: "http://127.0.0.1:${port.shared}" }, expect: { data: { status: 200 } } },
    { shell: 'cat "$global/token"', expect: { text: "${token}" } },
    { shell: 'echo $port_own >> "$root/own"' },
  ];
  const folder = project({
    "wiretrial.yaml": {
      server: { ...server, env: { OWN: "${port.own}", API_TOKEN: "${token}" } },
      rules: { "secret-leak": "off" },
      globalSetup: [
        note("once"),
        { start: listener("${port.shared}"), ready: { port: "${port.shared}" } },
        { shell: "printf secret-$unique | tee token", capture: { token: { text: ".+" } } },
      ],
    },
    "a.mcp.json": { tests: [{ name: "a", steps: [...steps, { tool: "about" }] }] },
    "b.mcp.json": { tests: [{ name: "b", steps }] },
  });
  expect(await folder.report(["run"])).toMatchObject({ findings: [], code: 0 });
  expect(folder.read("order")).toBe("once\n");
  expect(new Set(folder.read("own").trim().split("\n")).size).toBe(2);
  expect(JSON.stringify(folder.events())).not.toMatch(/secret-u/);
  expect(folder.list(".wiretrial/tests")).toEqual([]);
});

test.concurrent("a failed global set-up errors every test, and its teardown still runs", async () => {
  const config = { server, globalSetup: [{ shell: "echo no cluster; exit 1" }], globalTeardown: [note("teardown")] };
  const folder = project({
    "wiretrial.yaml": config,
    "a.mcp.json": {
      tests: [
        { name: "a", ...add },
        { name: "b", ...add },
      ],
    },
  });
  const { stdout, code } = await folder.run(["run"]);
  expect([code, stdout.match(/^ +no cluster/gm).length, folder.read("order")]).toEqual([3, 1, "teardown\n"]);
  expect(stdout).toContain("3 errored");
});

test.concurrent("the config's requirements come before its global set-up, and --strict makes a skip an error", async () => {
  const config = {
    server,
    requires: [{ port: await reservePort() }],
    globalSetup: [note("set-up")],
    globalTeardown: [note("teardown")],
  };
  const folder = project({ "wiretrial.yaml": config, "a.mcp.json": { tests: [{ name: "a", ...add }] } });
  expect((await folder.report(["run"])).counts).toMatchObject({ skipped: 1, errored: 0 });
  expect((await folder.report(["run", "--strict"])).counts).toMatchObject({ skipped: 0, errored: 1 });
  expect(existsSync(folder.path("order"))).toBe(false);
});

test.concurrent("a service that dies later is named", async () => {
  const steps = [
    {
      start: "sh -c 'echo up; until [ -e go ]; do sleep 0.02; done; echo out of memory; exit 9'",
      ready: { log: "up" },
      capture: { pid: "$.pid" },
    },
    { file: "go", write: "" },
    { shell: "while kill -0 $pid; do sleep 0.02; done; sleep 0.3" },
  ];
  const { findings } = await runSuite({ tests: [{ name: "a", steps }] });
  expect(findings).toMatchObject([{ rule: "service-exit", severity: "warning", evidence: "up\nout of memory" }]);
});

test.concurrent("a test cannot change its template, also not through a link", async () => {
  const script =
    "for file in plain relative absolute roundabout outside linked/inner; do cat $file; echo changed > $file; done; echo new > dangling";
  const folder = project({
    "a.mcp.json": {
      tests: [
        {
          name: "a",
          steps: [
            { shell: script, expect: { text: "1changed\nchanged\nchanged\n23" } },
            { tool: "about", expect: { data: { cwd: "${workspace}" } } },
          ],
        },
      ],
    },
    "my template/plain": "1",
    "elsewhere/file": "2",
    "elsewhere/folder/inner": "3",
  });
  const links = {
    relative: "plain",
    absolute: folder.path("my template/plain"),
    roundabout: "../my template/plain",
    outside: "../elsewhere/file",
    linked: "../elsewhere/folder",
    dangling: folder.path("my template/new"),
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, folder.path("my template", name));
  chmodSync(folder.path("my template/plain"), 0o444);
  const args = ["run", "--workspace", "my template", "--", ...fixture()];
  expect(await folder.report(args)).toMatchObject({ findings: [], code: 0 });
  expect(["my template/plain", "elsewhere/file", "elsewhere/folder/inner"].map(folder.read)).toEqual(["1", "2", "3"]);
  expect(existsSync(folder.path("my template/new"))).toBe(false);
  symlinkSync("..", folder.path("my template/up"));
  expect((await folder.report(args)).tests[0]).toMatchObject({
    status: "errored",
    reason: expect.stringContaining("a folder that holds it"),
  });
});

test.concurrent.for([
  [{ workspace: "gone", tests: [{ name: "a", run: "true" }] }, "the template gone is not a folder"],
  [{ tests: [{ name: "a", file: "../a" }] }, "leaves the workspace"],
  [{ tests: [{ name: "a", run: "echo a > b" }] }, "needs a shell"],
  [{ backends: { api: [] }, tests: [{ name: "a", backend: "apy" }] }, 'Did you mean "api"?'],
  [{ backends: { api: [{ reply: { headers: { a: "b\nc" } } }] }, tests: [] }, "must be one line"],
  [{ backends: { api: [{ reply: { headers: { "a b": "c" } } }] }, tests: [] }, "is not a valid header name"],
  [{ globalSetup: [], tests: [] }, 'unknown key "globalSetup"'],
])("%j is exit 2", async ([suite, words]) => {
  expect(await project({ "a.mcp.json": suite }).run(["run"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(words),
  });
});

test.for([
  ["2026-01-02T03:04:05.678Z ERROR app::index: no build folder", "error"],
  ["[2026-01-02T03:04:05Z WARN  app] slow", "warning"],
  ["\u001b[2m2026-01-02T03:04:05Z\u001b[0m \u001b[32m INFO\u001b[0m app: got ERROR from clangd", "other"],
  ["thread 'main' panicked at src/main.rs:2:5:", "error"],
  ['{"timestamp":"x","level":"WARN","fields":{}}', "warning"],
  ["ERROR:root:it broke", "error"],
  ["2026-01-02 03:04:05,678 - app.client - WARNING - retrying", "warning"],
  ["2026-01-02 03:04:05.678 | CRITICAL | app:main:3 - gone", "error"],
  ["[01/02/26 03:04:05] INFO     Processing request: error: none", "other"],
  ["2026-01-02 03:04:05 [error    ] it broke", "error"],
  ["/app/a.py:3: DeprecationWarning: old", "warning"],
  ['{"levelname":"ERROR","message":"x"}', "error"],
  ['time=2026-01-02T03:04:05Z level=WARN msg="level=error"', "warning"],
  ['time="2026-01-02 03:04:05" level=info msg="ERROR: none"', "other"],
  ["2026/01/02 03:04:05 ERROR it broke", "error"],
  ["2026-01-02T03:04:05.678Z\terror\tapp/main.go:3\tit broke", "error"],
  ["3:04PM WRN slow", "warning"],
  ["E0102 03:04:05.678901       1 main.go:3] it broke", "error"],
  ["panic: nil map", "error"],
  ['{"level":50,"msg":"x"}', "error"],
  ['{"level":30,"msg":"error"}', "other"],
  ["Jan  2 03:04:05 warn: slow", "warning"],
  ["[app] [ERROR] it broke", "error"],
  ["(node:12) [DEP0040] DeprecationWarning: old", "warning"],
  ["2026-01-02 03:04:05,678 app ERROR it broke", "error"],
  ["2026-01-02 03:04:05,678 [MainThread] app.client ERROR: it broke", "error"],
  ["2026-01-02 03:04:05,678 app INFO ERROR is a word", "other"],
  ["2026/01/02 03:04:05 http: panic serving 127.0.0.1:1: nil map", "error"],
  ["2026-01-02T03:04:05.678Z error it broke", "error"],
  ["2026-01-02T03:04:05.678Z found no error at all", undefined],
  ["TypeError: a is not a function", "error"],
  ["Handled the request with no ERROR at all", undefined],
  ["Error handling is on", undefined],
])("the log line %j is %s", ([line, level]) => {
  const { errors, warnings, understood } = readLevels(`${line}\r\n`);
  expect([errors.length, warnings.length, understood]).toEqual([
    Number(level === "error"),
    Number(level === "warning"),
    level !== undefined,
  ]);
});

test("a stack trace under an error is part of it", () => {
  expect(readLevels("ERROR it broke\nTraceback (most recent call last):\n  File a\nValueError: x").errors).toHaveLength(
    1,
  );
});

test.concurrent("a template's pointer to an outer repository is not copied, and a log that is no file keeps the folder", async () => {
  const folder = project({
    "template/.git": "gitdir: ../.git/worktrees/template\n",
    "template/inner/.git": "gitdir: ../modules/inner\n",
    "a.mcp.json": {
      workspace: "template",
      tests: [
        { name: "a", shell: "test ! -e .git; test -f inner/.git" },
        { name: "b", shell: 'mkdir "$MCP_LOG_FILE"; exit 1' },
      ],
    },
  });
  const { stdout, code } = await folder.run(["run"]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringMatching(/kept .*tests.a-.*1 passed/s) });
});

test.concurrent("git in a workspace does not find the project's repository", async () => {
  const tests = [{ name: "a", run: "git rev-parse --git-dir", expect: { error: "not a git repository" } }];
  const folder = project({ "a.mcp.json": { env: { LC_ALL: "C" }, tests } });
  await folder.run(["init"], { program: ["git"] });
  expect(await folder.report(["run"])).toMatchObject({ code: 0, status: "passed" });
});

test("a link that leads through itself is refused", () => {
  const folder = project();
  symlinkSync("loop/inner", folder.path("loop"));
  expect(() => realLocation(folder.path("loop"))).toThrow("leads to itself");
});

test("on Windows a program is found on Path, by its extension", async () => {
  const folder = project({ "bin/tool.cmd": "" });
  chmodSync(folder.path("bin/tool.cmd"), 0o755);
  const { platform } = process;
  onTestFinished(() => Object.defineProperty(process, "platform", { value: platform }));
  Object.defineProperty(process, "platform", { value: "win32" });
  // `which` reads the platform when it loads.
  const require = createRequire(import.meta.url);
  delete require.cache[require.resolve("which")];
  vi.doMock("which", () => ({ default: require("which") }));
  onTestFinished(() => vi.doUnmock("which"));
  const { hasProgram } = await import("../../src/environment/find-program.js");
  const env = { Path: folder.path("bin"), PathExt: [".exe", ".cmd"].join(delimiter) };
  expect(["tool", "other"].map((name) => hasProgram(name, folder.root, env))).toEqual([true, false]);
});

test.concurrent("a server whose script is not in the template is told to use ${root}", async () => {
  const folder = project({ "data/a.txt": "", "app/server.js": "" });
  const { findings } = await folder.report(["check", "--workspace", "data", "--", "node", "app/server.js"]);
  expect(findings).toMatchObject([{ rule: "process-crash", fix: expect.stringContaining("${root}/app/server.js") }]);
});
