import { devNull } from "node:os";
import { failing } from "../project-parts.mjs";

/** The blocks of a page that a test follows from top to bottom, and how many it has of each kind. */
const walked = (counts) =>
  Object.fromEntries(Object.entries(counts).map(([info, count]) => [info, ["docs/walkthrough.mjs", count]]));

export const runBy = {
  "docs/tutorial/first-tests.md": {
    ...walked({
      "sh step": 11,
      "text prints": 10,
      "js file": 1,
      "diff edit": 3,
      "yaml prints": 1,
      "yaml file": 2,
      "sh fails": 1,
    }),
    "text job": "real/tutorial.test.mjs",
  },
  "docs/coding-agents.md": walked({ "yaml file": 2, "sh step": 1 }),
  "docs/guides/write-tests.md": walked({ "yaml file": 5, "sh step": 3, "text prints": 2 }),
  "docs/guides/debug-a-failure.md": walked({
    "yaml file": 1,
    "sh fails": 3,
    "text prints": 4,
    "sh step": 3,
    "diff edit": 1,
  }),
  "docs/guides/database.md": walked({ "js file": 1, "sql file": 1, "yaml file": 4, "sh step": 2, "text prints": 2 }),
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
