import { beforeAll, describe, expect, test } from "vitest";
import { WATCHED_RULES } from "../../src/rules/watcher.js";
import { add, fixture, fixturePath, httpFixture, isWindows, runSuite } from "../harness.mjs";

const reply = (result) => ({ tool: "reply", arguments: { result } });
const link = reply({ content: [{ type: "resource_link", uri: "a://b", name: "b" }] });
const v1 = { command: ["node", fixturePath("sdk-v1.mjs")] };

/** The fault, the rule and severity that it must draw and no other, what the finding must say, and the test if not `add`. */
const CASES = [
  ["exit-at-start", "process-crash error", /exited with code 3 at start.*config\.toml is missing/s],
  ["crash", "process-crash error", /exited with code 7 during tools\/call add.*the adder caught fire/s],
  ["banner", "stdout-noise error", /"Fixture server v1 is ready"/],
  [
    "latin-1",
    "invalid-utf8 error",
    /the reply to tools\/call echo.*caf\ufffd/s,
    { tool: "echo", arguments: { text: "café" } },
  ],
  ["json-log", "stdout-noise error", /level.*info/],
  ["debug-print", "stdout-noise error", /^add .*"adding now"/],
  ["glued", "stdout-noise error", /glued to a message: "adding\.\.\."/],
  [
    "hang",
    "no-response error",
    /tools\/call add got no answer within 1s.*last message.*waiting for the lock.*MCP_LOG_FILE.*the lock is held/s,
    { timeout: "1s" },
  ],
  ["leak", "leaked-process warning", /sleep 300/],
  ["leak-pipes", "leaked-process warning", /sleep 300/],
  ...(process.platform === "linux" ? [["leak-detached", "leaked-process warning", /sleep 300/]] : []),
  ["no-exit", "no-exit warning", /needed SIGTERM/],
  ["ignores-sigterm", "no-exit warning", /ignored SIGTERM too, and needed SIGKILL/],
  ["exit-code", "exit-code warning", /exited with code 5 when stdin closed/],
  ["output-schema", "output-schema error", /^add .*structuredContent\.sum must be number, got "3"/],
  ["no-structure", "output-schema error", /no structuredContent/],
  ["sdk-output", "output-schema error", /SDK reports.*no sum/s, { expect: "error" }],
  ["unfit-error", "output-schema warning", /in an error result/, { expect: "error" }],
  ["all-empty", "output-schema error", /no structuredContent/],
  ["retyped-id", "stray-response error", /the id \d+ of tools\/call add came back as the text "\d+"/],
  ["doubled", "stray-response error", /tools\/call add was answered twice/],
  ["unknown-id", "stray-response error", /id 9999, which no request had/],
  ["answers-notifications", "stray-response error", /notifications\/initialized/],
  ["null-error", "invalid-message error", /both "result" and "error"/],
  ["batch", "invalid-message error", /came in a batch/],
  ["bad-notification", "invalid-message error", /params\.level must be "debug" or/],
  ["no-ttl", "invalid-message error", /ttlMs must be a number/, { protocol: "2026-07-28" }],
  ["unknown-notification", "unknown-notification warning", /notifications\/tools\/changed/],
  ["progress-back", "progress warning", /went back from 2 to 1/],
  ["progress-token", "progress warning", /token "mine"/],
  ["progress-late", "progress warning", /after its result/],
  ["logs-unasked", "logging warning", /no request in progress asked for/, { protocol: "2026-07-28" }],
  ["cancels-call", "subscription warning", /not a subscription/, { protocol: "2026-07-28" }],
  [
    "key-in-error",
    "secret-leak error",
    /the error in reply to tools\/call add holds the secret from API_KEY.*error\.message: .*sum\?key=.* failed/s,
    { env: { API_KEY: "k-4711-0815" }, expect: { error: { code: -32603 } } },
  ],
  ["{} as a result", "invalid-message error", /content is missing/, { server: { command: fixture() }, ...reply({}) }],
  [
    "a bad block",
    "invalid-message error",
    /content\[0\]\.text must be of type string, got 5/,
    { server: { command: fixture() }, ...reply({ content: [{ type: "text", text: 5 }] }) },
  ],
  [
    "a link too early",
    "invalid-message error",
    /resource_link, which 2025-03-26 does not have/,
    { server: { command: fixture() }, protocol: "2025-03-26", ...link },
  ],
  [
    "a list as structure",
    "invalid-message error",
    /structuredContent must be an object/,
    { server: { command: fixture() }, ...reply({ content: [], structuredContent: [1] }) },
  ],
  [
    "the SDK's output check",
    "output-schema error",
    /SDK reports/,
    { server: v1, tool: "misfit", arguments: {}, expect: "error" },
  ],
  [
    "the SDK's result check",
    "invalid-message error",
    /SDK refused the result that malformed built/,
    { server: v1, tool: "malformed", arguments: {}, expect: "error" },
  ],
  [
    "a request with no stub",
    "unmatched-request error",
    /GET \/alerts.*query \{"limit":"4"\}.*query\.limit: expected "3", got "4"/s,
    {
      server: { command: fixture() },
      tool: "fetch",
      arguments: { url: "${backend.api}/alerts?limit=4" },
      backends: {
        api: [
          { when: { path: "/other" }, reply: {} },
          { when: { path: "/alerts", query: { limit: 3 } }, reply: {} },
        ],
      },
    },
  ],
  ["a crash over HTTP", "process-crash error", /code 7 during tools\/call add/, { server: httpFixture("crash") }],
  [
    "an HTTP server that exits at start",
    "process-crash error",
    /code 3 at start/,
    { server: httpFixture("exit-at-start") },
  ],
  ["a stream that ends early", "no-response error", /ended without an answer/, { server: httpFixture("stream-ends") }],
  [
    "an event of another type",
    "no-response error",
    /event of the type "result"/,
    { server: httpFixture("other-event") },
  ],
  [
    "an event that is never closed",
    "no-response error",
    /no empty line after it/,
    { server: httpFixture("open-event") },
  ],
  [
    "a response inside a 202",
    "http-response error",
    /tools\/call comes as HTTP 202/,
    { server: httpFixture("accepted-body") },
  ],
  [
    "a streamed response with the status 202",
    "http-response error",
    /tools\/call has the status 202/,
    { server: httpFixture("accepted-stream") },
  ],
  [
    "a refused notification",
    "http-response error",
    /notifications\/initialized gets HTTP 500/,
    { server: httpFixture("notification-500") },
  ],
  ["list-fails", "capability-unimplemented error", /tools\/list gives JSON-RPC error -32603: no registry/],
  ["cursor-loop", "pagination error", /never ends/],
  ["a doubled reply over HTTP", "stray-response error", /answered twice/, { server: httpFixture("doubled") }],
];

