import { add, fixturePath } from "../harness.mjs";

export const serving = (name) => `import ${JSON.stringify(fixturePath(name))};`;
export const object = (properties) => ({ type: "object", properties });
export const replying = (text) => ({ "tools/call 0": { result: { content: [{ type: "text", text }] } } });

/** What a reader has before each page's lines run, unless the page's own project says otherwise. */
export const USUAL_FILES = {
  "server.js": serving("server/main.mjs"),
  "wiretrial.yaml": { server: { command: "node server.js" } },
  "a.mcp.yaml": { tests: [{ name: "adds", ...add, expect: { data: { sum: 3 } } }] },
};

/** A project whose one test fails. */
export const failing = {
  files: {
    "orders.js": `${serving("offering.mjs")}
      process.stdin.prependListener("data", (bytes) => bytes.includes("tools/call") && console.error("payment gateway timed out"));`,
    "offer.json": {
      tools: [{ name: "refund_order", inputSchema: object() }],
      replies: replying('{"status":"pending"}'),
    },
    "orders.mcp.yaml": `name: Orders
server:
  command: node orders.js
  startTimeout: 1m
tests:
  - name: refunds an order
    steps:
      - list: tools
      - tool: refund_order
        arguments:
          id: o_1
        expect:
          data:
            status: refunded
`,
  },
  after: ["wiretrial run orders.mcp.yaml"],
  fails: ["orders.mcp.yaml"],
};
