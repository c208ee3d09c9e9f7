import { calling } from "../../fixtures/scripted-model.mjs";
import { fixturePath } from "../../harness.mjs";
import { marked } from "../manual.mjs";

const migrating = (mark) => marked("docs/guides/migrating.md", mark)[0];
const vitest = (mark) => marked("docs/guides/vitest.md", mark)[0];
const allRunBy = (file, ...kinds) => Object.fromEntries(kinds.map((kind) => [kind, file]));

// The package is left to Node, as an installed one is.
const VITEST_CONFIG = "export default { test: { testTimeout: 60000, server: { deps: { external: [/dist/] } } } };";

export const runBy = {
  "docs/guides/typescript-server.md": allRunBy(
    "real/server-guides.test.mjs",
    "ts server",
    "json tsconfig",
    "yaml built",
    "yaml tsx",
    "yaml suite",
    "sh run",
    "sh watch",
    "text passed",
    "text noise",
  ),
  "docs/guides/python-server.md": {
    ...allRunBy(
      "real/server-guides.test.mjs",
      "sh tarball",
      "python server",
      "yaml venv",
      "yaml uv",
      "yaml suite",
      "sh run",
      "text passed",
      "text noise",
    ),
    "sh clone": "python/test_docs.py",
  },
  "docs/guides/vitest.md": allRunBy("docs/pages/code-and-ci.mjs", "ts server", "ts test", "ts process"),
  "docs/guides/typed-replies.md": allRunBy(
    "docs/typed-replies.e2e.mjs",
    "ts server",
    "ts test",
    "ts parse",
    "ts expect",
    "sh check",
    "text typo",
  ),
  "docs/guides/pytest.md": {
    ...allRunBy("python/test_docs.py", "sh install", "yaml config", "sh pytest", "text passed", "text failure"),
    "python test": ["python/test_docs.py", 2],
  },
  "docs/guides/ci.md": allRunBy("real/ci.test.mjs", "yaml github", "yaml gitlab"),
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
    "python test": ["python/test_docs.py", 4],
    "sh pytest": "python/test_docs.py",
  },
};

export const projects = {
  "docs/guides/vitest.md": {
    files: {
      "vitest.config.mjs": VITEST_CONFIG,
      "src/server.ts": vitest("server"),
      "test/divide.test.ts": vitest("test"),
      "later.ts": vitest("process"),
    },
    env: { NO_COLOR: "1" },
    after: ["mv later.ts test/process.test.ts", "vitest run process"],
  },
  "docs/reference/ci.md": { before: ["wiretrial run"], fill: (line) => line.replace("<run>", "*") },
  "docs/guides/migrating.md": {
    files: {
      "app.js": `export * from ${JSON.stringify(fixturePath("migrated.mjs"))};`,
      "server.js": `import { serveStdio } from "@modelcontextprotocol/server/stdio";
        import { createServer } from "./app.js";
        serveStdio(createServer);`,
      "vitest.config.mjs": VITEST_CONFIG,
      "sample/old.txt": "one",
      "words.test.ts": migrating("harness"),
      "nodes.mcp.json": migrating("table"),
      "scenarios.js": migrating("scenarios"),
      "alerts.mcp.yaml": migrating("ask"),
    },
    model: calling([["list_alerts", { severity: "critical" }]]),
  },
};
