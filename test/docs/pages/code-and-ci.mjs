import { calling } from "../../fixtures/scripted-model.mjs";
import { fixturePath } from "../../harness.mjs";
import { marked } from "../manual.mjs";

const migrating = (mark) => marked("docs/guides/migrating.md", mark)[0];

export const runBy = {
  "docs/reference/ci.md": { "yaml github": "real/ci.test.mjs", "yaml gitlab": "real/ci.test.mjs" },
  "docs/reference/code.md": { "ts test": "code/in-code.mjs", "js script": ["code/code.e2e.mjs", 2] },
  "docs/guides/migrating.md": {
    "ts harness": "docs/pages/code-and-ci.mjs",
    "json table": "docs/pages/code-and-ci.mjs",
    "js scenarios": "docs/pages/code-and-ci.mjs",
    "yaml ask": "docs/pages/code-and-ci.mjs",
  },
  "docs/reference/python.md": {
    "sh install": "python/test_docs.py",
    "yaml config": "python/test_docs.py",
    "python test": ["python/test_docs.py", 5],
    "sh pytest": ["python/test_docs.py", 2],
    "text failure": "python/test_docs.py",
  },
};

export const projects = {
  "docs/reference/ci.md": { before: ["wiretrial run"], fill: (line) => line.replace("<run>", "*") },
  "docs/guides/migrating.md": {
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
