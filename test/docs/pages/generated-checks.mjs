import { parse } from "yaml";
import { adds, once, sumTest } from "../../agent/harness.mjs";
import { fixturePath } from "../../harness.mjs";
import { marked } from "../manual.mjs";
import { object, replying, serving } from "../project-parts.mjs";

const search = (description, properties) => ({
  tools: [
    {
      name: "search",
      description,
      inputSchema: { ...object({ query: { type: "string" }, ...properties }), required: ["query"] },
    },
  ],
});
const workflow = parse(marked("docs/reference/contracts.md", "workflow")[0]).jobs.contract.steps;

export const runBy = {
  "docs/reference/agents.md": {
    "yaml ask": "agent/replay.e2e.mjs",
    "yaml entries": "agent/model-entries.e2e.mjs",
    "ts agent": "agent/replay-in-vitest.e2e.mjs",
  },
  "docs/reference/contracts.md": {
    "yaml workflow": "docs/pages/generated-checks.mjs",
    "js assert": "contract/contract.e2e.mjs",
  },
  "docs/reference/coverage.md": { "yaml code": ["real/code-coverage.test.mjs", 2] },
};

export const projects = {
  "docs/reference/agents.md": { files: { "a.mcp.yaml": { agent: once, tests: [sumTest] } }, model: adds },
  "docs/reference/contracts.md": {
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
  "docs/reference/coverage.md": {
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
  "docs/reference/fuzz.md": {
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
  "docs/reference/mutate.md": {
    files: {
      "a.mcp.yaml": `tests:
  - name: adds
    steps: [{ tool: add, arguments: { a: 1, b: 2 } }]
  - { name: adds right, tool: add, arguments: { a: 2, b: 2 }, expect: { data: { sum: 4 } } }
`,
    },
    fails: ["--min-score", "--strict"],
  },
};
