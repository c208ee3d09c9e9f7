import { expect, test } from "vitest";
import { doubles, overHttp, overStdio, rulesOf, withSuite } from "./crowded.mjs";

// At a fixed rate the server does the same work on any machine.
const load = (server, rate = 60, tests = [doubles]) =>
  withSuite({ server, tests }, ["load", "--duration", "3s", "--rate", `${rate}`], {}, { ownProcess: true });
const errorsOf = (report) => report.findings.filter(({ severity }) => severity === "error");

test.concurrent.for([
  [
    "memory-per-request",
    overHttp,
    "memory-leak",
    /^memory grows by [\d.]+ [kM]B for each request; it follows requests, not sessions$/,
  ],
  ["memory-per-request", overStdio, "memory-leak", /^memory grows by [\d.]+ [kM]B for each request$/],
  [
    "memory-per-session",
    overHttp,
    "memory-leak",
    /^memory grows by [345][\d.]* MB for each closed session; it follows closed sessions, not/,
  ],
  ["file-per-request", overHttp, "handle-leak", /^open files and sockets grow by .* request/],
  ["file-per-session", overHttp, "handle-leak", /^open files and sockets grow by .* it follows closed sessions/],
  ["child-per-request", overStdio, "handle-leak", /^child processes grow by .* for each request/],
])("%s is found", async ([fault, server, rule, message]) => {
  const report = await load(server(fault), fault.startsWith("child") ? 10 : 60);

  const errors = errorsOf(report).filter((finding) => finding.rule === rule);
  expect([report.code, errors]).toMatchObject([1, [{ message: expect.stringMatching(message) }]]);
  if (rule === "handle-leak") expect(errors[0].evidence).toMatch(/\d+ like this: (sleep 600|.*crowded\.mjs)/);
});

test.concurrent("a bounded cache is no leak", async () => {
  expect(errorsOf(await load(overHttp("cache")))).toEqual([]);
});

test.concurrent("under --rate, the check does not pile up clients on a server that is slow to open a session", async () => {
  const flags = ["--duration", "3s", "--rate", "60", "--clients", "3"];
  const { code, noted } = await withSuite({ server: overHttp("slow-open"), tests: [doubles] }, ["load", ...flags]);
  const atOnce = noted.flatMap((line) => /^opening (\d+)/.exec(line)?.[1] ?? []).map(Number);
  expect(code).toBe(0);
  expect(Math.max(...atOnce.slice(-5))).toBe(3);
});

test.concurrent("children that end by themselves are no leak", async () => {
  expect(errorsOf(await load(overStdio("brief-child"), 30))).toEqual([]);
});

test("what the tests store is no leak, and the report says that it was left out", async () => {
  const stores = { name: "stores", tool: "put", arguments: { key: "${unique}", value: "lorem ".repeat(800) } };
  const { findings, load: figures } = await load(overStdio(), 600, [stores]);
  expect(findings).toEqual([]);
  expect(figures.runs[0].notes.join()).toContain("the tests' own calls stored could explain this growth");
});

test.concurrent.for([[], ["no-delete"]])(
  "sessions that the server may expire later are a warning with their cost %s",
  async (options) => {
    const report = await load(overHttp("large-sessions", ...options));
    expect([report.code, rulesOf(report)]).toEqual([0, ["warning abandoned-session"]]);
    expect(report.findings[0].message).toMatch(/[\d.]+ [kM]B for each abandoned session/);
  },
);
