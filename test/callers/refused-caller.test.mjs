import { describe, test } from "vitest";
import { KEY, serveGuarded } from "../fixtures/method-guard.mjs";
import { project } from "../harness.mjs";

const callers = { ada: { headers: { "X-Api-Key": KEY } } };
const rejected = { as: "anonymous", expect: { error: { status: 401 } } };

async function reportOn(intercept, args, test) {
  const server = await serveGuarded(intercept);
  const folder = project({
    "wiretrial.yaml": { server: { url: `${server.origin}/mcp` }, callers },
    "a.mcp.json": { tests: [{ name: "a", ...test }] },
  });
  return { ...(await folder.report(args).finally(server.close)), received: server.received };
}

const servingCalls = ({ method }) =>
  method === "tools/call" ? { result: { resultType: "complete", content: [] } } : undefined;

describe.concurrent.for(["2025-11-25", "2026-07-28"])("a step that expects a 401, in %s", (protocol) => {
  const run = ["run", "--protocol", protocol];
  /** The fixture's lists are enough for `auth`, but lack fields that 2026-07-28 requires. */
  const rules = { "invalid-message": "off" };

  test("passes if its own request is rejected too", async ({ expect }) => {
    const { code, received } = await reportOn(undefined, run, { tool: "erase", rules, ...rejected });
    expect([code, received.filter(({ method }) => method === "tools/call").length]).toEqual([0, 1]);
  });

  test("fails if the server guards only the handshake", async ({ expect }) => {
    expect(await reportOn(servingCalls, run, { tool: "erase", rules, ...rejected })).toMatchObject({
      code: 1,
      findings: [{ message: expect.stringContaining("serves its tools/call without a handshake") }],
    });
  });

  test("fails for a tool that no caller is shown, unless it is unlisted on purpose", async ({ expect }) => {
    const step = { tool: "eraze", rules, ...rejected };
    expect(await reportOn(undefined, run, step)).toMatchObject({
      code: 1,
      findings: [{ fix: expect.stringContaining('Did you mean "erase"?') }],
    });
    expect((await reportOn(undefined, run, { ...step, unlisted: true })).code).toBe(0);
  });
});

test.concurrent("a step that expects a success sends nothing after a rejected handshake", async ({ expect }) => {
  const { code, received } = await reportOn(servingCalls, ["run"], { tool: "erase", as: "anonymous" });
  expect([code, received.map(({ method }) => method)]).toEqual([1, ["initialize"]]);
});

test.concurrent("a rejected step without `as` is told of the callers", async ({ expect }) => {
  const report = await reportOn(undefined, ["run"], { tool: "erase" });
  expect(report.test("a")).toMatchObject({ status: "errored", fix: expect.stringContaining("`as: ada`") });
});

test.concurrent("`auth --as` tests the key in the caller's headers", async ({ expect }) => {
  const auth = ["auth", "--as", "ada"];
  expect((await reportOn(undefined, auth, {})).code).toBe(0);
  const open = await reportOn(({ method }) => (method === "tools/list" ? "pass" : undefined), auth, {});
  expect(open.findings.map(({ rule }) => rule)).toContain("auth-accepted");
});

test.concurrent("a failure in `parallel` names the steps that ran at the same time", async ({ expect }) => {
  const parallel = [
    { list: "tools", as: "ada", repeat: 2 },
    { tool: "erase", each: [{ who: "ada" }], as: "${who}" },
  ];
  const { findings } = await reportOn(undefined, ["run"], { parallel });
  expect(findings).toMatchObject([
    { evidence: "3 steps ran at the same time, and 1 failed. They were tools as ada (2 times), erase as ada" },
  ]);
});
