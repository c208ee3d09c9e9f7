import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as z from "zod";

// A server of two tools that take the same argument, so that a model must choose between them.

const inputSchema = { item: z.string() };
const saying = (text) => () => ({ content: [{ type: "text", text }] });

const server = new McpServer({ name: "pantry", version: "1.0.0" });
server.registerTool(
  "get_stock",
  { description: "Tells how many packs of an item are left in the pantry.", inputSchema },
  saying(`${process.env.PACKS} packs`),
);
server.registerTool(
  "add_to_list",
  { description: "Puts an item on the shopping list.", inputSchema },
  saying("Added."),
);
await server.connect(new StdioServerTransport());
