import { devNull } from "node:os";
import { parse } from "yaml";
import { adds, once, sumTest } from "../agent/harness.mjs";
import { calling } from "../fixtures/scripted-model.mjs";
import { add, fixturePath } from "../harness.mjs";
import { marked } from "./manual.mjs";

const serving = (name) => `import ${JSON.stringify(fixturePath(name))};`;
const object = (properties) => ({ type: "object", properties });
const replying = (text) => ({ "tools/call 0": { result: { content: [{ type: "text", text }] } } });
const search = (description, properties) => ({
  tools: [
    {
      name: "search",
      description,
      inputSchema: { ...object({ query: { type: "string" }, ...properties }), required: ["query"] },
    },
  ],
});

/** What a reader has before each page's lines run, unless the page's own project says otherwise. */
export const USUAL_FILES = {
  "server.js": serving("server/main.mjs"),
  "wiretrial.yaml": { server: { command: "node server.js" } },
  "a.mcp.yaml": { tests: [{ name: "adds", ...add, expect: { data: { sum: 3 } } }] },
};

const failing = {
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

const workflow = parse(marked("docs/contracts.md", "workflow")[0]).jobs.contract.steps;
const migrating = (mark) => marked("docs/migrating.md", mark)[0];

/**
 * The project in which a page's shell lines run: its `files`, its `env`, the lines to run `before` and `after` them, the script
 * of its `model`, how to `fill` a line in, and a part of each line that `fails` with exit code 1. All others must exit with 0.
 */
export const PROJECTS = {
  "README.md": {
    ...failing,
    before: ["rm wiretrial.yaml a.mcp.yaml", "mv orders.mcp.yaml later"],
    after: ["mv later ./orders.mcp.yaml", ...failing.after],
    fails: ["run orders.mcp.yaml"],
  },
  "docs/running.md": failing,
  "docs/environments.md": failing,
  "docs/agents.md": { files: { "a.mcp.yaml": { agent: once, tests: [sumTest] } }, model: adds },
  "docs/call.md": {
    files: { "server.js": serving("shop.mjs") },
    after: ["cat shop.mcp.yaml", "wiretrial run shop.mcp.yaml"],
  },
  "docs/directories.md": {
    files: { "notes.js": serving("notes/main.mjs") },
    fails: ["--host claude-directory"],
  },
  "docs/ci.md": { before: ["wiretrial run"], fill: (line) => line.replace("<run>", "*") },
  "docs/contracts.md": {
    files: {
      "server.js": serving("offering.mjs"),
      "dist/server.js": serving("offering.mjs"),
      "offer.json": search("Finds orders by text.", { limit: { type: "integer", maximum: 100 } }),
      "next.json": search("Finds open orders by text.", {
        limit: { type: "integer", maximum: 50 },
        cursor: { type: "string" },
      }),
    },
    env: { GITHUB_BASE_REF: "main" },
    after: [
      "git init -q && git add wiretrial.contract.json && git -c user.name=a -c user.email=a@a.invalid -c commit.gpgsign=false commit -qm a",
      "git update-ref refs/remotes/origin/main HEAD",
      ...workflow.flatMap(({ run }) => (run?.includes("wiretrial") ? run : [])),
      "cp next.json offer.json && wiretrial contract diff",
    ],
    fails: ["next.json"],
  },
  "docs/coverage.md": {
    files: {
      "server.js": serving("offering.mjs"),
      "offer.json": {
        name: "shop",
        tools: [
          {
            name: "orders",
            inputSchema: object({ action: { enum: ["list", "refund", "close"] }, filter: object({ paid: {} }) }),
          },
          { name: "ship", inputSchema: object() },
          { name: "purge", inputSchema: object({ all: {} }) },
        ],
        prompts: [{ name: "apology", arguments: [{ name: "to" }, { name: "tone" }] }],
        replies: { ...replying("no"), "prompts/get 0": { result: { messages: [] } } },
      },
      "a.mcp.yaml": `tests:
  - { name: a, tool: orders, arguments: { action: list } }
  - { name: b, prompt: apology, arguments: { to: Ada } }
  - { name: c, tool: orders, arguments: { action: refund }, failsWhen: { text: "no" }, expect: error }
  - { name: d, tool: ship, failsWhen: { text: "no" }, expect: error }
`,
    },
    fails: ["--min-coverage"],
  },
  "docs/fuzz.md": {
    files: {
      "server.js": `process.argv.push("--fault", "misfit");
        // With no note to find, it could not succeed in the run that calls only read-only tools.
        delete (await import(${JSON.stringify(fixturePath("notes/store.mjs"))})).tools.get_note.annotations;
        await import(${JSON.stringify(fixturePath("notes/main.mjs"))});`,
      "other.js": serving("notes/main.mjs"),
      "wiretrial.yaml": { server: { env: { NOTES: "${workspace}" } } },
    },
    fill: (line) => line.replace("wiretrial fuzz", "$& --seed 1 --cases 24"),
    fails: ["--all-tools", "# fails"],
    // The page shows a run with more cases, and another seed.
    blur: (text) => text.replace(/\d+/g, "0").replace(/"fuzz\w+"/g, "word"),
  },
  "docs/mutate.md": {
    files: {
      "a.mcp.yaml": `tests:
  - name: adds
    steps: [{ tool: add, arguments: { a: 1, b: 2 } }]
  - { name: adds right, tool: add, arguments: { a: 2, b: 2 }, expect: { data: { sum: 4 } } }
`,
    },
    fails: ["--min-score", "--strict"],
  },
  "docs/packages.md": {
    files: {
      "package.json": { name: "shop", version: "1.4.0", type: "module", bin: "server.js", files: ["server.js"] },
      "server.js": `#!/usr/bin/env node\nimport "./lib/prices.js";\n${serving("server/main.mjs")}`,
      "lib/prices.js": "",
    },
    env: { npm_config_offline: "true" },
    fails: ["--package"],
  },
  "docs/record.md": {
    files: {
      "server.js": serving("shop.mjs"),
      "host.json": marked("docs/record.md", "host")[0],
      "host.mjs": `import { spawn } from "node:child_process";
        import { readFileSync } from "node:fs";
        import { clientOn, lifeOfAThing } from ${JSON.stringify(fixturePath("../record/client.mjs"))};
        const { command, args } = JSON.parse(readFileSync("host.json", "utf8")).mcpServers.shop;
        const { stdin, stdout } = spawn(command, args);
        await lifeOfAThing(clientOn(stdin, stdout));
        stdin.end();`,
    },
    before: ["node host.mjs"],
    after: ["cat orders.mcp.yaml"],
    blur: (text) => text.replace(/at .* UTC/g, "at some time"),
  },
  "docs/start.md": {
    files: { "server.js": 'import "@modelcontextprotocol/server-memory/dist/index.js";' },
    env: { MEMORY_FILE_PATH: devNull },
    before: ["rm wiretrial.yaml a.mcp.yaml"],
    after: ["cat server.mcp.yaml"],
  },
  "docs/migrating.md": {
    files: {
      "app.js": `export * from ${JSON.stringify(fixturePath("migrated.mjs"))};`,
      "server.js": `import { serveStdio } from "@modelcontextprotocol/server/stdio";
        import { createServer } from "./app.js";
        serveStdio(createServer);`,
      "vitest.config.mjs": "export default { test: { testTimeout: 60000, server: { deps: { external: [/dist/] } } } };",
      "sample/old.txt": "one",
      "words.test.ts": migrating("harness"),
      "nodes.mcp.json": migrating("table"),
      "scenarios.js": migrating("scenarios"),
      "alerts.mcp.yaml": migrating("ask"),
    },
    model: calling([["list_alerts", { severity: "critical" }]]),
  },
};
