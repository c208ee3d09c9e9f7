import { spawn } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { isListening } from "../../src/environment/ports.js";
import { add, cli, fixture, isAlive, project, stable, until } from "../harness.mjs";

const stubborn = {
  command: fixture("ignores-sigterm", "leak", "leak-detached"),
};
const service = `process.on("SIGTERM", () => {}); require("fs").appendFileSync(process.env.FIXTURE_PIDS, process.pid + "\\n"); require("net").createServer().listen(process.argv[1], "127.0.0.1")`;
const hangs = { shell: 'echo $$ >> "$FIXTURE_PIDS"; touch "$root/hanging"; exec sleep 300' };

/** A server that ignores SIGTERM and has children, a service that ignores it too, and a test that ends in `last`. */
function world(last, teardown = []) {
  const folder = project({
    "a.mcp.json": {
      server: stubborn,
      setup: [
        { start: ["node", "-e", service, "${port}"], ready: { port: "${port}" } },
        { shell: 'printf $port > "$root/port"' },
      ],
      teardown: [add, { shell: 'touch "$root/torn-down"' }, ...teardown],
      tests: [{ name: "a", steps: [add, last] }],
    },
  });
  const has = (name) => existsSync(folder.path(name));
  const left = async () => ({
    processes: folder.survivors(),
    port: await isListening(Number(folder.read("port"))),
    tornDown: has("torn-down"),
    folders: folder.list(".wiretrial/tests").length,
  });
  return { folder, has, left };
}

test.concurrent.for([
  ["a pass", add, 0, 0],
  ["a timeout", { ...hangs, timeout: "200ms" }, 1, 1],
])("nothing is left after %s", async ([, last, code, folders]) => {
  const { folder, left } = world(last);
  expect((await folder.run(["run"])).code).toBe(code);
  expect(await left()).toEqual({ processes: [], port: false, tornDown: true, folders });
});

test.concurrent("nothing is left after Ctrl-C, and teardown has run", async () => {
  const { folder, has, left } = world(hangs);
  const { child, done } = folder.start(["run"]);
  await until(() => has("hanging"), "the test hangs");
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  expect(await left()).toEqual({ processes: [], port: false, tornDown: true, folders: 0 });
});

test.concurrent("a second Ctrl-C stops at once", async () => {
  const { folder, has, left } = world(hangs, [hangs]);
  const { child, done } = folder.start(["run"]);
  await until(() => has("hanging"), "the test hangs");
  child.kill("SIGINT");
  await until(() => has("torn-down"), "teardown runs");
  await sleep(100);
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  await until(() => folder.survivors().length === 0, "the watchdogs have acted");
  expect(await left()).toMatchObject({ port: false });
});

test.concurrent("after SIGKILL all that we started is ended, and nothing else; `clean` waits until then", async () => {
  const bystander = spawn("sleep", ["300"]);
  const { folder, has, left } = world(hangs);
  const { child, done } = folder.start(["run"]);
  await until(() => has("hanging"), "the test hangs");
  expect((await folder.run(["clean"])).stdout).toMatch(/its run is still going\nNothing to remove/);
  expect(folder.survivors().length).toBeGreaterThanOrEqual(4);
  child.kill("SIGKILL");
  await done;
  await until(() => folder.survivors().length === 0, "the watchdogs have acted");
  expect(isAlive(bystander.pid)).toBe(true);
  bystander.kill();
  expect((await folder.run(["inspect"])).stdout).toContain("its run was killed");
  await folder.run(["clean"]);
  expect(await left()).toEqual({ processes: [], port: false, tornDown: false, folders: 0 });
});

test.concurrent("two runs at once in one project do not disturb each other", async () => {
  const steps = [
    { shell: 'printf $unique > mine; touch "$root/at-$unique"' },
    { shell: 'test $(ls "$root" | grep -c ^at-) = 2', poll: "60s" },
    { file: "mine", expect: { text: "${unique}" } },
    { tool: "count", expect: { data: { count: 1 } } },
  ];
  const server = { command: [...fixture(), "--port", "${port}"], url: "http://127.0.0.1:${port}/mcp" };
  const folder = project({ "a.mcp.json": { server, tests: [{ name: "a", steps }] } });
  const runs = await Promise.all([folder.report(["run"]), folder.report(["run"])]);
  expect(runs).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(folder.list(".wiretrial/runs")).toHaveLength(2);
  expect(folder.list(".wiretrial/tests")).toEqual([]);
});

