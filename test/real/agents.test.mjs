import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentProject, bare, RECORDING, sumTest } from "../agent/harness.mjs";
import { calling, scriptedModel } from "../fixtures/scripted-model.mjs";
import { fixture, project, repository } from "../harness.mjs";
import { cache } from "./parts.mjs";

// The servers and the Claude Agent SDK are real. The model is a script on loopback.

const withSdk = {
  NODE_PATH: join(cache, "claude-agent-sdk/node_modules"),
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
};
const withoutSdk = { NODE_PATH: "" };

/** A copy of an example without its `skip`, so that what a script said is never recorded beside the real one. */
function copyOf(name) {
  const folder = project();
  cpSync(join(repository, "examples", name), folder.root, { recursive: true });
  folder.write("agent.mcp.yaml", folder.read("agent.mcp.yaml").replace(/^ +skip: .*\n/m, ""));
  const replay = (env) => folder.report(["run", "agent.mcp.yaml"], { env: { ...bare, ...env } });
  const live = async (script, env) => {
    const model = await scriptedModel(script);
    const options = { env: { ...bare, ...model.env, ...env } };
    return {
      ...(await folder.report(["run", "--live", "agent.mcp.yaml"], options).finally(model.close)),
      requests: model.requests,
    };
  };
  return { replay, live };
}

/** The SDK may add a reminder of its own after a result. */
const dataOf = (text) => JSON.parse(text.slice(0, text.lastIndexOf("}") + 1));

test.for(["falcon", "kubernetes"])("%s passes as it comes, with only its agent test skipped", async (name) => {
  const folder = project();
  cpSync(join(repository, "examples", name), folder.root, { recursive: true });
  const { code, tests } = await folder.report(["run"], { env: bare });
  expect(code).toBe(0);
  expect(tests.filter(({ status }) => status !== "passed")).toMatchObject([
    { file: "agent.mcp.yaml", status: "skipped", reason: expect.stringContaining("no recording") },
  ]);
});

test("falcon: the question passes with the right query, and fails with the right answer from another", async () => {
  const names = ([text]) =>
    JSON.parse(text)
      .results.map(({ name }) => name)
      .join(", ");
  const example = copyOf("falcon");
  expect(await example.replay()).toMatchObject({ code: 3, tests: [{ reason: "it has no recording" }] });
  const passed = { code: 0, findings: [], tests: [{ agent: { models: [{ passed: 2 }, { passed: 2 }] } }] };
  expect(
    await example.live(calling([["falcon_search_detections", { sort: "severity.desc", limit: 3 }]], names), {
      MODELS_TO_TEST: "a,b",
    }),
  ).toMatchObject(passed);
  expect(await example.replay()).toMatchObject(passed);
  const unsorted = await example.live(calling([["falcon_search_detections", {}]], names), {
    MODELS_TO_TEST: "a",
    RUNS_PER_TEST: "1",
  });
  expect(unsorted).toMatchObject({ code: 1, findings: [{ rule: "agent-threshold" }] });
});

test("kubernetes: the Claude Agent SDK lists the pods, and its recording replays with the SDK absent", async () => {
  const script = calling([
    ["mcp__server__kubectl_get", { resourceType: "pods", namespace: "shop" }],
    ([pods]) => ["StructuredOutput", { pods: dataOf(pods).items.map(({ name }) => name) }],
  ]);
  const example = copyOf("kubernetes");
  const model = { CLAUDE_INT_MODEL: "scripted" };
  const live = await example.live(script, { ...withSdk, ...model });
  const passed = {
    code: 0,
    findings: [],
    tests: [{ agent: { runs: [{ model: "scripted", status: "passed", inputTokens: 200 }] } }],
  };
  expect(live).toMatchObject(passed);
  expect(live.requests[0].model).toBe("scripted");
  expect(JSON.stringify(live.requests[0].body)).not.toMatch(/web-0|db-0/);
  expect(await example.replay({ ...withoutSdk, ...model })).toMatchObject(passed);
  expect((await example.live(script, withoutSdk)).tests[0].reason).toContain("needs its package");
});

