import { readFileSync, writeFileSync } from "node:fs";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer, requireBearerAuth } from "@modelcontextprotocol/server";
import { project, until } from "../harness.mjs";
import { listen } from "./oauth.mjs";

/**
 * A server on the official SDK that runs until the test ends, and trusts `issuer`. Its tool says who calls, and with which token.
 * `seen` has the token of each request, and a token in `withdrawn` is refused.
 */
export async function deployedServer(issuer, verifier) {
  const [seen, withdrawn] = [[], new Set()];
  const mcp = createMcpHandler(({ authInfo }) => {
    const server = new McpServer({ name: "notes", version: "1.0.0" });
    const about = { description: "Says who calls.", annotations: { readOnlyHint: true } };
    const text = `${authInfo.extra.sub} may ${authInfo.scopes.filter((each) => each.startsWith("notes:"))}, says ${authInfo.token}`;
    server.registerTool("whoami", about, () => ({ content: [{ type: "text", text }] }));
    return server;
  });
  const deployed = { seen, withdrawn, issuer, scopes: ["notes:read"] };
  async function fetch(request) {
    if (request.headers.has("origin")) return new Response(null, { status: 403 });
    const { origin } = new URL(request.url);
    const [resource, resourceMetadataUrl] = [`${origin}/mcp`, `${origin}/.well-known/oauth-protected-resource/mcp`];
    const token = request.headers.get("authorization")?.replace("Bearer ", "");
    seen.push(token);
    if (request.url === resourceMetadataUrl)
      return Response.json({ resource, authorization_servers: [deployed.issuer] });
    const options = {
      verifier,
      expectedResource: new URL(resource),
      requiredScopes: deployed.scopes,
      resourceMetadataUrl,
    };
    const authInfo = await requireBearerAuth(options)(withdrawn.has(token) ? new Request(request.url) : request);
    return authInfo instanceof Response ? authInfo : mcp.fetch(request, { authInfo });
  }
  return Object.assign(deployed, { url: `${await listen(toNodeHandler({ fetch }))}/mcp` });
}

/** A user with a project whose one test expects `subject`, and with a config folder of their own. */
export function user(url, subject, files = {}) {
  const test = { name: "knows me", tool: "whoami", expect: { text: { $contains: `${subject} may notes:read,` } } };
  const folder = project({ "wiretrial.yaml": { server: { url } }, "a.mcp.json": { tests: [test] }, ...files });
  const env = { WIRETRIAL_CONFIG_DIR: folder.path("my config") };
  const withEnv = (options) => ({ ...options, env: { ...env, ...options?.env } });
  const logins = () => folder.list("my config/logins").map((name) => folder.path("my config/logins", name));
  const stored = () => JSON.parse(readFileSync(logins()[0], "utf8"));
  return {
    folder,
    logins,
    stored,
    run: (args, options) => folder.run(args, withEnv(options)),
    report: (args, options) => folder.report(args, withEnv(options)),
    edit: (fields) => writeFileSync(logins()[0], JSON.stringify({ ...stored(), ...fields })),
    /** Runs `auth login`. `visit` gets the address that it prints, and the process. */
    async logIn(visit, flags = ["--no-browser"], options = {}) {
      const { output, child, done } = folder.start(["auth", "login", ...flags], withEnv(options));
      const address = () => /^ {2}(http\S+)\n/m.exec(output.stdout)?.[1];
      await until(() => address() || child.exitCode !== null, "the address is printed");
      if (address()) await visit(new URL(address()), child);
      return done;
    },
  };
}
