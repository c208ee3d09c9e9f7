import { join } from "node:path";
import { expect, test } from "vitest";
import { fixturePath, project } from "../harness.mjs";
import { cache, node22 } from "./parts.mjs";

const onFastMcp = (env) =>
  project({
    "wiretrial.yaml": {
      server: {
        command: [join(cache, "fastmcp/bin/python"), fixturePath("fastmcp-server.py")],
        url: "http://127.0.0.1:${port}/mcp",
        env: { PORT: "${port}", ISSUER: "${issuer}", FASTMCP_CHECK_FOR_UPDATES: "off", ...env },
        startTimeout: "60s",
      },
      auth: { kind: "oauth", scopes: ["read"] },
    },
    "a.mcp.json": [
      { name: "signs in", tool: "whoami", expect: { text: "test-user" } },
      { name: "as another", tool: "whoami", as: { subject: "ada" }, expect: { text: "ada" } },
      { name: "with no scope", tool: "whoami", as: { scopes: [] }, expect: { error: { status: 403 } } },
    ],
  });

test("a server on FastMCP passes `auth` and `run`, and the conformance runner gets in through the bridge", async () => {
  const folder = onFastMcp();
  expect(await folder.report(["auth"])).toMatchObject({ code: 0, findings: [], counts: { passed: 15, skipped: 1 } });
  expect(await folder.report(["run"])).toMatchObject({ code: 0, findings: [], counts: { passed: 3 } });
  expect(await folder.report(["conformance", "--node", node22, "--scenario", "tools-list"])).toMatchObject({
    code: 0,
    counts: { passed: 1 },
  });
});

test("without its audience, it still passes `run`, and fails one row", async () => {
  const folder = onFastMcp({ ANY_AUDIENCE: "1" });
  expect((await folder.report(["run"])).code).toBe(0);
  expect(await folder.report(["auth"])).toMatchObject({
    code: 1,
    findings: ["a token for another server", "a token with no audience"].map((token) => ({
      rule: "auth-accepted",
      subject: "another audience",
      message: expect.stringContaining(token),
    })),
  });
});