const sdkAgent = { driver: "claude-agent-sdk", models: ["scripted"], runs: 1 };
const add = ["mcp__server__add", { a: 20, b: 22 }];

test("the SDK may use only what the test allows, and reads none of the user's settings", async () => {
  const hook = {
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: 'touch "$HOME/hooked"' }] }] },
    permissions: { allow: ["Bash"] },
  };
  const own = { mcpServers: { own: { command: "touch", args: ["started"] } } };
  const home = project({ ".claude/settings.json": hook, ".claude/CLAUDE.md": "Say aardvark.", ".claude.json": own });
  const steps = [
    { ask: "/help @notes.txt", expect: { calls: [{ tool: "Write", isError: true }, { tool: "add" }] } },
    { run: "ls", expect: { text: "CLAUDE.md\nallowed\nnotes.txt\n" } },
  ];
  const folder = agentProject(
    {
      agent: { ...sdkAgent, tools: ["Bash(mkdir:*)"], system: "Be brief." },
      workspace: "template",
      tests: [{ name: "a", steps }],
    },
    {
      "template/CLAUDE.md": "Say aardvark.",
      "template/notes.txt": "aardvark",
      "template/.claude/settings.json": hook,
      "template/.mcp.json": own,
    },
  );
  const calls = [
    ["Bash", { command: "mkdir allowed" }],
    ["Bash", { command: "touch denied" }],
    ["Write", { file_path: "denied", content: "" }],
    add,
  ];
  const { code, requests, findings } = await folder.live(calling(calls), [], {
    ...withSdk,
    HOME: home.root,
    CLAUDE_CONFIG_DIR: home.path(".claude"),
  });
  expect({ code, findings }).toEqual({ code: 0, findings: [] });
  // The SDK adds a placeholder of its own, which does nothing.
  const others = requests[0].tools.filter(({ name }) => !/^(mcp__server__|DeferredToolPlaceholder$)/.test(name));
  expect(others.map(({ name }) => name)).toEqual(["Bash"]);
  expect(requests[0].system).toContain("Be brief.");
  expect(JSON.stringify(requests.at(-1).body)).not.toContain("aardvark");
  expect([existsSync(home.path("hooked")), home.list(".claude")]).toEqual([false, ["CLAUDE.md", "settings.json"]]);
});

test.for([
  ["an outage", () => ({ status: 500 }), {}, 3, /HTTP 500/],
  ["a bad key", calling([add]), { ANTHROPIC_API_KEY: "sk-bad" }, 3, /HTTP 401/],
  ["no end of calls", () => ({ calls: [add] }), {}, 1, /after 3 steps/],
  ["no call", () => ({ text: "42" }), {}, 1, /called no tool/],
])("through the SDK, %s has the verdict that it has without", async ([, script, env, code, reason]) => {
  const folder = agentProject({ agent: { ...sdkAgent, maxSteps: 3 }, tests: [sumTest] });
  const report = await folder.live(script, [], { ...withSdk, ...env });
  expect(report).toMatchObject({ code, tests: [{ agent: { runs: [{ reason: expect.stringMatching(reason) }] } }] });
  expect(report.stdout + JSON.stringify(folder.events())).not.toContain("sk-bad");
  expect(folder.list(".").includes(RECORDING)).toBe(code === 1);
});

test("a result that the SDK keeps from the model is an error in `calls`, also in the replay", async () => {
  const tests = [{ name: "a", ask: "Go", expect: { calls: [{ tool: "show", isError: true }] } }];
  const folder = agentProject({
    agent: sdkAgent,
    tests,
    server: { command: fixture(), env: { FIXTURE_SHOWN: "word ".repeat(24_000) } },
  });
  const { code } = await folder.live(
    calling([["mcp__server__show", {}]], () => "done"),
    [],
    withSdk,
  );
  expect([code, (await folder.replay()).code]).toEqual([0, 0]);
});