const HEALTHY = [
  ["the healthy server", {}],
  ["a batch in its one revision", { server: { command: fixture("batch") }, protocol: "2025-03-26" }],
  ["a link in a revision that has links", link],
  ["a list as structure in 2026", { protocol: "2026-07-28", ...reply({ content: [], structuredContent: [1] }) }],
  [
    "an unfit result before there were output schemas",
    { server: { command: fixture("output-schema") }, protocol: "2025-03-26" },
  ],
  ["a banner on the stdout of an HTTP server", { server: httpFixture("banner") }],
  ["a stream that is closed early and resumed", { server: httpFixture("polling"), expect: { data: { sum: 3 } } }],
];

describe("each fault draws its rule", () => {
  let report;
  beforeAll(async () => {
    const tests = CASES.map(([name, , , more]) => ({ name, ...add, server: { command: fixture(name) }, ...more }));
    report = await runSuite({ tests });
  });

  // Windows has no SIGTERM to ignore, and there Node ends its own children as it exits.
  test.for(CASES.filter(([name]) => !isWindows || !/^(leak|leak-pipes|ignores-sigterm)$/.test(name)))(
    "%s",
    ([name, expected, evidence]) => {
      const { findings, status } = report.test(name);
      expect([...new Set(findings.map(({ rule, severity }) => `${rule} ${severity}`))]).toEqual([expected]);
      const [{ subject, message, evidence: seen, fix, source }] = findings;
      expect(`${subject} ${message} ${seen}`).toMatch(evidence);
      expect(fix).toBeTruthy();
      expect(source).toEqual(expected.startsWith("unmatched") ? undefined : expect.stringMatching(/^https:/));
      expect(status).toBe(expected.endsWith("error") ? "failed" : "passed");
    },
  );

  test("no process is left behind", () => {
    expect(report.project.pids().length).toBeGreaterThan(30);
    expect(report.project.survivors()).toEqual([]);
  });

  test("a request that timed out was cancelled", () => {
    const events = report.project.events().filter(({ test }) => test === report.test("hang").id);
    const call = events.find(({ message }) => message?.method === "tools/call").message;
    expect(events.some(({ text }) => text === `cancelled ${call.id}`)).toBe(true);
  });
});

test.concurrent.for(["2025-11-25", "2026-07-28"])(
  "a question that we did not offer to answer, in %s",
  async (protocol) => {
    const report = await runSuite({
      protocol,
      server: { command: fixture("asks-anyway") },
      tests: [{ name: "greets", tool: "greet" }],
    });
    expect(report.test("greets").findings).toContainEqual(
      expect.objectContaining({ rule: "undeclared-capability", severity: "error", subject: "greet" }),
    );
  },
);

test("every watched rule has a fault above, or in the tests of tokens", () => {
  const others = ["undeclared-capability", "result-size", "token-budget"];
  const covered = new Set([...CASES.map(([, expected]) => expected.split(" ")[0]), ...others]);
  expect(WATCHED_RULES.map(({ id }) => id).filter((id) => !covered.has(id))).toEqual([]);
});

test.concurrent("what is no fault draws no finding, even under --strict", async () => {
  const tests = HEALTHY.map(([name, more]) => ({ name, ...add, server: { command: fixture() }, ...more }));
  const report = await runSuite({ tests }, ["--strict"]);
  expect(report.findings).toEqual([]);
  expect(report.counts).toEqual({ passed: HEALTHY.length, failed: 0, errored: 0, skipped: 0 });
});

test.concurrent("a late reply to a cancelled request is no stray response", async () => {
  const tests = [
    { name: "slow", tool: "sleep", arguments: { ms: 600 }, timeout: "100ms" },
    { name: "after", tool: "sleep", arguments: { ms: 900 } },
  ];
  const report = await runSuite({ server: { command: fixture() }, tests });
  expect(report.findings.map(({ rule }) => rule)).toEqual(["no-response"]);
  expect(report.test("after").status).toBe("passed");
});

test.concurrent("severities can be changed, and --strict fails on a warning", async () => {
  const tests = [
    { name: "off", ...add, server: { command: fixture("banner") }, rules: { "stdout-noise": "off" } },
    { name: "raised", ...add, server: { command: fixture("exit-code") } },
    { name: "strict", ...add, server: { command: fixture("progress-back") } },
    {
      name: "a crash still fails",
      ...add,
      expect: "error",
      server: { command: fixture("crash") },
      rules: { "process-crash": "off" },
    },
  ];
  const report = await runSuite({ tests }, ["--strict", "--rule", "exit-code=error"]);
  expect(report.tests.map(({ status }) => status)).toEqual(["passed", "failed", "failed", "failed"]);
  expect(report.test("raised").findings[0].severity).toBe("error");
});
