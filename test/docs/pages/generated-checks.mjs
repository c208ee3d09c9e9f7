import { parse } from "yaml";
import { adds, once, sumTest } from "../../agent/harness.mjs";
import { calling } from "../../fixtures/scripted-model.mjs";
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
const workflow = parse(marked("docs/guides/breaking-changes.md", "workflow")[0]).jobs.contract.steps;
const serverOf = (guide) => marked(`docs/guides/${guide}.md`, "server")[0];
const commit =
  "git add wiretrial.contract.json && git -c user.name=a -c user.email=a@a.invalid -c commit.gpgsign=false commit -qm a";
const HERE = "docs/pages/generated-checks.mjs";

export const runBy = {
  "docs/guides/agent-tests.md": { "js server": HERE, "yaml suite": HERE },
  "docs/guides/breaking-changes.md": { "js server": HERE, "yaml workflow": HERE },
  "docs/guides/fuzz.md": { "js server": HERE },
  "docs/guides/weak-tests.md": { "js server": HERE, "yaml weak": HERE, "yaml strong": HERE },
  "docs/reference/agents.md": {
    "yaml ask": "agent/replay.e2e.mjs",
    "yaml entries": "agent/model-entries.e2e.mjs",
    "ts agent": "agent/replay-in-vitest.e2e.mjs",
  },
  "docs/reference/contracts.md": {
    "js assert": "contract/contract.e2e.mjs",
  },
  "docs/reference/coverage.md": { "yaml code": ["real/code-coverage.test.mjs", 2] },
};

export const projects = {
  "docs/guides/agent-tests.md": {
    files: {
      "server.js": serverOf("agent-tests"),
      "changed.js": serverOf("agent-tests").replace("FedEx", "UPS"),
      "agent.mcp.yaml": marked("docs/guides/agent-tests.md", "suite")[0],
    },
    model: calling([["track_order", { id: "o_2" }]]),
    after: ["cp changed.js server.js && wiretrial run agent.mcp.yaml"],
    fails: ["changed.js"],
    blur: (text) => text.replace(/; [\d.]+m?s$/gm, "; <time>"),
  },
  "docs/guides/breaking-changes.md": {
    files: {
      "server.js": serverOf("breaking-changes"),
      "changed.js": serverOf("breaking-changes").replace("max(100)", "max(50)"),
    },
    env: { GITHUB_BASE_REF: "main" },
    // The first release is also the base branch. The second has the change, and its contract is saved again.
    fill: (line) => {
      const tag = (name) => `${commit} && git update-ref refs/tags/${name} HEAD`;
      if (line.includes("contract save"))
        return `${line} && git init -q && ${tag("v1.0.0")} && git update-ref refs/remotes/origin/main HEAD && cp changed.js server.js`;
      return line.includes("git:v1.1.0") ? `wiretrial contract save && ${tag("v1.1.0")} && ${line}` : line;
    },
    after: workflow.flatMap(({ run }) => (run?.includes("wiretrial") ? run : [])),
    fails: ["diff -- ", "git:"],
  },
  "docs/guides/fuzz.md": {
    files: {
      "server.js": serverOf("fuzz"),
      "fixed.js": serverOf("fuzz").replace("word[0]", "word.charAt(0)"),
      "test-data/readme.txt": "",
    },
    fill: (line) =>
      line.includes("after the fix")
        ? `cp fixed.js server.js && ${line}`
        : line.replace("wiretrial fuzz", "$& --seed 1"),
    fails: ["--save", "# fails"],
    blur: (text) => text.replace(/\d+ of \d+/g, "some"),
  },
  "docs/guides/weak-tests.md": {
    files: {
      "server.js": serverOf("weak-tests"),
      "calculator.mcp.yaml": marked("docs/guides/weak-tests.md", "weak")[0],
      "strong.yaml": marked("docs/guides/weak-tests.md", "strong")[0],
    },
    before: [
      "rm a.mcp.yaml",
      "wiretrial mutate --strict # weak suite",
      "wiretrial run --min-coverage 100 # weak suite",
    ],
    fill: (line) => (line.includes("# fails if") ? `cp strong.yaml calculator.mcp.yaml && ${line}` : line),
    fails: ["# weak suite"],
  },
  "docs/reference/agents.md": { files: { "a.mcp.yaml": { agent: once, tests: [sumTest] } }, model: adds },
  "docs/reference/contracts.md": {
    files: {
      "server.js": serving("offering.mjs"),
      "offer.json": search("Finds orders by text.", { limit: { type: "integer", maximum: 100 } }),
      "next.json": search("Finds open orders by text.", {
        limit: { type: "integer", maximum: 50 },
        cursor: { type: "string" },
      }),
    },
    after: ["cp next.json offer.json && wiretrial contract diff"],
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
