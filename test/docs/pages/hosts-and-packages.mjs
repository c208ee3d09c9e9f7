import { fixturePath } from "../../harness.mjs";
import { marked } from "../manual.mjs";
import { serving } from "../project-parts.mjs";

export const runBy = {
  "docs/reference/check.md": { "yaml profile": "docs/docs.test.mjs" },
  "docs/reference/hosts.md": { "sh hosts": ["hosts/real/hosts.test.mjs", 2] },
  "docs/reference/packages.md": { "yaml bundle": "package/bundle.test.mjs" },
  "docs/reference/record.md": { "json host": "docs/pages/hosts-and-packages.mjs" },
  "docs/reference/views.md": {
    "yaml step": "real/views.test.mjs",
    "yaml origins": "real/views.test.mjs",
    "ts playwright": "real/views.test.mjs",
  },
};

export const projects = {
  "docs/reference/call.md": {
    files: { "server.js": serving("shop.mjs") },
    after: ["cat shop.mcp.yaml", "wiretrial run shop.mcp.yaml"],
  },
  "docs/reference/directories.md": {
    files: { "notes.js": serving("notes/main.mjs") },
    fails: ["--host claude-directory"],
  },
  "docs/reference/packages.md": {
    files: {
      "package.json": { name: "shop", version: "1.4.0", type: "module", bin: "server.js", files: ["server.js"] },
      "server.js": `#!/usr/bin/env node\nimport "./lib/prices.js";\n${serving("server/main.mjs")}`,
      "lib/prices.js": "",
    },
    env: { npm_config_offline: "true" },
    fails: ["--package"],
  },
  "docs/reference/record.md": {
    files: {
      "server.js": serving("shop.mjs"),
      "host.json": marked("docs/reference/record.md", "host")[0],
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
};
