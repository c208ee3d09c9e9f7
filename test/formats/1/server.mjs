// The server that the files beside it were made with. Like them, it never changes.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const text = (value) => ({ content: [{ type: "text", text: value }] });
const structured = (value) => ({ ...text(JSON.stringify(value)), structuredContent: value });
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const item = { type: "string", enum: ["tea", "café"] };
const stock = { tea: 5, café: 2 };

const tools = [
  {
    name: "stock",
    description: "Says how many of an item are left.",
    inputSchema: object({ item }),
    outputSchema: object({ left: { type: "integer" }, shelf: { type: "string" } }),
    annotations: { readOnlyHint: true },
  },
  { name: "order", description: "Orders an item.", inputSchema: object({ item, count: { type: "integer" } }) },
];

const calls = {
  stock: ({ item }) => structured({ left: stock[item], shelf: `${process.env.SHELVES}/${item}` }),
  order({ item, count }) {
    if (count > stock[item]) {
      console.error(`ERROR too little ${item}`);
      return { ...text("out of stock"), isError: true };
    }
    stock[item] -= count;
    return structured({ success: true, order: { item, count } });
  },
};

const methods = {
  initialize: () => ({
    protocolVersion: "2025-11-25",
    capabilities: { tools: {}, resources: {}, prompts: {} },
    serverInfo: { name: "shop", version: "1.0.0" },
    instructions: "Look at the stock before you order.",
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name, arguments: args }) => calls[name]?.(args),
  "resources/list": () => ({ resources: [{ uri: "shop://hours", name: "hours", mimeType: "text/plain" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "shop://orders/{id}", name: "order" }] }),
  "resources/read": ({ uri }) => uri === "shop://hours" && { contents: [{ uri, text: readFileSync("hours.txt", "utf8") }] },
  "prompts/list": () => ({ prompts: [{ name: "thanks", arguments: [{ name: "to", required: true }] }] }),
  "prompts/get": ({ name, arguments: args }) =>
    name === "thanks" && { messages: [{ role: "user", content: { type: "text", text: `Thank ${args.to}.` } }] },
};

function answer({ method, params = {} }) {
  if (!methods[method]) return { error: { code: -32601, message: "no such method" } };
  const result = methods[method](params);
  return result ? { result } : { error: { code: -32602, message: "no such name" } };
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const request = JSON.parse(line);
    if ("id" in request) console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...answer(request) }));
  } catch {
    console.error("WARN a line was no request");
  }
}
