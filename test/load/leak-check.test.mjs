import { expect, onTestFinished, test, vi } from "vitest";
import { checkLeaks } from "../../src/load/leak-check.js";
import { judgeLeaks } from "../../src/load/verdicts.js";
import { TestRun } from "../../src/runner/test-run.js";

const MB = 1e6;
const DURATION_S = 20;

/** Runs the check on a simulated clock, for a server that serves 500 requests a second. */
async function observe(memoryAt, more = () => ({})) {
  let seconds = DURATION_S;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => seconds * 1000);
  onTestFinished(() => clock.mockRestore());
  const steady = { writes: 0, writtenBytes: 0, clients: 10, closedSessions: 0, descriptors: 20, processes: 1 };
  const readingAt = (s) => ({ ...steady, at: s * 1000, requests: s * 500, memory: memoryAt(s), ...more(s) });
  const monitor = { processes: [], since: () => Array.from({ length: seconds + 1 }, (_, s) => readingAt(s)) };
  async function runFor(_, ms, isDone) {
    for (const end = seconds + ms / 1000; seconds < end && !isDone(); ) seconds++;
  }
  return checkLeaks({ monitor, driver: {}, durationMs: DURATION_S * 1000, since: 0, sessions: {}, runFor });
}

async function verdictOn(observations, strict) {
  const spec = { info: { id: "a", name: "a" }, policy: { rules: {}, strict } };
  const run = new TestRun({ add() {} }, spec, new AbortController().signal);
  await judgeLeaks(run, ["memory"], observations, []);
  return run.outcome;
}

test("a leak that pauses when the check would usually end is watched for longer, and found", async () => {
  const pausing = (s) => 5 * MB * (s - Math.min(Math.max(s - 28, 0), 20));
  expect(await verdictOn(await observe(pausing), false)).toBe("failed");
});

test("a large cache that fills and then stays full is no leak", async () => {
  expect(await verdictOn(await observe((s) => 10 * MB * Math.min(s, 30)), true)).toBe("passed");
});

test("level memory proves nothing while a leak could be filling what departed clients freed", async () => {
  const departing = (s) => ({ clients: s < 5 ? 10_000 : 10, closedSessions: s });
  const observations = await observe(() => 80 * MB, departing);
  expect([await verdictOn(observations, false), await verdictOn(observations, true)]).toEqual(["skipped", "errored"]);
});
