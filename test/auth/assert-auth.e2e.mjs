import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { assertAuth, startAuthorizationServer } from "../../dist/auth.js";
import { isListening, reservePort } from "../../src/environment/ports.js";
import { guideBlocks, linkedProject } from "../code/in-code.mjs";
import { fixture, until } from "../harness.mjs";

const named = ({ tests }, status) => tests.filter((each) => each.status === status).map(({ name }) => name);
describe("assertAuth", () => {
  const script = (code, files) =>
    linkedProject({ "a.js": code, ...files }).run(["a.js"], { program: [process.execPath] });

  test("takes keys of the user's own, in any header, and catches one that outlives its revocation", async () => {
    const keyed = (revoke) => `import { createServer } from "node:http";
      import { toNodeHandler } from "@modelcontextprotocol/node";
      import { createMcpHandler } from "@modelcontextprotocol/server";
      import { createServer as mcp } from "./server.js";
      const live = new Set();
      const keys = { create: () => [...live.add("${randomUUID()}" + live.size)].at(-1), revoke: ${revoke} };
      const serve = toNodeHandler(createMcpHandler(() => mcp()));
      const server = createServer((request, response) =>
        live.has(request.headers["x-api-key"]) ? serve(request, response) : response.writeHead(401).end(),
      ).listen(0, "127.0.0.1").unref();
      await new Promise((resolve) => server.once("listening", resolve));
      const url = "http://127.0.0.1:" + server.address().port + "/mcp";
      ${guideBlocks("keys", "docs/reference/auth.md")[0]}`;
    expect(await script(keyed("(key) => live.delete(key)"))).toMatchObject({ code: 0, stderr: "" });
    const { code, stderr } = await script(keyed("() => {}"));
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/the credential matrix did not pass.*a revoked credential gets in.*5 passed, 1 failed/s),
    ]);
  });

  test("with tokens of the user's own, runs the rows that `supports` allows", async () => {
    const [issuer, port] = [await startAuthorizationServer(), await reservePort()];
    const [program, ...args] = [...fixture("audience", "signature", "offline"), "--port", `${port}`];
    const server = spawn(program, args, { env: { ...process.env, ISSUER: issuer.url }, stdio: "ignore" });
    const url = `http://127.0.0.1:${port}/mcp`;
    const tokens = async (request) => ({
      headers: { Authorization: `Bearer ${await issuer.issue({ scopes: ["read"], ...request })}` },
    });

    const reportOf = (options) => assertAuth({ url, kind: "oauth", ...options }).catch(({ report }) => report);
    try {
      await until(() => isListening(port, "127.0.0.1"), "the server listens");
      const all = await reportOf({
        issue: tokens,
        scopes: ["read"],
        supports: ["scopes", "resource", "expiresIn", "subject"],
      });
      expect([named(all, "failed"), named(all, "skipped")]).toEqual([
        ["forged signature", "another audience"],
        ["not yet valid", "another issuer", "revoked"],
      ]);
      const deaf = await reportOf({ issue: () => tokens({ resource: url }), supports: ["expiresIn"] });
      expect([named(deaf, "failed"), named(deaf, "errored")]).toEqual([["forged signature"], ["expired"]]);
      await expect(assertAuth({ url, kind: "oauth", issue: tokens, supports: ["scope"] })).rejects.toThrow(
        'Did you mean "scopes"?',
      );
    } finally {
      server.kill();
    }
  });
});
