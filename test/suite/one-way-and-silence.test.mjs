import { expect, test } from "vitest";
import { add, fixture, project, runSuite } from "../harness.mjs";

const server = { command: fixture() };
const messagesOf = (report, name) => report.test(name).findings.map(({ message }) => message);
const log = (...messages) => ({ tool: "notify", arguments: { messages } });
const never = { wait: "notifications/message", never: "30ms" };

test("`never` fails on a notification that fits, also one that came during an earlier step", async () => {
  const tests = [
    { name: "silent", steps: [add, never] },
    { name: "earlier", steps: [log("a"), add, never] },
    { name: "during", parallel: [{ ...never, never: "20s" }, log("a")] },
    { name: "used up", steps: [log("a"), { wait: never.wait }, never] },
    { name: "another", steps: [log("a"), { ...never, expect: { data: { data: "b" } } }] },
    { name: "misspelt", wait: "notifications/mesage", never: "30ms" },
    { name: "own", wait: "notifications/mine", never: "30ms", unlisted: true },
  ];
  const report = await runSuite({ server, protocol: ["2025-11-25", "2026-07-28"], tests });
  const statuses = ["passed", "failed", "failed", "passed", "passed", "errored", "passed"];
  expect(report.tests.map(({ status }) => status)).toEqual([...statuses, ...statuses]);
  expect(report.test("earlier").findings).toMatchObject([
    { evidence: expect.stringContaining("during an earlier step") },
  ]);
  expect(report.test("misspelt").fix).toContain('Did you mean "notifications/message"?');
});

test("`cancelAfter` fails where the reply comes first, and a late reply is no fault", async () => {
  const tests = [
    { name: "in time", steps: [{ tool: "sleep", arguments: { ms: 30_000 }, cancelAfter: "10ms" }, add] },
    { name: "too late", ...add, cancelAfter: "20s" },
    { name: "refused", tool: "ad", cancelAfter: "20s" },
    { name: "misspelt", tool: "sleep", arguments: { ms: 30_000, sm: 1 }, cancelAfter: "10ms" },
  ];
  const report = await runSuite({ server, tests });
  expect(report.test("in time")).toMatchObject({ status: "passed", findings: [] });
  expect(messagesOf(report, "too late")).toEqual(["the reply came before 20s had passed, so nothing was cancelled"]);
  expect(report.test("refused").findings).toMatchObject([{ fix: expect.stringContaining('Did you mean "add"?') }]);
  expect(messagesOf(report, "misspelt")).toEqual(['the tool sleep has no argument "sm"']);
});

test("what answers `raw` or `notify` is the step's result, and no stray response", async () => {
  const tests = [
    { name: "expected", raw: "{ not json\n", expect: { error: { code: -32700 } } },
    { name: "unexpected", raw: "{ not json" },
    { name: "a used id", raw: '{"jsonrpc":"2.0","id":1,"method":"ping"}', expect: { data: {} } },
    { name: "silent", notify: "notifications/roots/list_changed" },
    { name: "not answered", notify: "notifications/roots/list_changed", expect: "error" },
    { name: "two lines", raw: "{\n}" },
    { name: "goes on", ...add },
  ];
  const folder = project({ "a.mcp.json": { server, tests } });
  const options = { env: { FIXTURE_RECEIVED: folder.path("received") }, limits: { optionalAnswerMs: 50 } };
  const report = await folder.report(["run"], options);
  expect(report.tests.map(({ status }) => status)).toEqual([
    "passed",
    "failed",
    "passed",
    "passed",
    "failed",
    "errored",
    "passed",
  ]);
  expect(report.findings.map(({ rule }) => rule)).toEqual(["expectation", "expectation"]);
  expect(messagesOf(report, "not answered")).toEqual(["expected an answer, but the server gave none"]);
  expect(folder.read("received")).toMatch(/}\n{ not json\n{"jsonrpc"/);
});

test("a server that dies of `raw` fails that step", async () => {
  const report = await runSuite({ server: { command: fixture("dies-on-garbage") }, tests: [{ name: "a", raw: "?" }] });
  expect(report).toMatchObject({ code: 1, findings: [{ rule: "process-crash" }] });
});

test("a prompt without `arguments` leaves the key out", async () => {
  const steps = [{ prompt: "p" }, { prompt: "p", arguments: {} }].map((step) => ({
    ...step,
    unlisted: true,
    expect: { $anyOf: ["success", "error"] },
  }));
  const { project: folder } = await runSuite({ server, tests: [{ name: "a", steps }] });
  const sent = folder.events().flatMap(({ message }) => (message?.method === "prompts/get" ? message.params : []));
  expect(sent).toEqual([{ name: "p" }, { name: "p", arguments: {} }]);
});

test.for([
  [{ ...add, cancelAfter: "1s", expect: "error" }, "a cancelled request has no reply"],
  [{ run: "true", cancelAfter: "1s" }, "`run` has no request that can be cancelled"],
  [{ ...never, capture: { a: "$.a" } }, "so it has nothing to capture"],
  [{ ...add, cancelAfter: 200 }, "cancelAfter"],
])("%j is exit 2", async ([step, message]) => {
  const { code, stderr } = await project({ "a.mcp.json": { server, tests: [{ name: "a", ...step }] } }).run(["run"]);
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});
