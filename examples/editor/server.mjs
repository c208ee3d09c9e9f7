// An MCP server in front of the editor. With EDITOR_MOCK=1 it needs no editor, and only echoes each request.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { port, send } from "./link.mjs";

const ask = process.env.EDITOR_MOCK === "1" ? async (request) => ({ success: true, result: request }) : send;

await ask({ command: "list" }).catch(() => {
  console.error(`No editor on port ${port}. Start it, or set EDITOR_MOCK=1.`);
  process.exit(1);
});

const node = z.object({
  scene: z.string().describe("The name of an open scene."),
  name: z.string().describe("The name of the node."),
});
const pair = z.array(z.number()).length(2);

serveStdio(() => {
  const server = new McpServer({ name: "scene-editor", version: "1.0.0" });
  const tool = (command, description, inputSchema) =>
    server.registerTool(`${command}_node`, { description, inputSchema }, async (parameters) => {
      const reply = await ask({ command, ...parameters });
      return {
        content: [{ type: "text", text: JSON.stringify(reply) }],
        structuredContent: reply,
        isError: !reply.success,
      };
    });

  tool("add", "Adds a node to a scene.", node.extend({ position: pair.optional().describe("Its x and y.") }));
  tool("move", "Moves a node from where it is.", node.extend({ by: pair.describe("The distance along x and y.") }));
  tool("remove", "Removes a node from its scene.", node);
  return server;
});
