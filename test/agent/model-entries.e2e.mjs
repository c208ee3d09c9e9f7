import { describe, expect, onTestFinished, test } from "vitest";
import { guideBlocks, servers } from "../code/in-code.mjs";
import { calling, KEY, scriptedModel } from "../fixtures/scripted-model.mjs";
import { adds, agentProject, RECORDING, sumTest } from "./harness.mjs";

async function endpoint(script, options) {
  const model = await scriptedModel(script, options);
  onTestFinished(model.close);
  return model;
}

const namesIn = (report) => report.tests[0].agent.models.map(({ model }) => model);

describe("without `models`", () => {
  test.for(["builtin", "claude-agent-sdk", { command: "agent ${model}" }])(
    "--live with the driver %j says how to name one, and starts nothing",
    async (driver) => {
      const folder = agentProject({ agent: { driver }, isolate: "test" });
      expect(await folder.live(adds)).toMatchObject({
        code: 3,
        requests: [],
        tests: [
          { reason: "no model is named, and there is no default", fix: expect.stringContaining("MODELS_TO_TEST") },
        ],
      });
      expect(folder.pids()).toEqual([]);
    },
  );

  test("a replay uses those in the recording, and does not pass without one", async () => {
    const folder = agentProject({
      agent: { models: ["b", { name: "a", model: "google:a", options: { x: 1 } }], runs: 1 },
    });
    const unnamed = agentProject({ agent: { runs: 1 } });
    expect(await unnamed.replay()).toMatchObject({ code: 3, tests: [{ reason: "it has no recording" }] });
    await folder.live(adds);
    unnamed.write(RECORDING, folder.read(RECORDING));
    const replayed = await unnamed.replay();
    expect([replayed.code, namesIn(replayed)]).toEqual([0, ["a", "b"]]);
    expect(await unnamed.live(adds)).toMatchObject({ code: 3, requests: [] });
    // Otherwise the runs of a retired model could never be replaced.
    await unnamed.live(adds, [], { MODELS_TO_TEST: "c" });
    expect(namesIn(await unnamed.replay())).toEqual(["c"]);
  });

  test("a command's judge must be named", async () => {
    const tests = [{ ...sumTest, expect: { judge: "It states the sum." } }];
    const report = await agentProject({ agent: { driver: { command: "agent" } }, tests }).live(adds);
    expect(report.tests).toMatchObject([{ status: "errored", reason: "no model is named as the judge" }]);
  });
});

describe("an entry", () => {
  test("has its own endpoint, key and options, none of which a replay needs", async () => {
    const other = await endpoint(adds, { key: "other-0123456789" });
    const models = [
      { name: "hosted", model: "m", baseUrl: "${env.OTHER_URL}/v1/", apiKeyEnv: "OTHER", options: { top_k: "${k}" } },
      { model: "google:m", options: { generationConfig: { thinkingConfig: { thinkingLevel: "low" } } } },
    ];
    const folder = agentProject({ vars: { k: 5 }, agent: { models, runs: 1, temperature: 1 } });
    const live = await folder.live(adds, [], { OTHER_URL: other.url, OTHER: "other-0123456789" });
    expect([live.code, namesIn(live)]).toEqual([0, ["hosted", "google:m"]]);
    expect(other.requests).toMatchObject([{ model: "m", body: { top_k: 5 } }, { body: { top_k: 5 } }]);
    expect(live.requests[0].body.generationConfig).toEqual({
      temperature: 1,
      thinkingConfig: { thinkingLevel: "low" },
    });
    expect((await folder.replay()).code).toBe(0);

    expect((await folder.live(adds, [], { OTHER_URL: other.url })).tests[0].reason).toContain("hosted needs OTHER");
    expect((await folder.live(adds, [], { OTHER: "x" })).tests[0].reason).toContain("no value: ${env.OTHER_URL}");
    for (const change of [{ model: "n" }, { options: { top_k: 6 } }]) {
      folder.change({ agent: { models: [{ ...models[0], ...change }], runs: 1, temperature: 1 } });
      expect((await folder.replay()).tests[0].reason).toBe("the model's entry has changed since it was recorded");
    }
  });

  test("of each kind in the guide works", async () => {
    const other = await endpoint(adds, { key: null });
    const files = {
      "b.mcp.yaml": guideBlocks("entries", "docs/reference/agents.md")[0],
      "server.js": servers["stdio.js"],
      "package.json": { type: "module" },
    };
    const env = { GATEWAY_URL: `${other.url}/v1`, GATEWAY_KEY: KEY, LOCAL_URL: `${other.url}/v1`, RUNS_PER_TEST: 1 };
    const report = await agentProject({ tests: [] }, files).live(adds, [], env);
    expect([report.code, namesIn(report)]).toEqual([0, ["sonnet-low", "gpt-5.6-terra", "llama3:8b"]]);
  });

  test("with a `baseUrl` is not sent the vendor's key", async () => {
    const open = await endpoint(adds, { key: null });
    const models = [
      { model: "a", baseUrl: `${open.url}/v1` },
      { model: "b", baseUrl: `${open.url}/v1`, api: "responses" },
      { model: "anthropic:c", baseUrl: open.url },
      { model: "google:d", baseUrl: open.url },
    ];
    const folder = agentProject({ agent: { models, runs: 1 } });
    // In a process of its own, since the libraries would read the key from `process.env`.
    const env = { ...open.env, GOOGLE_GENERATIVE_AI_API_KEY: KEY };
    expect((await folder.run(["run", "--live"], { env, ownProcess: true })).code).toBe(0);
    expect(new Set(open.requests.map(({ key }) => key))).toEqual(new Set([undefined, "none"]));

    folder.change({ agent: { models: [{ model: "a", baseUrl: "${env.OPENAI_BASE_URL}" }], runs: 1 } });
    expect((await folder.live(adds)).tests[0].fix).toContain("`apiKeyEnv`");
  });

  test("keeps its key out of the recording and the log, whatever the variable is called", async () => {
    const other = await endpoint(calling([["about", {}]]), { key: "plain7words" });
    const folder = agentProject({
      agent: { models: [{ model: "a", baseUrl: `${other.url}/v1`, apiKeyEnv: "OTHER" }], runs: 1 },
      rules: { "secret-leak": "off" },
      tests: [{ name: "a", ask: "Go" }],
    });
    expect((await folder.live(adds, [], { OTHER: "plain7words" })).code).toBe(0);
    expect(folder.read(RECORDING)).toContain('"OTHER"');
    expect(folder.read(RECORDING) + JSON.stringify(folder.events())).not.toContain("plain7words");
  });

  test("is picked by its name in MODELS_TO_TEST and in `judge`", async () => {
    const models = ["a", "b", "c"].map((name, seed) => ({ name, model: "m", options: { seed } }));
    const tests = [{ ...sumTest, expect: { judge: "It states the sum." } }];
    const script = (request) => (request.tools.length > 0 ? adds(request) : { text: '{"reason":"Yes.","pass":true}' });
    const report = await agentProject({ agent: { models, judge: "c", runs: 1 }, tests }).live(script, [], {
      MODELS_TO_TEST: "b",
    });
    expect([report.code, report.requests.map(({ body }) => body.seed)]).toEqual([0, [1, 1, 2]]);
  });
});
