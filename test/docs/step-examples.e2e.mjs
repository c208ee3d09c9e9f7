import { load } from "js-yaml";
import { expect, test } from "vitest";
import { STEP_KINDS } from "../../src/steps/kinds/all.js";
import { bare, once } from "../agent/harness.mjs";
import { calling, scriptedModel } from "../fixtures/scripted-model.mjs";
import { fixture, project } from "../harness.mjs";
import { marked } from "./manual.mjs";

const examples = marked("docs/reference/steps.md", "steps").map((text) => load(text));

test("the example of each step passes", async () => {
  const model = await scriptedModel(calling([["add", { a: 1, b: 2 }]], ([sum]) => `It is ${JSON.parse(sum).sum}.`));
  const folder = project({
    "api.js": 'require("node:http").createServer().listen(process.argv[2], "127.0.0.1");',
    "steps.mcp.json": {
      // The fixture completes arguments only with this fault.
      server: { command: [...fixture("undeclared-completions"), "--subscriptions"] },
      agent: once,
      tests: examples.map((steps, index) => ({
        name: `example ${index + 1}`,
        steps,
        backends: steps.some((step) => step.backend) ? { api: [{ reply: { json: [] } }] } : undefined,
      })),
    },
  });
  const report = await folder.report(["run", "--live"], { env: { ...bare, ...model.env } }).finally(model.close);
  expect(report.findings.filter(({ severity }) => severity === "error")).toEqual([]);
  expect(report.tests.map(({ status }) => status)).toEqual(STEP_KINDS.map(() => "passed"));
});
