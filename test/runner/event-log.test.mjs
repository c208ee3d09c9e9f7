import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Redactor } from "../../src/core/redactor.js";
import { count } from "../../src/core/text.js";
import { Run } from "../../src/runner/run.js";
import { project, until } from "../harness.mjs";

describe.for([true, false])("with batched: %s", (batched) => {
  function begin() {
    const folder = project();
    const heard = [];
    const listen = ({ type, text = type }) => heard.push(text);
    const options = { command: "run", argv: [], cwd: folder.root, out: folder.path("out"), batched, listen };
    const run = new Run({ ...options, redactor: new Redactor(), signal: new AbortController().signal }, 0);
    const stored = () =>
      readFileSync(run.log.path, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .map(({ type, text = type }) => text);
    return { run, heard, stored, say: (text) => run.log.add({ type: "stderr", text }) };
  }

  test("the file and the listeners get every event, in order", () => {
    const { run, heard, stored, say } = begin();
    const lines = Array.from({ length: 1234 }, (_, n) => `line ${n}`);
    for (const line of lines) say(line);
    run.finish();
    expect(heard).toEqual(["run-start", ...lines, "run-end"]);
    expect(stored()).toEqual(heard);
  });

  test("a lone event reaches the listeners while the run goes on", async () => {
    const { heard, say } = begin();
    say("alone");
    await until(() => heard.length === 2, "the event");
    expect(heard).toEqual(["run-start", "alone"]);
  });

  test("a report in the middle of a run counts the test that has just ended", () => {
    const { run } = begin();
    run.log.add({ type: "test-end", id: "a", name: "a", order: 0, status: "failed", durationMs: 0 });
    expect(run.report().counts.failed).toBe(1);
  });

  test.for([0, 1, 2001])("the stored report has all %i tests", (length) => {
    const { run } = begin();
    for (let order = 0; order < length; order++)
      run.log.add({ type: "test-end", id: `${order}`, name: "]\n}", order, status: "passed", durationMs: 0 });
    const report = run.finish();
    expect(report.tests).toHaveLength(length);
    expect(readFileSync(join(run.log.path, "../report.json"), "utf8")).toBe(`${JSON.stringify(report, null, 2)}\n`);
  });

  test("held events stay held past a full batch, until their secret is known", async () => {
    const { run, heard, say } = begin();
    await run.log.holdDuring(async () => {
      for (let n = 0; n < 1234; n++) say("it is hunter2-hunter2");
      run.report();
      run.log.redactor.add("hunter2-hunter2");
    });
    expect(new Set(heard)).toEqual(new Set(["run-start", "it is [redacted]"]));
  });
});

test("counts have a comma between thousands", () => {
  expect([1, 999, 1000, 10_000, 1_234_567].map((number) => count(number, "test"))).toEqual([
    "1 test",
    "999 tests",
    "1,000 tests",
    "10,000 tests",
    "1,234,567 tests",
  ]);
});
