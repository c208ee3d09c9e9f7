import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer, requireBearerAuth } from "@modelcontextprotocol/server";
import { createTokenVerifier } from "wiretrial/auth";
import * as z from "zod";

const { PORT, ISSUER } = process.env;
const resource = `http://127.0.0.1:${PORT}/mcp`;
const resourceMetadataUrl = `http://127.0.0.1:${PORT}/.well-known/oauth-protected-resource/mcp`;

// In production, the verifier for your own issuer goes here. Test with that one wherever it can be pointed at ISSUER.
const guard = requireBearerAuth({
  verifier: createTokenVerifier({ issuer: ISSUER }),
  expectedResource: new URL(resource),
  requiredScopes: ["notes:read"],
  resourceMetadataUrl,
});

const notes = new Map();
const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });

const mcp = createMcpHandler(({ authInfo }) => {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  const user = authInfo.extra.sub;
  server.registerTool("list_notes", { description: "Lists your notes." }, () => text(notes.get(user) ?? []));
  server.registerTool(
    "add_note",
    { description: "Adds a note.", inputSchema: z.object({ note: z.string() }) },
    ({ note }) => {
      if (!authInfo.scopes.includes("notes:write"))
        return { ...text("this needs the scope notes:write"), isError: true };
      notes.set(user, [...(notes.get(user) ?? []), note]);
      return text({ added: note });
    },
  );
  return server;
});

async function fetch(request) {
  if (request.url === resourceMetadataUrl) return Response.json({ resource, authorization_servers: [ISSUER] });
  const authInfo = await guard(request);
  return authInfo instanceof Response ? authInfo : mcp.fetch(request, { authInfo });
}

createServer(toNodeHandler({ fetch })).listen(Number(PORT), "127.0.0.1");
