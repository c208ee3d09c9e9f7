import { calling, scriptedModel } from "../fixtures/scripted-model.mjs";
import { fixture, project } from "../harness.mjs";

export const RECORDING = "a.mcp.json.recording.json";
export const adds = calling([["add", { a: 20, b: 22 }]], ([sum]) => `It is ${JSON.parse(sum).sum}.`);
export const sumTest = { name: "adds", ask: "What is 20 plus 22?", expect: { text: { $contains: "42" } } };
export const once = { models: ["scripted"], runs: 1 };

export const reasons = (report) => report.tests[0].agent.runs.map(({ reason }) => reason);

/** Answers wrongly in these conversations. */
export const wrongIn =
  (...numbers) =>
  (request) =>
    numbers.includes(request.number) && request.results.length > 0 ? { text: "It is 41." } : adds(request);

/** None of the user's own keys or overrides reaches a test. */
export const bare = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) =>
      /^(OPENAI_|ANTHROPIC_|CLAUDE_|GEMINI_|GOOGLE_|MODELS_TO_TEST|RUNS_PER_TEST|SUCCESS_THRESHOLD)/.test(name),
    )
    .map((name) => [name, undefined]),
);

/** A project with one suite. `live` runs it against an endpoint that plays a script and is then gone. */
export function agentProject(suite, files) {
  const whole = { server: { command: fixture() }, agent: once, tests: [sumTest], ...suite };
  const folder = project({ "a.mcp.json": whole, ...files });
  const run = (how, args, env) => folder[how](["run", ...args], { env: { ...bare, ...env } });
  return {
    ...folder,
    change: (more) => folder.write("a.mcp.json", { ...whole, ...more }),
    replay: (args = [], env = {}, how = "report") => run(how, args, env),
    async live(script, args = [], env = {}, how = "report") {
      const model = await scriptedModel(script);
      const result = await run(how, ["--live", ...args], { ...model.env, ...env }).finally(model.close);
      return { ...result, requests: model.requests };
    },
  };
}
