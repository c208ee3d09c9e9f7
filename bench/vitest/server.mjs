import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

export const NUMBERS = Array.from({ length: 200 }, (_, index) => index);

export function createServer() {
  const server = new McpServer({ name: "adder", version: "1.0.0" });
  const schemas = {
    inputSchema: z.object({ a: z.number(), b: z.number() }),
    outputSchema: z.object({ sum: z.number() }),
  };
  server.registerTool("add", schemas, ({ a, b }) => ({
    content: [{ type: "text", text: `${a + b}` }],
    structuredContent: { sum: a + b },
  }));
  return server;
}
