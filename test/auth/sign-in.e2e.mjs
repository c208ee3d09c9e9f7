import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { guideBlocks, linkedProject } from "../code/in-code.mjs";
import { add, fixture, httpFixture, project, repository, until } from "../harness.mjs";

const guarded = (...faults) => ({ ...httpFixture(...faults), env: { ISSUER: "${issuer}" } });
const oauth = { kind: "oauth", scopes: ["read"] };
const config = (faults = [], more = {}) => ({ "wiretrial.yaml": { server: guarded(...faults), auth: oauth, ...more } });
const named = ({ tests }, status) => tests.filter((each) => each.status === status).map(({ name }) => name);
const suite = (tests, faults, more) => project({ ...config(faults, more), "a.mcp.json": { tests } });

describe("signing in", () => {
  test("the example passes `auth` and `run`", async () => {
    const folder = project();
    const run = (command) =>
      folder.report([
        command,
        "--config",
        join(repository, "examples/oauth/wiretrial.yaml"),
        "--out",
        folder.path("out"),
      ]);
    expect(await run("auth")).toMatchObject({ code: 0, findings: [], counts: { passed: 15, skipped: 1 } });
    expect(await run("run")).toMatchObject({ code: 0, findings: [], counts: { passed: 5 } });
  });

  test("the guide's config and steps pass on the example's server", async () => {
    const [settings, steps] = ["auth", "steps"].map((kind) => guideBlocks(kind, "docs/reference/auth.md")[0]);
    const folder = linkedProject({
      "wiretrial.yaml": settings,
      "a.mcp.json": [{ name: "a", steps: parse(steps) }],
      "server.js": readFileSync(join(repository, "examples/oauth/server.mjs"), "utf8"),
    });
    expect(await folder.report(["run"])).toMatchObject({ code: 0, findings: [] });
  });

  test("`check` and `contract save` do it too", async () => {
    const folder = project(config());
    const report = await folder.report(["check"]);
    expect(report.tests.filter(({ status }) => status === "errored")).toEqual([]);
    expect(report).toMatchObject({ code: 0, findings: [] });
    expect(["official-client", "auth-challenge"].map((name) => report.test(name).status)).toEqual(["passed", "passed"]);
    expect((await folder.run(["contract", "save"])).code).toBe(0);
  });

  test("a token is renewed before it expires, once for steps at once, and has only the scopes given", async () => {
    const steps = [
      add,
      { run: ["touch", "${root}/later"] },
      { parallel: [add, add, add] },
      { ...add, as: { subject: "ada", scopes: ["read", "write"] } },
    ];
    const folder = suite([{ name: "a", steps }], [], { auth: { ...oauth, tokenLifetime: "20m" } });
    const { now } = Date;
    const clock = vi.spyOn(Date, "now");
    clock.mockImplementation(() => now() + (existsSync(folder.path("later")) ? 11 * 60_000 : 0));
    onTestFinished(() => clock.mockRestore());
    expect(await folder.report(["run"], { env: { FIXTURE_BEARERS: folder.path("bearers") } })).toMatchObject({
      code: 0,
      findings: [],
    });
    const claims = [...new Set(folder.read("bearers").trim().split("\n"))].map((token) =>
      JSON.parse(Buffer.from(token.split(".")[1], "base64url")),
    );
    expect(claims.map(({ sub, scope }) => `${sub}: ${scope}`)).toEqual([
      "test-user: read",
      "test-user: read",
      "ada: read write",
    ]);
  });

  test("a refusal counts only where the step names its status, and a guard that is missing fails the step", async () => {
    const tests = [
      { name: "named", ...add, as: "anonymous", expect: { error: { status: 401 } } },
      { name: "unnamed", ...add, as: "anonymous", expect: { error: true } },
      { name: "unexpected", ...add, as: { scopes: [] } },
    ];
    expect(named(await suite(tests).report(["run"]), "passed")).toEqual(["named"]);
    expect(named(await suite(tests, ["open"]).report(["run"]), "passed")).toEqual(["unexpected"]);
  });

  test.for([
    ["unannounced", 0, []],
    ["older", 0, []],
    ["dead-metadata", 1, ["auth-challenge"]],
    ["other-resource", 1, ["auth-challenge"]],
    ["refuses-all", 1, ["auth-refused"]],
    ["other-issuer", 3, []],
  ])("with the fault %s, a run exits %i", async ([fault, code, rules]) => {
    const report = await suite([{ name: "a", ...add }], [fault]).report(["run"]);
    expect([report.code, report.findings.map(({ rule }) => rule)]).toEqual([code, rules]);
  });

  test("a scope that is missing from `auth` is named", async () => {
    const { findings } = await suite([{ name: "a", ...add }], [], { auth: { kind: "oauth" } }).report(["run"]);
    expect(findings).toMatchObject([{ rule: "auth-refused", fix: expect.stringContaining("to `auth.scopes`") }]);
  });

  test("a server of the global set-up shares its issuer with every suite", async () => {
    const start = ["env", "ISSUER=${issuer}", ...fixture(), "--port", "${port.mcp}"];
    const more = {
      server: { url: "http://127.0.0.1:${port.mcp}/mcp" },
      globalSetup: [{ start, ready: { port: "${port.mcp}" } }],
      isolate: "test",
    };
    expect(
      await suite(
        [
          { name: "a", ...add },
          { name: "b", ...add },
        ],
        [],
        more,
      ).report(["run"]),
    ).toMatchObject({ code: 0, counts: { passed: 2 } });
  });

  test("no credential follows a redirect to another origin", async () => {
    const seen = [];
    const endpoint = (server) => `http://127.0.0.1:${server.address().port}/mcp`;
    const other = createServer((request, response) => response.end(`${seen.push(request.headers)}`));
    const moved = createServer((_, response) => response.writeHead(307, { location: endpoint(other) }).end());
    const servers = [other, moved].map((server) => server.listen(0, "127.0.0.1"));
    await until(() => servers.every((server) => server.listening), "they listen");
    const folder = suite([{ name: "a", ...add }], [], {
      server: { url: endpoint(moved) },
      auth: { kind: "api-key", key: "k3y" },
    });
    const report = await folder.report(["run"]).finally(() => servers.map((server) => server.close()));
    expect(JSON.stringify(report.tests)).toContain("redirects to");
    expect([report.code, seen, JSON.stringify(folder.events()).includes("k3y")]).toEqual([3, [], false]);
  });
});
