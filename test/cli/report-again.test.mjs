import { chmodSync, existsSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { StoredLogPlayer } from "../../src/runner/stored-log-player.js";
import { add, fixture, project, until } from "../harness.mjs";
import { casesOf, everyReporter, workflowCommands } from "../report/reports.mjs";

describe("the log of a run that passed", () => {
  let log;
  let lines;
  const withLog = (text) => project({ "run/events-1.jsonl": text });
  beforeAll(async () => {
    const folder = project({
      "a.mcp.json": {
        tests: [
          { name: "é", ...add },
          { name: "second", ...add },
        ],
      },
    });
    await folder.run(["run", "--", ...fixture()]);
    lines = folder.events().map((event) => JSON.stringify(event));
    log = `${lines.join("\n")}\n`;
  });

  test("is never a pass, wherever it is cut off", async () => {
    const folder = project();
    const bytes = Buffer.from(log);
    const statusAt = async (length) => {
      folder.write("log", bytes.subarray(0, length));
      const replay = new StoredLogPlayer({ command: "run" }, () => {});
      await replay.play({ file: folder.path("log"), shown: "log" }, 0);
      return replay.finish().status;
    };
    const ends = [...bytes.entries()].flatMap(([index, byte]) =>
      byte === 10 || byte > 127 ? [index - 1, index, index + 1] : [],
    );
    const statuses = new Set();
    for (const length of [0, 1, ...ends.slice(0, -2)]) statuses.add(await statusAt(length));
    expect([...statuses]).toEqual(["interrupted"]);
    expect(await statusAt(bytes.length)).toBe("passed");
  });

  test.concurrent("cut off inside a test, names that test in every reporter", async () => {
    const cut = lines.findLastIndex((line) => line.includes('"type":"step"'));
    const folder = withLog(`${lines.slice(0, cut).join("\n")}\n${lines[cut].slice(0, 40)}`);
    const { code, stdout } = await folder.run(["report", "run", ...everyReporter("out")]);
    expect(code).toBe(130);
    expect(stdout).toMatch(
      /a\.mcp\.json › second\n\n {2}the log ends in the middle of this test\n.*The run was interrupted\.\n$/s,
    );
    expect(JSON.parse(folder.read("out/json")).status).toBe("interrupted");
    expect(casesOf(folder.read("out/junit")).at(-1).children).toMatchObject([
      { tag: "error", message: "the run was interrupted" },
    ]);
    expect(folder.read("out/markdown")).toMatch(/^## ⚠️ Interrupted/);
    expect(workflowCommands(folder.read("out/github")).at(-1).message).toContain("The run was interrupted.");
  });

  test.concurrent("opens with CRLF and a byte-order mark", async () => {
    const { code, counts } = await withLog(`\ufeff${log.replaceAll("\n", "\r\n")}`).report(["report", "run"]);
    expect({ code, passed: counts.passed }).toEqual({ code: 0, passed: 2 });
  });

  test.concurrent.for([
    [
      "of a newer format",
      () => log.replaceAll('"formatVersion":1', '"formatVersion":2'),
      "events-1.jsonl has the newer format 2",
    ],
    ["with a broken line", () => lines.with(2, "{oops").join("\n"), "events-1.jsonl:3 is not an event"],
    [
      "with another program's line",
      () => lines.with(1, '{"level":"info"}').join("\n"),
      "events-1.jsonl:2 is not an event",
    ],
    [
      "with half an event",
      () => lines.with(1, '{"formatVersion":1,"atMs":1,"type":"finding"}').join("\n"),
      "events-1.jsonl:2 is not",
    ],
  ])("%s is exit 2", async ([, text, message]) => {
    const { code, stderr } = await withLog(text()).run(["report", "run"]);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
  });

  test.concurrent("beside the log of another process is one run, which needs both to have ended", async () => {
    const other = lines.map((line) => line.replace(/"(id|test)":"([0-9a-f]{16})"/g, '"$1":"x$2"'));
    const folder = withLog(log);
    folder.write("run/events-2.jsonl", other.join("\n"));
    const both = await folder.report(["report", "run"]);
    expect([both.status, both.tests.map(({ name }) => name)]).toEqual(["passed", ["é", "second", "é", "second"]]);
    folder.write("run/events-2.jsonl", other.slice(0, -1).join("\n"));
    expect((await folder.report(["report", "run"])).status).toBe("interrupted");
  });
});

test.concurrent.for([
  [[], "there is no run in .wiretrial"],
  [["nowhere"], "there is no folder nowhere"],
  [["."], ". is not a folder with an event log"],
])("report %j is exit 2", async ([args, message]) => {
  const { code, stderr } = await project().run(["report", ...args]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
});

test.concurrent("a run that was killed shows the test that it hung in, with the server's last words", async () => {
  const folder = project({ "a.mcp.json": { tests: [{ name: "hangs", ...add }] } });
  const { child, done } = folder.start(["run", "--", ...fixture("hang")]);
  await until(
    () => folder.list(".wiretrial/runs").length > 0 && folder.events().some(({ type }) => type === "stderr"),
    "it hangs",
  );
  child.kill("SIGKILL");
  await done;
  const report = await folder.report(["report"]);
  expect(report).toMatchObject({
    code: 130,
    tests: [{ name: "hangs", status: "errored", stderr: "waiting for the lock" }],
  });
});

// Other systems have openers of their own, which would start a real browser.
test.concurrent.runIf(process.platform === "linux")("--open hands the HTML report to the system's opener", async () => {
  const folder = project({
    "a.mcp.json": { tests: [{ name: "adds", ...add }] },
    "bin/xdg-open": '#!/bin/sh\necho "$@" > draft && mv draft opened\n',
  });
  chmodSync(folder.path("bin/xdg-open"), 0o755);
  await folder.run(["run", "--", ...fixture()]);
  const { code } = await folder.run(["report", "--open"], {
    env: { PATH: `${folder.path("bin")}:${process.env.PATH}` },
    ownProcess: true,
  });
  await until(() => existsSync(folder.path("opened")), "it is opened");
  expect([code, folder.read("opened")]).toEqual([0, `${folder.path(".wiretrial/report.html")}\n`]);
  expect(folder.read(".wiretrial/report.html")).toMatch(/^<!doctype html>/i);
});
