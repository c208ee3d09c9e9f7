import { devNull } from "node:os";
import { failing } from "../project-parts.mjs";

export const runBy = {
  "docs/reference/init.md": { "json settings": "docs/docs.test.mjs" },
};

export const projects = {
  "README.md": {
    ...failing,
    before: ["rm wiretrial.yaml a.mcp.yaml", "mv orders.mcp.yaml later"],
    after: ["mv later ./orders.mcp.yaml", ...failing.after],
    fails: ["run orders.mcp.yaml"],
  },
  "docs/reference/running.md": failing,
  "docs/reference/environments.md": failing,
  "docs/reference/init.md": {
    files: { "server.js": 'import "@modelcontextprotocol/server-memory/dist/index.js";' },
    env: { MEMORY_FILE_PATH: devNull },
    before: ["rm wiretrial.yaml a.mcp.yaml"],
    after: ["cat server.mcp.yaml"],
  },
};
