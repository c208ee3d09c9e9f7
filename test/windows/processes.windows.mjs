import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { jobOf } from "../../src/environment/windows/job.js";
import { add, cli, fixture, fixturePath, isAlive, project, until } from "../harness.mjs";
import { doubles, overStdio, withSuite } from "../load/crowded.mjs";

const IDLES = "setTimeout(Date,3e5)";
const noted = 'fs.appendFileSync(process.env.FIXTURE_PIDS, process.pid + "\\n")';
const writes = (name) => ({ run: ["node", "-e", 'fs.writeFileSync(process.argv[1], "")', `\${root}/${name}`] });
const hangs = { run: ["node", "-e", `${noted}; fs.writeFileSync(process.argv[1], ""); ${IDLES}`, "${root}/hanging"] };

/** A server behind a `.cmd` script, which leaves an orphan, and a test that ends in `last`. */
function world(last, ...faults) {
  const folder = project({
    "server.cmd": `@node "${fixturePath("windows/leaves-orphan.mjs")}" %*\r\n`,
    "a.mcp.json": {
      server: { command: ["./server.cmd", ...fixture(...faults).slice(2)] },
      setup: [{ file: "secret.txt", write: "hush-hush-hush" }],
      teardown: [add, writes("torn-down")],
      tests: [{ name: "a", steps: [add, last] }],
    },
  });
  return { ...folder, has: (name) => existsSync(folder.path(name)) };
}

test.concurrent("a process that outlives the server is named and ended, though its parent is gone", async () => {
  const folder = world(add);
  expect(await folder.report(["run"])).toMatchObject({
    code: 0,
    findings: [{ rule: "leaked-process", message: `a process outlived the server: node -e ${IDLES} orphan` }],
  });
  expect([folder.pids().length, folder.survivors(), folder.list(".wiretrial/tests")]).toEqual([2, [], []]);
});

test.concurrent("a server that does not exit, and a step that times out, are ended with all that they started", async () => {
  const folder = world({ ...hangs, timeout: "5s" }, "no-exit");
  const { code, findings } = await folder.report(["run"]);
  expect([code, findings.map(({ rule }) => rule)]).toEqual([1, expect.arrayContaining(["no-exit"])]);
  expect([folder.pids().length, folder.survivors()]).toEqual([3, []]);
});

test.concurrent("when wiretrial is killed, all that it started is ended, and its workspace is emptied", async () => {
  const bystander = spawn(process.execPath, ["-e", IDLES]);
  const folder = world(hangs, "no-exit");
  const { child, done } = folder.start(["run"]);
  await until(() => folder.has("hanging"), "the test hangs");
  const kept = `.wiretrial/tests/${folder.list(".wiretrial/tests")[0]}`;
  expect([folder.survivors().length, folder.has(`${kept}/workspace/secret.txt`)]).toEqual([3, true]);
  child.kill("SIGKILL");
  await done;
  await until(() => folder.survivors().length === 0, "the processes have ended");
  await until(() => folder.list(kept).join() === ".test-info.json", "the folder is empty");
  expect(isAlive(bystander.pid)).toBe(true);
  bystander.kill();
  expect((await folder.run(["inspect"])).stdout).toContain("its run was killed");
});

test.concurrent.for([[["run"]], [["run", "--watch"]]])(
  "after Ctrl-C of %s the teardown still has its server",
  async ([args]) => {
    const folder = world(hangs);
    const terminal = spawn(process.execPath, [fixturePath("windows/ctrl-c.mjs"), process.execPath, cli, ...args], {
      cwd: folder.root,
      env: { ...process.env, FIXTURE_PIDS: folder.path("pids") },
      windowsHide: true,
    });
    const output = Promise.all([text(terminal.stdout), text(terminal.stderr)]);
    await until(() => folder.has("hanging"), "the test hangs");
    terminal.stdin.end();
    const [code] = await once(terminal, "close");
    expect([code, folder.has("torn-down"), folder.pids().length, folder.survivors()], (await output).join("")).toEqual([
      130,
      true,
      3,
      [],
    ]);
  },
);

test.concurrent("a job takes in the children that its process has already started", async () => {
  const starts = `console.log(child_process.spawn(process.execPath, ["-e", "${IDLES}"], { detached: true }).pid)`;
  const parent = spawn(process.execPath, ["-e", starts]);
  const child = Number(await once(parent.stdout, "data"));
  const job = jobOf(parent.pid);
  expect(new Set(job.members().map(({ pid }) => pid))).toEqual(new Set([parent.pid, child]));
  job.release();
  await until(() => !isAlive(child), "the child has ended");
  expect(job.members()).toEqual([]);
});

test("`load` finds a leak of memory, and none in a bounded cache", async () => {
  const load = (option) =>
    withSuite({ server: overStdio(option), tests: [doubles] }, ["load", "--duration", "3s", "--rate", "60"]);
  const [leaky, healthy] = await Promise.all([load("memory-per-request"), load("cache")]);
  expect(leaky).toMatchObject({ code: 1, findings: [{ rule: "memory-leak" }] });
  expect(healthy).toMatchObject({ code: 0, findings: [] });
  expect(healthy.load.runs[0].samples.at(-1)).toMatchObject({ processes: 1 });
});
