import { acceptedContent, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const stock = z.object({ item: z.string(), count: z.number().int() });
const confirmation = z.object({ confirm: z.boolean() });

const say = (text: string) => ({ content: [{ type: "text" as const, text }] });
const report = (value: z.infer<typeof stock>) => ({ ...say(JSON.stringify(value)), structuredContent: value });

/** A pantry that counts what is in it. */
export function createServer(): McpServer {
  const server = new McpServer({ name: "pantry", version: "1.0.0" });
  const counts = new Map<string, number>();

  server.registerTool(
    "change",
    { description: "Adds to an item's count, or takes from it.", inputSchema: stock, outputSchema: stock },
    ({ item, count }) => {
      const next = (counts.get(item) ?? 0) + count;
      if (next < 0) return { ...say(`There is not enough ${item}.`), isError: true };
      counts.set(item, next);
      return report({ item, count: next });
    },
  );

  server.registerTool(
    "empty",
    { description: "Throws everything away, once the user agrees.", inputSchema: z.object({}) },
    (_, { mcpReq }) => {
      if (!mcpReq.inputResponses) {
        return inputRequired({
          inputRequests: {
            sure: inputRequired.elicit({ message: "Throw everything away?", requestedSchema: confirmation }),
          },
        });
      }
      if (!acceptedContent(mcpReq.inputResponses, "sure", confirmation)?.confirm)
        return say("Nothing was thrown away.");
      counts.clear();
      return say("The pantry is empty.");
    },
  );

  server.registerResource("stock", "pantry://stock", { description: "All counts." }, ({ href }) => ({
    contents: [{ uri: href, text: JSON.stringify(Object.fromEntries(counts)) }],
  }));
  return server;
}
