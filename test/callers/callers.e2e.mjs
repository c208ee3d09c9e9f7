import { expect, test } from "vitest";
import { fixturePath, project, runSuite } from "../harness.mjs";
import { overHttp, overStdio } from "./servers.mjs";

const callers = {
  ada: { headers: { "X-API-Key": "key-of-ada-0001" }, env: { USER_NAME: "ada" } },
  bob: { headers: { "x-api-key": "key-of-bob-0002" }, env: { USER_NAME: "bob" } },
};
const protocol = ["2025-11-25", "2026-07-28"];
const whoami = (as, more) => ({ tool: "whoami", as, ...more });
const is = (data) => ({ expect: { data } });

test("over HTTP, callers share one process and send equal ids at once, and the default caller need not get in", async () => {
  const steps = [
    whoami("ada", { ...is({ user: "ada" }), capture: { pid: "$.pid" } }),
    whoami("ada", { repeat: 3 }),
    whoami({ headers: { "x-api-key": "key-of-cy-00003" } }, is({ user: "cy", pid: "${pid}" })),
    { parallel: [whoami("ada"), whoami("bob")], capture: { id: "$[0].id" } },
    { parallel: [whoami("bob"), whoami("ada", { repeat: 2 })], capture: { again: "$[0].id", same: "$[1].id" } },
    { run: ["test", "${again}", "=", "${same}"] },
    whoami("anonymous", { expect: { error: { status: 401 } } }),
    whoami("bob"),
    { restart: true },
    whoami("ada", is({ pid: { $not: "${pid}" } })),
  ];
  const report = await runSuite({ server: overHttp, callers, protocol, tests: [{ name: "a", steps }] }, ["--coverage"]);
  expect(report).toMatchObject({ code: 0, findings: [], coverage: { used: 1, incomplete: [] } });
  const events = report.project.events();
  const requests = events.filter(({ direction, message }) => direction === "sent" && message?.method && message.id);
  expect(new Set(requests.map(({ connection, message }) => `${connection} ${message.id}`)).size).toBe(requests.length);
  expect(JSON.stringify(events)).not.toMatch(/key-of-/);
});

test("over stdio, each caller has a process of its own, with its own variables", async () => {
  const steps = [
    whoami(undefined, { capture: { first: "$.pid" } }),
    whoami("second", { ...is({ pid: { $not: "${first}" } }), capture: { second: "$.pid" } }),
    whoami("second", is({ pid: "${second}" })),
    whoami("third", is({ pid: { $not: { $anyOf: ["${first}", "${second}"] } } })),
    whoami("bob", is({ user: "bob" })),
  ];
  const suite = { server: overStdio, callers: { ...callers, second: {}, third: {} }, tests: [{ name: "a", steps }] };
  expect(await runSuite(suite)).toMatchObject({ code: 0, findings: [] });
});

test.for([
  ["HTTP", overHttp],
  ["stdio", overStdio],
])("over %s, a crash names the caller's request, and the next test gets a new server", async ([, server]) => {
  const tests = [
    { name: "crashes", steps: [whoami("ada"), { tool: "crash", as: "bob" }] },
    { name: "goes on", ...whoami("bob") },
  ];
  expect(await runSuite({ server, callers, tests })).toMatchObject({
    tests: [{ status: "failed" }, { status: "passed" }],
    findings: [{ rule: "process-crash", step: "step 2", message: expect.stringContaining("during tools/call crash") }],
  });
});

test("`never` listens from the test's start, and gives no verdict where its caller could not have heard", async () => {
  const never = { wait: "notifications/resources/updated", never: "100ms" };
  const change = [
    { subscribe: "notes://all", as: "ada" },
    { tool: "add_note", as: "ada", arguments: { text: "x" }, capture: { id: "$.id" } },
  ];
  const tests = [
    { name: "another", steps: [...change, { ...never, as: "bob" }] },
    { name: "no as", steps: [...change, never] },
    { name: "too late", steps: [...change, { ...never, as: { headers: { "x-api-key": "${id}" } } }] },
    { name: "misspelt", steps: [...change, { ...never, as: "ada", expect: { data: { url: "notes://all" } } }] },
    { name: "not mine", steps: [...change, { wait: never.wait, timeout: "100ms" }] },
  ];
  const server = { ...overHttp, headers: { "x-api-key": "key-of-cy-00003" } };
  const report = await runSuite({ server, callers, tests });
  expect(report.tests).toMatchObject([
    { status: "passed" },
    { status: "errored", reason: expect.stringContaining("waits as the default caller") },
    { status: "errored", reason: expect.stringContaining("connected only after") },
    { status: "errored", fix: 'Did you mean "uri"?' },
    { status: "failed" },
  ]);
  expect(report.findings).toMatchObject([
    { fix: expect.stringContaining("Another caller received this notification") },
  ]);
  const own = report.project.events().filter(({ test }) => test === report.tests[0].id);
  expect(own.findLastIndex(({ type }) => type === "open")).toBeLessThan(own.findIndex(({ type }) => type === "step"));
});

