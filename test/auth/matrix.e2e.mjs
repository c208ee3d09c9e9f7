import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { add, fixturePath, httpFixture, project, stable } from "../harness.mjs";

const guarded = (...faults) => ({ ...httpFixture(...faults), env: { ISSUER: "${issuer}" } });
const oauth = { kind: "oauth", scopes: ["read"] };
const config = (faults = [], more = {}) => ({ "wiretrial.yaml": { server: guarded(...faults), auth: oauth, ...more } });
const matrix = (faults, more, args = []) => project(config(faults, more)).report(["auth", ...args]);
const named = ({ tests }, status) => tests.filter((each) => each.status === status).map(({ name }) => name);
describe("the matrix", () => {
  test("passes a correct server in both eras, runs no tool, and keeps every token to itself", async () => {
    const folder = project(config([], { protocol: ["2025-11-25", "2026-07-28"] }));
    const { code, stdout } = await folder.run(["auth", "-vv", "--keep"], {
      env: { FIXTURE_BEARERS: folder.path("bearers") },
    });
    expect([code, stdout]).toEqual([0, expect.stringContaining("31 passed, 1 skipped")]);
    expect(stdout).toContain("another subject [2026-07-28] (skipped: the server keeps no sessions)");
    const calls = folder.events().filter(({ message }) => message?.method === "tools/call");
    expect([...new Set(calls.map(({ message }) => message.params.name))]).toEqual(["wiretrial-does-not-exist"]);
    const stored = readdirSync(folder.path(".wiretrial"), { recursive: true }).filter((name) =>
      /\.(jsonl?|log)$/.test(name),
    );
    const all = stdout + stored.map((name) => folder.read(`.wiretrial/${name}`)).join();
    expect([folder.read("bearers"), all]).toEqual([
      expect.stringContaining("eyJ"),
      expect.stringContaining("checking [redacted]"),
    ]);
    expect(all).not.toMatch(/eyJ/);
    expect(folder.survivors()).toEqual([]);
  });

  // A server that asks the issuer would be saved from its own faults, so most of these do not.
  test.for([
    ["signature", "forged signature", "auth-accepted"],
    ["alg-none", "alg: none", "auth-accepted"],
    ["expiry", "expired", "auth-accepted"],
    ["not-before", "not yet valid", "auth-accepted"],
    ["issuer", "another issuer", "auth-accepted"],
    ["audience", "another audience", "auth-accepted"],
    ["scope", "without the scopes", "auth-accepted"],
    ["scope-401", "without the scopes", "auth-status"],
    ["scheme", "another scheme", "auth-accepted"],
    ["query", "in the query string", "auth-accepted"],
    ["session-owner", "another subject", "auth-accepted"],
    ["delete-any", "another subject", "auth-accepted"],
    ["audience-host", "another audience", "auth-accepted"],
    ["optional-audience", "another audience", "auth-accepted"],
    ["scope-text", "without the scopes", "auth-accepted"],
    ["revocation", "revoked", "auth-accepted"],
    ["challenge", "challenge", "auth-challenge"],
    ["dead-metadata", "challenge", "auth-challenge"],
    ["other-resource", "challenge", "auth-challenge"],
    ["other-issuer", "challenge", "auth-challenge"],
  ])("the fault %s fails the row %s, and no other", async ([fault, row, rule]) => {
    const report = await matrix(fault === "revocation" ? [fault] : [fault, "offline"]);
    expect([report.code, named(report, "failed"), [...new Set(report.findings.map((each) => each.rule))]]).toEqual([
      1,
      [row],
      [rule],
    ]);
    expect(named(report, "skipped")).toEqual(fault === "revocation" ? [] : ["revoked"]);
  });

  test("a server that guards only the opening has one fault, under its own row", async () => {
    const folder = project(config(["later"]));
    const { stdout } = await folder.run(["auth"]);
    expect(
      stable(stdout.slice(stdout.indexOf("FAIL")), folder).replace(/ {2}stderr.*(?= {2}kept)/s, ""),
    ).toMatchInlineSnapshot(`
      "FAIL  later requests
            and malformed
            and another scheme
            and 10 more tests

        auth-accepted: a caller with no credential gets in on a later request
        seen    the server serves tools/list, resources/list, resources/templates/list, prompts/list, tools/call, resources/read, prompts/get, logging/setLevel
                tools/call gets the same answer as with a valid credential: JSON-RPC error -32602: Tool wiretrial-does-not-exist not found
        fix     Check the credential on every request, including GET and DELETE. A session id is not a credential.
        source  https://modelcontextprotocol.io/specification/2026-07-28/basic/authorization

        kept    .wiretrial/tests/auth-<id>
        rerun   wiretrial auth

      3 passed, 13 failed in <time>
      "
    `);
  });

  test.for([
    ["post-only", "later requests", "the session's DELETE", "DELETE"],
    ["get-open", "later requests", "the session's GET", "GET"],
  ])("the fault %s is one finding, of the row %s", async ([fault, subject, where, request]) => {
    const message = `a caller with no credential gets in on ${where}`;
    expect((await matrix([fault])).findings).toMatchObject([
      { subject, message, evidence: `the server serves ${request}` },
    ]);
  });

  test("a server that guards only the older era fails the two rows with no credential", async () => {
    expect((await matrix(["stateless-open"])).findings).toMatchObject([
      { subject: "missing", evidence: "the server serves server/discover" },
      { subject: "later requests", evidence: expect.stringContaining("tools/list [2026-07-28]") },
    ]);
  });

  test("works over HTTP+SSE, on SDK 1.x", async () => {
    const server = {
      command: ["node", fixturePath("sdk-v1-guarded.mjs")],
      url: "http://127.0.0.1:${port}/sse",
      env: { PORT: "${port}", ISSUER: "${issuer}" },
    };
    const report = await matrix([], { server, auth: { kind: "oauth" } });
    expect([named(report, "failed"), named(report, "skipped"), report.counts.passed]).toEqual([
      ["another subject"],
      ["without the scopes"],
      14,
    ]);
  });

  test("each of several scopes must be required", async () => {
    const more = { auth: { ...oauth, scopes: ["read", "write"] }, env: { SCOPES: "read write" } };
    expect(named(await matrix(["any-scope"], more), "failed")).toEqual(["without the scopes"]);
  });

  test("a challenge without resource_metadata is a fault only in the revision that demands it", async () => {
    const report = await matrix(["unannounced"], { protocol: ["2025-06-18", "2025-11-25"] });
    expect(report.tests.filter(({ status }) => status === "failed")).toMatchObject([
      { name: "challenge", revision: "2025-06-18" },
    ]);
  });

  test("no row passes if the valid credential is refused", async () => {
    const report = await matrix(["refuses-all"]);
    expect(report).toMatchObject({
      code: 1,
      counts: { passed: 0, failed: 1 },
      findings: [{ rule: "auth-refused", evidence: expect.stringContaining("invalid_token") }],
    });
  });

  test("a 500 and a crash are no refusals", async () => {
    const { findings } = await matrix(["throws"]);
    expect(findings[0]).toMatchObject({
      rule: "auth-status",
      message: "a malformed token gets HTTP 500, not 401",
      fix: expect.stringContaining("InvalidTokenError"),
    });
    const crashed = await matrix(["guard-crash"]);
    expect(crashed.test("malformed")).toMatchObject({
      status: "failed",
      findings: expect.arrayContaining([expect.objectContaining({ rule: "process-crash" })]),
    });
    expect(crashed.test("another scheme").status).toBe("passed");
  });

  test("takes an API key, and asks it for no OAuth challenge", async () => {
    const files = (key) => ({
      "wiretrial.yaml": {
        server: { ...httpFixture("no-challenge"), env: { FIXTURE_TOKEN: "k3y" } },
        auth: { kind: "api-key", key },
      },
      "a.mcp.json": [{ name: "a", ...add }],
    });
    const folder = project(files("k3y"));
    const report = await folder.report(["auth"]);
    expect([report.code, named(report, "passed"), named(report, "skipped")]).toEqual([
      0,
      ["valid", "missing", "later requests", "wrong", "empty"],
      ["revoked"],
    ]);
    expect((await folder.run(["run"])).code).toBe(0);
    expect(await project(files("other")).report(["run"])).toMatchObject({
      code: 1,
      findings: [{ rule: "auth-refused" }],
    });
  });
});
