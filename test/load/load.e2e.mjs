import { cpSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { marked } from "../docs/manual.mjs";
import { add, httpFixture, project, repository, until } from "../harness.mjs";
import {
  counts,
  doubles,
  loadBriefly,
  NO_LEAK_CHECK,
  overHttp,
  overStdio,
  rulesOf,
  storesAndReads,
  withSuite,
} from "./crowded.mjs";

const TRANSPORTS = { HTTP: overHttp, stdio: overStdio };

const countOf = (lines, line) => lines.filter((each) => each === line).length;

describe.each(Object.entries(TRANSPORTS))("over %s", (_, server) => {
  test("clients have their own captures and ${unique}, on one process", async () => {
    const { code, load, noted, findings } = await loadBriefly({ server: server(), tests: [storesAndReads, counts] });
    expect({ code, findings, errors: load.errors }).toEqual({ code: 0, findings: [], errors: 0 });
    expect(countOf(noted, "start")).toBe(1);
    const put = load.tools.find(({ name }) => name === "put");
    expect(put.requests).toBeGreaterThan(10);
    expect(put.requests).toBeLessThan(countOf(noted, "call put"));
    expect([put.medianMs, put.p95Ms, put.p99Ms, put.maxMs]).toSatisfy(
      (all) => all[0] > 0 && all.join() === all.toSorted((a, b) => a - b).join(),
    );
    expect(load.requests).toBe([...load.tools, ...load.methods].reduce((sum, { requests }) => sum + requests, 0));
  });

  test("a counter that loses updates under contention fails, once, with how often", async () => {
    const report = await loadBriefly({ server: server("lost-update"), tests: [counts] });
    expect(report.code).toBe(1);
    expect(report.findings).toMatchObject([
      {
        rule: "expectation",
        step: "step 2",
        evidence: expect.stringMatching(/^It passes alone\. Under load this happened in [\d,]+ runs of/),
      },
    ]);
    expect(report.load.tools.find(({ name }) => name === "take").errors).toBeGreaterThan(0);
    const failedSteps = report.folder.events().filter(({ type, status }) => type === "step" && status === "failed");
    expect(failedSteps.length).toBe(1);
  });

  test("the watched rules judge every reply", async () => {
    const report = await loadBriefly({ server: server("wrong-type-in-crowd"), tests: [{ ...doubles, expect: {} }] });
    expect(rulesOf(report)).toContain("error invalid-message");
  });

  test("a server that dies is one process-crash, with the load at that moment", async () => {
    const report = await loadBriefly({ server: server("crash"), tests: [doubles] }, ["--duration", "5m"]);
    expect(report.code).toBe(1);
    expect(report.findings).toMatchObject([
      { rule: "process-crash", message: expect.not.stringContaining("at start") },
    ]);
    expect(report.findings[0].evidence).toMatch(
      /^after .* of load: 10 clients, \d+ requests, .* in flight\n[\s\S]*too much for one server/,
    );
    expect(report.test("doubles")).toMatchObject({ status: "skipped", reason: "the server exited" });
    expect(countOf(report.noted, "start")).toBe(1);
  });
});

test("over HTTP, clients open and close sessions, and some vanish", async () => {
  const { load, noted } = await loadBriefly({ server: overHttp(), tests: [doubles] }, ["--duration", "2s"]);
  expect(countOf(noted, "close")).toBeGreaterThan(10);
  expect(countOf(noted, "open")).toBeGreaterThan(countOf(noted, "close"));
  expect(load.runs[0].sessions.closed).toBeGreaterThan(0);
});

test("the log holds no more messages after a load than the first run of the tests gave it", async () => {
  const { folder, load } = await loadBriefly({ server: overHttp(), tests: [doubles] });
  expect(load.requests).toBeGreaterThan(20);
  expect(folder.events().filter(({ message }) => message?.method === "tools/call")).toHaveLength(1);
  expect(folder.events().length).toBeLessThan(40);
});

describe("before the load", () => {
  test("a test that fails alone is reported as such, and the others are loaded", async () => {
    const report = await loadBriefly({
      server: overHttp(),
      tests: [{ ...doubles, name: "is wrong", expect: { text: "43" } }, counts],
    });
    expect(report.test("is wrong")).toMatchObject({
      status: "failed",
      findings: [{ evidence: "It fails alone, before any load." }],
    });
    expect(countOf(report.noted, "call double")).toBe(1);
    expect(report.test("counts").status).toBe("passed");
  });

  test("a test that cannot be repeated is left out with a warning, and so is one that needs it", async () => {
    const creates = {
      name: "creates",
      tool: "put",
      arguments: { key: "fixed", value: "1" },
      capture: { key: "$.key" },
    };
    const reads = { name: "reads", tool: "get", arguments: { key: "${key}" } };
    const report = await loadBriefly({ server: overHttp(), tests: [creates, reads, doubles] });
    expect(report.tests.map(({ status }) => status)).toEqual(["skipped", "skipped", "passed"]);
    expect(rulesOf(report)).toEqual(["warning unrepeatable-test"]);
  });

  test("a server that refuses a second client fails, and is not called unrepeatable", async () => {
    const report = await loadBriefly({ server: overHttp("one-session"), tests: [doubles] });
    expect(report.code).toBe(1);
    expect(report.findings[0].evidence).toContain("fails when the next client runs it");
  });

  test("tests that cannot run side by side are skipped with the reason", async () => {
    const tests = [
      doubles,
      { name: "restarts", steps: [{ restart: true, capture: { revision: "$.revision" } }] },
      { name: "follows", tool: "slow", arguments: { ms: 1, revision: "${revision}" } },
      { ...doubles, name: "has its own server", env: { A: "1" } },
      { name: "asks", ask: "Double 21.", agent: { models: ["openai:m"] } },
      { name: "reads the log", log: "stderr" },
      { name: "waits", wait: "notifications/message" },
      { ...doubles, name: "has stubs", backends: { api: [{ reply: {} }] } },
      { ...doubles, name: "has a bug", fails: "rounding" },
    ];
    const other = { server: overStdio("other"), tests: [{ ...doubles, name: "is elsewhere" }] };
    const report = await loadBriefly({ server: overStdio(), tests: [...tests, { ...doubles, name: "again" }] }, [], {
      "b.mcp.json": other,
    });
    expect(Object.fromEntries(report.tests.map(({ name, reason }) => [name, reason]))).toEqual({
      doubles: undefined,
      again: undefined,
      restarts: "it restarts the server that the other clients use",
      follows: 'it needs ${revision} from "restarts", which is skipped',
      "has its own server": "it needs a workspace and a server of its own",
      asks: "it asks a model",
      "reads the log": "its `log` step would see the lines of other clients",
      waits: "its `wait` needs a connection of its own, and over stdio all clients share one",
      "has stubs": "its own stubs would answer the requests of other clients",
      "has a bug": "it is known to fail: rounding",
      "is elsewhere": "its suite has a server or a set-up of its own; load that file alone",
    });
    expect(countOf(report.noted, "start")).toBe(1);
  });

  test("if no test can run, there is no verdict", async () => {
    const report = await loadBriefly({ server: overStdio(), tests: [{ name: "restarts", restart: true }] });
    expect([report.code, report.noted]).toEqual([3, []]);
  });
});

test("suites with the same server share it, and its set-up runs once", async () => {
  const config = {
    server: overHttp(),
    setup: [{ tool: "put", arguments: { key: "shared", value: "1" }, capture: { shared: "$.key" } }],
  };
  const reads = { name: "reads", tool: "get", arguments: { key: "${shared}" }, expect: { text: "1" } };
  const files = { "wiretrial.yaml": config, "b.mcp.json": { tests: [storesAndReads, reads] } };
  const report = await loadBriefly({ tests: [storesAndReads] }, [], files);
  expect(report.tests.map(({ status }) => status)).toEqual(["passed", "passed", "passed"]);
  expect([countOf(report.noted, "start"), countOf(report.noted, "put shared")]).toEqual([1, 1]);
});

test("with no suite, only read-only tools are called", async () => {
  const folder = project({ "wiretrial.yaml": { server: overHttp() } });
  const { code, load } = await folder.report(["load", "--duration", "1s", ...NO_LEAK_CHECK]);
  expect([code, load.tools.map(({ name }) => name)]).toEqual([0, ["double"]]);
  expect(new Set(folder.read("server.log").match(/^call .*/gm))).toEqual(new Set(["call double"]));
});

test("with no suite, a filter that selects nothing is no pass", async () => {
  const report = await project({ "wiretrial.yaml": { server: overHttp() } }).report(["load", "--grep", "nothing"]);
  expect([report.code, report.test("runs the load").status]).toEqual([3, "errored"]);
});

describe("--rate", () => {
  test("starts its tests although each takes longer than the clients could keep up with", async () => {
    const suite = { server: overHttp(), tests: [{ name: "is slow", tool: "slow", arguments: { ms: 500 } }] };
    const { load } = await loadBriefly(suite, ["--rate", "40", "--clients", "2", "--duration", "2s"]);
    expect(load.tools[0].requests).toBeGreaterThanOrEqual(75);
    expect(load.runs[0].clients).toBeGreaterThanOrEqual(20);
  });

  test("shows a stall that one client in turn would hide", async () => {
    const suite = {
      server: overHttp(),
      tests: [{ name: "stalls", tool: "stall", arguments: { atCall: 40, ms: 1000 } }],
    };
    const { load } = await loadBriefly(suite, ["--rate", "50", "--clients", "1", "--duration", "2s"]);
    expect(load.tools[0].p95Ms).toBeGreaterThan(500);
  });
});

test("--max-p95 fails on the slow tool, and passes above it", async () => {
  const suite = { server: overStdio(), tests: [{ name: "is slow", tool: "slow", arguments: { ms: 60 } }] };
  const slow = await loadBriefly(suite, ["--max-p95", "50ms"]);
  expect([slow.code, slow.findings]).toMatchObject([1, [{ rule: "latency-threshold", subject: "slow" }]]);
  expect(slow.findings[0].reproduce).toContain("wiretrial load --duration 1s --max-p95 50ms");
  expect((await loadBriefly(suite, ["--max-p95", "1m"])).code).toBe(0);
});

test("Ctrl-C prints the figures so far", async () => {
  const folder = project({ "a.mcp.json": { server: overHttp(), tests: [doubles] } });
  const { child, output, done } = folder.start(["load", "--duration", "10m"]);
  await until(() => /Measuring.*\n.* a second/.test(output.stdout), "progress is shown").finally(() =>
    child.kill("SIGINT"),
  );
  const { code, stdout } = await done;
  expect(code).toBe(130);
  expect(stdout).toMatch(/[\d,]+ requests, [\d,.]+ a second, 0 errors\n[\s\S]* double [\s\S]*The run was interrupted/);
});

test("report adds up the histograms of several loads, and keeps the failure of each", async () => {
  const suite = (ms) => ({ server: overStdio(), tests: [{ name: "waits", tool: "slow", arguments: { ms } }] });
  const runs = [await loadBriefly(suite(100), ["--max-p95", "50ms"]), await loadBriefly(suite(1), ["--max-p95", "1m"])];
  const folder = project();
  for (const [index, run] of runs.entries())
    cpSync(run.folder.path(".wiretrial/runs", run.folder.list(".wiretrial/runs")[0]), folder.path(`${index}`), {
      recursive: true,
    });
  const { code, load, tests } = await folder.report(["report", "0", "1"]);
  const [slow, quick] = runs.map((run) => run.load.tools[0]);
  expect(code).toBe(1);
  expect(tests.map(({ name }) => name).filter((name) => name.startsWith("waits"))).toEqual([
    "waits (run 1)",
    "waits (run 2)",
  ]);
  expect(load.tools).toMatchObject([
    { requests: slow.requests + quick.requests, maxMs: Math.max(slow.maxMs, quick.maxMs) },
  ]);
  expect(load.tools[0].percentiles[0][1]).toBe(quick.percentiles[0][1]);
  // The runs did not overlap, so their rates do not add up.
  expect(load.perSecond).toBeLessThan(runs[1].load.perSecond);
  expect(await folder.run(["report", "0", "./0"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("are the same run"),
  });
});

describe.each([
  ["run", (suite) => withSuite(suite, ["run", "--replicas", "2"])],
  ["load", (suite) => loadBriefly(suite, ["--replicas", "2"])],
])("%s --replicas", (_, onTwo) => {
  test("a session store in memory is replica-state, with the request that went astray", async () => {
    const report = await onTwo({ server: overHttp(), tests: [doubles] });
    expect(report.code).toBe(1);
    expect(new Set(rulesOf(report))).toEqual(new Set(["error replica-state"]));
    expect(report.findings[0].message).toMatch(
      /^notifications\/initialized went to copy 2, which refused it with HTTP 404/,
    );
    expect(report.test("doubles").status).toBe("failed");
  });

  test("data in one copy's memory is replica-state, and a test that fails anyway is not", async () => {
    const wrong = { ...doubles, name: "is wrong", expect: { text: "43" } };
    const server = { ...overHttp("stateless"), url: "http://127.0.0.1:${port}/redirected" };
    const report = await onTwo({ server, tests: [wrong, storesAndReads, doubles] });
    expect(
      report.tests.map(({ name, status }) => [name, status, report.test(name).findings.map(({ rule }) => rule)]),
    ).toEqual([
      ["is wrong", "failed", ["expectation"]],
      ["stores and reads", "failed", ["replica-state"]],
      ["doubles", "passed", []],
    ]);
    const [{ message, evidence }] = report.test("stores and reads").findings;
    const [, put, get] = /copy (\d): tools\/call put.*\n.*copy (\d): tools\/call get/.exec(evidence);
    expect([put === get, message]).toEqual([false, expect.stringContaining(`tools/call get went to copy ${get}`)]);
  });

  test("a stateless server that keeps its data in the workspace passes", async () => {
    const server = overHttp("stateless");
    const report = await onTwo({
      server: { ...server, env: { ...server.env, CROWDED_DATA: "${workspace}" } },
      tests: [storesAndReads],
    });
    expect([report.code, report.findings]).toEqual([0, []]);
    expect(countOf(report.noted, "start")).toBeGreaterThanOrEqual(2);
  });
});

test("under run --replicas, a restart starts every copy again", async () => {
  const server = overHttp("stateless");
  const tests = [{ name: "restarts", steps: [{ restart: true }, { tool: "double", arguments: { n: 1 }, repeat: 3 }] }];
  const report = await withSuite({ server, tests }, ["run", "--replicas", "3"]);
  expect([report.code, countOf(report.noted, "start")]).toEqual([0, 2 + 2 * 3]);
});

test("with OAuth, each replica gets a token for its own address", async () => {
  const server = { ...httpFixture(), env: { ISSUER: "${issuer}" } };
  const suite = {
    server,
    auth: { kind: "oauth", scopes: ["read"] },
    protocol: "2026-07-28",
    tests: [{ name: "adds", ...add, repeat: 4 }],
  };
  const report = await withSuite(suite, ["run", "--replicas", "2"]);
  expect([report.code, report.findings]).toEqual([0, []]);
  const answered = report.folder.events().filter(({ type, test, status }) => type === "http" && test && status === 200);
  expect(new Set(answered.map(({ url }) => url).filter((url) => url.endsWith("/mcp"))).size).toBe(2);
});

test("named callers each have a session of their own in every client", async () => {
  const callers = { ann: { headers: { "x-user": "ann" } }, bob: { headers: { "x-user": "bob" } } };
  const steps = ["ann", "bob"].map((as) => ({ tool: "double", arguments: { n: 1 }, as }));
  const report = await loadBriefly({ server: overHttp(), callers, tests: [{ name: "both double", steps }] }, [
    "--clients",
    "3",
  ]);
  expect([report.code, report.findings, countOf(report.noted, "start")]).toEqual([0, [], 1]);
  expect(countOf(report.noted, "open")).toBeGreaterThanOrEqual(10);
});

test("the guide's suite passes under run, and finds the lost writes of server-memory under load", async () => {
  const folder = project({ "a.mcp.yaml": marked("docs/reference/load.md", "crowd")[0] });
  symlinkSync(`${repository}/node_modules`, folder.path("node_modules"));
  const options = { env: { npm_config_offline: "true" } };
  expect((await folder.report(["run"], options)).code).toBe(0);
  const { code, findings } = await folder.report(["load", "--duration", "1s", ...NO_LEAK_CHECK], options);
  expect([code, findings[0].evidence]).toEqual([1, expect.stringContaining("It passes alone.")]);
});
