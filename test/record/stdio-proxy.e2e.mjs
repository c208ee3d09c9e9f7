import { readFileSync } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, test } from "vitest";
import { cli, fixture, project, until } from "../harness.mjs";
import { initialize, line } from "./client.mjs";
import { converse, startHost } from "./host.mjs";

const JSON_REPORT = ["--reporter", "json=report.json"];
const rulesIn = (folder) => JSON.parse(folder.read("report.json")).findings.map(({ rule }) => rule);
const adding = async ({ open, call }) => {
  await open();
  await call("add", { a: 1, b: 2 });
};

describe.concurrent("over stdio", () => {
  test("both sides get every byte, however faulty, and stdout holds nothing else", async ({ expect }) => {
    const bytes = Buffer.concat([
      Buffer.from(
        '\ufeff{ "jsonrpc":"2.0" , "id":12345678901234567890,"method":"a","method":"b"}\r\n\n[1,\nnot json\n',
      ),
      Buffer.from([0xff, 0xfe, 0x00, 0xc3, 0x0a]),
      Buffer.from(`${"[".repeat(5000)}${"]".repeat(5000)}\n${"é".repeat(3e6)}\nno newline`),
    ]);
    const folder = project({ "wiretrial.yaml": { limits: { messageSize: "1MB" } } });
    const output = new PassThrough();
    const done = folder.run(["record", "-vv", "--save", "a.mcp.yaml", "--", "tee", "got"], {
      input: Readable.from([bytes]),
      output,
    });
    const [echoed, { code, stdout }] = await Promise.all([buffer(output), done.finally(() => output.end())]);
    expect([echoed.equals(bytes), readFileSync(folder.path("got")).equals(bytes), stdout, code]).toEqual([
      true,
      true,
      "",
      1,
    ]);
  });

  test.for([
    ["banner", "stdout-noise", 1],
    ["output-schema", "output-schema", 1],
    ["crash", "process-crash", 1],
    ["exit-at-start", "process-crash", 1],
    ["progress-token", "progress", 0],
    ["exit-code", "exit-code", 0],
    ["no-exit", "no-exit", 0],
    ["leak", "leaked-process", 0],
  ])("the fault %s draws %s alone", async ([fault, rule, code], { expect }) => {
    const folder = project();
    const result = await converse(folder, [...JSON_REPORT, "--", ...fixture(fault)], adding);
    expect([rulesIn(folder), result.code, folder.survivors()]).toEqual([[rule], code, []]);
  });

  test("what a server prints before it exits at its start reaches the client", async ({ expect }) => {
    const { code, stdout } = await startHost(project(), ["--", "sh", "-c", "printf 'early\\r\\nhalf'"]).done;
    expect([code, stdout]).toEqual([1, "early\r\nhalf"]);
  });

  test("the client's own mistakes are not blamed on the server", async ({ expect }) => {
    const folder = project();
    const ping = line({ id: 7, method: "ping" });
    const input = Readable.from(
      [line({ id: 1, ...initialize() }), "{ broken\n", '{"id":5,"method":"ping"}\n', ping + ping].map((each) =>
        Buffer.from(each),
      ),
    );
    const { code, stdout } = await folder.run(["record", "--strict", "--", ...fixture()], { input });
    expect([code, stdout.trim().split("\n").length]).toEqual([0, 5]);
  });

  test("a slow call is a fault only if the client gives up on it after `timeout`", async ({ expect }) => {
    const slow = { method: "tools/call", params: { name: "sleep", arguments: { ms: 600 } } };
    const run = (timeout, talk) =>
      converse(project(), ["--timeout", timeout, "--", ...fixture()], (client) =>
        client.open().then(() => talk(client)),
      );
    const givingUp = async ({ send, call }) => {
      send({ id: 9, method: "tools/call", params: { name: "sleep", arguments: { ms: 600_000 } } });
      await call("count");
      await sleep(200);
      send({ method: "notifications/cancelled", params: { requestId: 9 } });
    };
    expect(await run("100ms", ({ request }) => request(slow))).toMatchObject({ code: 0 });
    expect(await run("10m", givingUp)).toMatchObject({ code: 0 });
    expect(await run("100ms", givingUp)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("tools/call sleep got no answer"),
    });
  });

  test.for([
    [
      { error: { code: -32602, message: "Too old" } },
      1,
      'refuses initialize for "2025-11-25" with JSON-RPC error -32602: Too old',
    ],
    [
      { result: { protocolVersion: "1.0", capabilities: {}, serverInfo: { name: "a", version: "1" } } },
      1,
      'with the revision "1.0"',
    ],
    [undefined, 3, "the client left before the server had answered initialize"],
  ])("says why the host did not connect: %j", async ([reply, code, words], { expect }) => {
    const server = ["sh", "-c", 'read -r _; printf "%s" "$0"; cat >/dev/null', reply ? line({ id: 1, ...reply }) : ""];
    const input = Readable.from([Buffer.from(line({ id: 1, ...initialize() }))]);
    expect(await project().run(["record", "--", ...server], { input, limits: { probeMs: 60_000 } })).toMatchObject({
      code,
      stderr: expect.stringContaining(words),
    });
  });

  test("SIGTERM ends the server and the recording with a verdict, and `report` shows the timeline", async ({
    expect,
  }) => {
    const folder = project();
    const host = startHost(folder, ["--strict", "--", ...fixture()]);
    await adding(host);
    await host.call("log", { stderr: "for the host's log" });
    await until(() => host.output.stderr.includes("for the host's log\n"), "stderr is passed on");
    host.child.kill("SIGTERM");
    expect([(await host.done).code, folder.survivors()]).toEqual([0, []]);
    const { code, stdout } = await folder.run(["report"]);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/→ .*"name":"add".*\n.*← .*"sum":3/)]);
  });

  test("a host's second signal does not cut the report short", async ({ expect }) => {
    const folder = project();
    const host = startHost(folder, ["--", ...fixture("ignores-sigterm")]);
    await adding(host);
    host.child.kill("SIGINT");
    await until(() => folder.events().some(({ type }) => type === "stop"), "the server is being stopped");
    host.child.kill("SIGTERM");
    expect([(await host.done).code, folder.survivors()]).toEqual([0, []]);
  });

  test.for([
    [["--listen", "0", "--", "node"], "--listen is for an HTTP server"],
    [["--url", "http://127.0.0.1:${port}/mcp"], "needs --listen"],
    [["--protocol", "2025-11-25", "--", "node"], "the client chooses"],
    [["--save", "list.yaml", "--", ...fixture()], "is not a suite"],
  ])("%j is exit 2, and starts nothing", async ([args, words], { expect }) => {
    const folder = project({ "list.yaml": "- milk\n" });
    expect(await folder.run(["record", ...args])).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
    expect([folder.pids(), folder.read("list.yaml")]).toEqual([[], "- milk\n"]);
  });

  test("a server whose command is `record` itself does not start copies without end", async ({ expect }) => {
    const folder = project({ "wiretrial.yaml": { server: { command: ["node", cli, "record"] } } });
    expect((await startHost(folder, []).done).stderr).toContain("without end");
  });

  test("a folder that cannot hold the log does not stop the recording", async ({ expect }) => {
    const folder = project({ ".wiretrial": "a file" });
    const host = startHost(folder, ["--save", "a.mcp.yaml", "--", ...fixture()], { env: { TMPDIR: folder.root } });
    await adding(host);
    host.child.stdin.end();
    const { code, stderr } = await host.done;
    expect([code, folder.read("a.mcp.yaml")]).toEqual([0, expect.stringContaining("tool: add")]);
    expect((await folder.rerun(/wiretrial report .*/.exec(stderr)[0])).stdout).toContain('"sum":3');
  });
});
