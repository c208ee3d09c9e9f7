import { fixturePath } from "../../harness.mjs";
import { withViews } from "../../views/project.mjs";
import { marked } from "../manual.mjs";
import { serving } from "../project-parts.mjs";

const HERE = "docs/pages/hosts-and-packages.mjs";
const guide = (name, mark) => marked(`docs/guides/${name}.md`, mark)[0];

export const runBy = {
  "docs/guides/explore.md": { "yaml config": HERE, "json host": HERE },
  "docs/guides/hosts.md": {
    "js server": HERE,
    "yaml config": HERE,
    "sh hosts": "hosts/real/hosts.test.mjs",
    "text dropped": "hosts/real/hosts.test.mjs",
  },
  "docs/guides/publish.md": { "json manifest": HERE, "sh fixed": HERE, "js tool": HERE },
  "docs/guides/views.md": {
    "yaml step": "real/views.test.mjs",
    "sh command": "real/views.test.mjs",
    "text printed": "real/views.test.mjs",
    "ts playwright": "real/views.test.mjs",
  },
  "docs/reference/check.md": { "yaml profile": "docs/docs.test.mjs" },
  "docs/reference/host-configs.md": { "json vscode": HERE },
  "docs/reference/hosts.md": { "sh hosts": ["hosts/real/hosts.test.mjs", 2] },
  "docs/reference/packages.md": { "yaml bundle": "package/bundle.e2e.mjs" },
  "docs/reference/views.md": { "yaml origins": "real/views.test.mjs" },
};

/** A server with this one tool. It loads its libraries by path, so that its package installs with no registry. */
const pricing = (tool) => `#!/usr/bin/env node
  import { createRequire } from "node:module";
  import { getPrice } from "./lib/prices.js";
  const require = createRequire(${JSON.stringify(fixturePath("shop.mjs"))});
  const { McpServer } = require("@modelcontextprotocol/server");
  const { StdioServerTransport } = require("@modelcontextprotocol/server/stdio");
  const { z } = require("zod");
  const server = new McpServer({ name: "shop", version: "1.4.0" });
  ${tool}
  await server.connect(new StdioServerTransport());`;

export const projects = {
  "docs/guides/explore.md": {
    files: {
      "server.js": serving("shop.mjs"),
      "wiretrial.yaml": guide("explore", "config"),
      ".mcp.json": guide("explore", "host"),
      "host.mjs": `import { spawn } from "node:child_process";
        import { readFileSync } from "node:fs";
        import { clientOn, lifeOfAThing } from ${JSON.stringify(fixturePath("../record/client.mjs"))};
        const { command, args } = JSON.parse(readFileSync(".mcp.json", "utf8")).mcpServers.shop;
        const { stdin, stdout } = spawn(command, args);
        await lifeOfAThing(clientOn(stdin, stdout));
        stdin.end();`,
    },
    before: ["ln -s ../bin node_modules/.bin", "node host.mjs", "wiretrial report"],
    after: ["cat shop.mcp.yaml orders.mcp.yaml"],
    blur: (text) => text.replace(/at .* UTC/g, "at some time").replace(/"id": "\w{8}-.*"/g, '"id": "some id"'),
  },
  "docs/guides/hosts.md": {
    files: { "server.js": guide("hosts", "server"), "budgets.yaml": guide("hosts", "config") },
    after: ["wiretrial check --config budgets.yaml"],
    fails: ["--host claude-code", "budgets.yaml"],
  },
  "docs/guides/publish.md": {
    files: {
      "package.json": guide("publish", "manifest"),
      "server.js": pricing(guide("publish", "tool").replace(/^ *(title|annotations):.*\n/gm, "")),
      "annotated.js": pricing(guide("publish", "tool")),
      "lib/prices.js": 'export const getPrice = () => ({ content: [{ type: "text", text: "9.50" }] });',
      "a.mcp.yaml": {
        tests: [{ name: "has a price", tool: "get_price", arguments: { item: "jug" }, expect: { text: "9.50" } }],
      },
    },
    env: { npm_config_offline: "true" },
    after: [
      "npm pkg set 'files[]=lib'",
      guide("publish", "fixed"),
      "wiretrial check --host claude-directory -- node annotated.js",
    ],
    fails: ["check --package", "claude-directory -- node server.js"],
  },
  "docs/guides/views.md": {
    files: withViews({ show_counter: '<!doctype html><script src="https://cdn.example.com/format.js"></script>' }),
    env: { WIRETRIAL_BROWSER: "none" },
    fails: ["check"],
  },
  "docs/reference/call.md": { files: { "server.js": serving("shop.mjs") } },
  "docs/reference/directories.md": { files: { "notes.js": serving("notes/main.mjs") } },
  "docs/reference/host-configs.md": {
    files: { ".vscode/mcp.json": marked("docs/reference/host-configs.md", "vscode")[0], "wiretrial.yaml": {} },
  },
};
