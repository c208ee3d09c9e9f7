import { expect, test } from "vitest";
import { guideBlocks, linkedProject } from "../code/in-code.mjs";
import { scriptedModel } from "../fixtures/scripted-model.mjs";
import { adds, bare } from "./harness.mjs";

test("the Vitest fixture records, replays, and counts the assertions of code against the threshold", async () => {
  const folder = linkedProject({
    "vitest.config.mjs": "export default { test: { testTimeout: 60000, server: { deps: { external: [/dist/] } } } };",
    "guide.test.ts": guideBlocks("agent", "docs/reference/agents.md")[0],
    "a.test.js": `import { createTest, expect } from "wiretrial/vitest";
      import { createServer } from "./server.js";
      const test = createTest({ server: { create: createServer }, agent: { models: ["a", "b"], ignore: ["id-[\\\\d.]+"] } });
      const wrongIn = (...runs) => {
        let run = 0;
        return async ({ ask, workspace }) => {
          await workspace.run("mkdir once");
          const { calls } = await ask("What is 20 plus 22?");
          expect(calls[0].data.sum).toBe(runs.includes(++run) ? 0 : 42);
        };
      };
      test("3 of 4", ({ agent }) => agent.run(wrongIn(2)));
      test("2 of 4, caught", ({ agent }) => agent.run(wrongIn(1, 2)).catch(() => {}));
      test("asks nothing", ({ agent }) => agent.run(() => {}));
      test("mixes", ({ agent, workspace }) => agent.ask(workspace.path));
      test("at once, about a new id", ({ agent }) => agent.run(({ ask }) => Promise.all([ask("id-" + Math.random()), ask("Add")])));
      test.for(["Add", "Sum"])("twins", (word, { agent }) => agent.ask(word));`,
  });
  const run = async (env, ...filters) => {
    const args = ["node_modules/vitest/vitest.mjs", "run", ...filters, "--reporter=json", "--outputFile=results.json"];
    const { stderr } = await folder.run(args, { program: [process.execPath], env: { ...bare, ...env } });
    const results = JSON.parse(folder.read("results.json")).testResults.sort((a, b) => a.name.localeCompare(b.name));
    const tests = results.flatMap(({ assertionResults }) => assertionResults);
    return { stderr, outcomes: tests.map(({ status, failureMessages: [first] }) => first ?? status) };
  };
  const misuses = [
    expect.stringContaining("the run asked the model nothing"),
    expect.stringContaining("Take them from agent.run"),
  ];
  const unrecorded = expect.stringMatching(/it has no recording.*WIRETRIAL_LIVE=1/s);
  expect((await run()).outcomes).toEqual([unrecorded, unrecorded, ...misuses, ...Array(5).fill(unrecorded)]);
  const model = await scriptedModel(adds);
  const live = await run({ ...model.env, WIRETRIAL_LIVE: "1" }).finally(model.close);
  const threshold = expect.stringMatching(
    /2 of 4 runs passed.*a, runs 1, 2:\s+expected 42 to be \+0.*kept +\.wiretrial/s,
  );
  expect(live.stderr).toContain("Live: 4 conversations with a, b.");
  for (const { outcomes } of [live, await run()])
    expect(outcomes).toEqual(["passed", threshold, ...misuses, ...Array(5).fill("passed")]);
});