test("a failure names its caller, and a note says that stdio carries no identity", async () => {
  const step = whoami("${who}", { each: [{ who: "cy" }], ...is({ user: "cy" }) });
  const report = await runSuite({
    server: overStdio,
    callers: { cy: { subject: "cy" } },
    tests: [{ name: "a", steps: [step] }],
  });
  expect(report.findings).toMatchObject([
    { rule: "expectation", step: "step 1 (1 of 1: who=cy)", sent: "whoami {} as cy" },
    { rule: "transport-limit", severity: "note" },
  ]);
});

test("--as chooses the default caller in any command, and stays in the rerun line", async () => {
  const tests = [
    { name: "default", ...whoami(undefined, is({ user: "bob" })) },
    { name: "no keys", ...whoami({}, is({ user: "bob" })) },
    { name: "named", ...whoami("ada", is({ user: "ada" })) },
  ];
  const folder = project({ "wiretrial.yaml": { server: overHttp, callers }, "a.mcp.json": tests });
  const report = await folder.report(["run", "--as", "bob"]);
  expect(report).toMatchObject({ code: 0, counts: { passed: 3 } });
  expect(report.tests[0].rerun).toContain("--as bob");
  expect((await folder.run(["contract", "save"])).code).toBe(3);
  expect((await folder.run(["contract", "save", "--as", "ada"])).code).toBe(0);
});

test("an in-process server gets the config's auth and each caller as its authInfo, in both eras", async () => {
  const auth = (scopes, extra) => is({ auth: { scopes, extra: { $equals: extra } } });
  const suite = {
    protocol,
    auth: { kind: "oauth", scopes: ["read"], claims: { org: 1 } },
    callers: { ...callers, cy: { subject: "cy", scopes: ["write"], claims: { org: 7, role: "admin" } } },
    tests: [
      { name: "default", ...whoami(undefined, auth(["read"], { sub: "test-user", org: 1 })) },
      { name: "named", ...whoami("cy", auth(["write"], { sub: "cy", org: 7, role: "admin" })) },
      { name: "anonymous", ...whoami("anonymous", is({ auth: { $absent: true } })) },
      { name: "off", auth: false, ...whoami("ada", is({ user: "ada", auth: { $absent: true } })) },
    ],
  };
  const source = `import { tenants } from ${JSON.stringify(fixturePath("tenants/server.mjs"))};
    export default { ...${JSON.stringify(suite)}, server: { create: tenants() } };`;
  expect(await project({ "a.mcp.mjs": source }).report(["run"])).toMatchObject({ code: 0, counts: { passed: 8 } });
});

test.for([
  [{ as: "bobb" }, {}, /a\.mcp\.json:\d+:\d+.*unknown caller "bobb".*Did you mean "bob"\?/s],
  [{ as: "${who}", each: [{ who: "ada" }, { who: "bobb" }] }, {}, 'unknown caller "bobb"'],
  [{ as: "toString" }, {}, 'unknown caller "toString"'],
  [{ as: { header: {} } }, {}, 'Did you mean "headers"?'],
  [{ as: { subject: "x" } }, {}, "never told which authorization server"],
  [{ as: { subject: "x" } }, { auth: { kind: "api-key", key: "abcdefgh12" } }, "an API key has no subject"],
  [{ as: { env: { A: 1 } } }, {}, "share its process"],
  [{ as: "cy" }, { callers: { cy: { headers: { a: "${env.UNSET_KEY}" } } } }, "UNSET_KEY"],
  [{}, { callers: { anonymous: {} } }, "built-in caller"],
  [{}, { callers: { cy: { claims: { sub: "x" } } } }, "Use a caller's `subject`"],
])("a step with %j under %j is exit 2", async ([step, settings, message]) => {
  const suite = { server: overHttp, callers, ...settings, tests: [{ name: "a", tool: "whoami", ...step }] };
  const { code, stderr } = await project({ "a.mcp.json": suite }).run(["run"]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain("key-of-");
  expect(code).toBe(2);
});