test.concurrent("a disk that takes no more gives a plain message, and cleanup still happens", async () => {
  const folder = project({
    "a.mcp.json": {
      server: { command: fixture("leak") },
      teardown: [{ shell: 'touch "$root/torn-down"' }],
      tests: [{ name: "a", tool: "echo", arguments: { text: "x".repeat(20_000) } }],
    },
    file: "",
  });
  // A limit on the size of files fails writes as a full disk does, and needs no privileges.
  const limited = ["sh", "-c", 'ulimit -f 8; trap "" XFSZ; exec "$@"', "sh", process.execPath, cli];
  const { code, stderr } = await folder.run(["run"], { program: limited });
  expect([code, stderr]).toEqual([3, expect.stringMatching(/^wiretrial: cannot write .*jsonl: file too large\n$/)]);
  expect([existsSync(folder.path("torn-down")), folder.survivors(), folder.list(".wiretrial/tests")]).toEqual([
    true,
    [],
    [],
  ]);
  expect(await folder.run(["run", "--out", "file/out"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/cannot write to .*not a directory/),
  });
});

test.concurrent("a kept folder has its metadata and redacted logs, and `inspect` and `clean` know it", async () => {
  const steps = [
    { tool: "log", arguments: { stderr: "ERROR no ${env.MY_TOKEN}", file: "WARN slow ${env.MY_TOKEN}" } },
    { file: "logs/app.log", write: "plain ${env.MY_TOKEN}\n" },
    { tool: "fail", arguments: { message: "no" } },
  ];
  const folder = project({
    "a.mcp.json": {
      name: "Index",
      isolate: "test",
      server: { command: fixture(), logs: ["logs/*.log"] },
      tests: [
        { name: "Finds l'été, twice!", steps },
        { name: "passes", ...add },
      ],
    },
    "precious/file": "mine",
  });
  const report = await folder.report(["run"], { env: { MY_TOKEN: "hush-hush-hush" }, ownProcess: true });
  const { kept } = report.tests[0];
  expect(kept).toMatch(/^\.wiretrial\/tests\/finds-l-été-twice-[0-9a-f]{8}$/);
  const names = ["log", "logs-app.log", "stderr.log"].map((end) => `finds-l-été-twice.${end}`);
  expect(folder.list(kept)).toEqual([".debug-preserved.json", ".test-info.json", ...names, "workspace"]);
  expect([...names, "workspace/logs/app.log"].map((name) => folder.read(`${kept}/${name}`))).toEqual(
    ["WARN slow", "plain", "ERROR no", "plain"].map((text) => `${text} [redacted]\n`),
  );
  const info = JSON.parse(folder.read(`${kept}/.test-info.json`));
  expect(info).toMatchObject({
    formatVersion: 1,
    testName: "Finds l'été, twice!",
    describe: "Index",
    testId: kept.split("/").at(-1),
    projectPath: folder.path(kept, "workspace"),
    nodeVersion: process.version,
    platform: process.platform,
  });
  expect([new Date(info.timestamp).toISOString(), info.uuid.slice(0, 8)]).toEqual([info.createdAt, kept.slice(-8)]);

  folder.write(".wiretrial/tests/old-00000000/.test-info.json", {
    testName: "old",
    timestamp: Date.now() - 9 * 86_400_000,
  });
  folder.write(".wiretrial/tests/broken-00000000/.test-info.json", "{");
  mkdirSync(folder.path(".wiretrial/tests/my-notes"));
  symlinkSync(folder.path("precious"), folder.path(".wiretrial/tests/link-00000000"));
  symlinkSync(folder.path("precious"), folder.path(kept, "workspace/link"));
  const listing = stable((await folder.run(["inspect", "--logs", "-v"])).stdout, folder);
  expect(listing).toMatch(
    /test {4}Finds l'été, twice!\n {2}suite {3}Index\n {2}age .*\n {2}size .*B\n {2}reason {2}"Finds l'été, twice!" failed: expected success/,
  );
  expect(listing).toMatch(/stderr\.log: 20 B, 1 line, 1 error, 0 warnings/);
  for (const words of [
    "age     9d",
    "nodeVersion: v",
    ".test-info.json is broken",
    ".test-info.json is missing",
    "4 folders",
    "2 with missing or broken metadata",
  ])
    expect(listing).toContain(words);

  const remaining = async (...args) =>
    (await folder.run(["clean", ...args])).code || folder.list(".wiretrial/tests").map((name) => name.split("-")[0]);
  expect(await remaining("--dry-run")).toEqual(["broken", "finds", "link", "my", "old"]);
  expect(await remaining("--older-than", "7d")).toEqual(["broken", "finds", "link", "my"]);
  expect(await remaining()).toEqual(["link", "my"]);
  expect(folder.read("precious/file")).toBe("mine");
  expect(await remaining("--older-than", "7")).toBe(2);
  expect((await folder.report(["run", "--keep", "--grep", "passes"])).tests[0].kept).toMatch(/passes-/);
});
