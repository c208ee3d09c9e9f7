import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { reservePort } from "../../src/environment/ports.js";
import { calling, KEY, scriptedModel } from "../fixtures/scripted-model.mjs";
import { fixture, httpFixture, stable, until } from "../harness.mjs";
import { adds, agentProject, bare, once, RECORDING, reasons, sumTest, wrongIn } from "./harness.mjs";

const rules = (report) => report.findings.map(({ rule }) => rule);

describe("verdicts", () => {
  test("a prompt that holds the answer draws a warning, also before it is recorded", async () => {
    const report = await agentProject({ tests: [{ ...sumTest, ask: "Is 20 plus 22 really 42?" }] }).replay();
    expect(report.findings).toMatchObject([
      { rule: "answer-in-prompt", severity: "warning", location: { excerpt: expect.stringContaining("$contains") } },
    ]);
  });

  test("only `expect.calls` allows an answer that no successful call lies behind", async () => {
    const tests = [
      { name: "allowed", expect: { calls: [] } },
      { name: "by an alternative", expect: { $anyOf: [{ calls: { $length: 0 } }, { text: "x" }] } },
      { name: "either way", expect: { calls: { $length: { $gte: 0 } } } },
      { name: "by a ban", expect: { calls: { $not: { $includes: { tool: "fail" } } } } },
      { name: "by a budget", expect: { calls: { $length: { $lte: 3 } } } },
      { name: "by no alternative that holds", expect: { $anyOf: [{ calls: { $length: 1 } }, { text: "42" }] } },
    ].map((each) => ({ ...each, ask: "Go" }));
    const report = await agentProject({ tests }).live(() => ({ text: "42" }));
    expect(report.tests.map(({ status }) => status)).toEqual([
      "passed",
      "passed",
      "passed",
      "failed",
      "failed",
      "failed",
    ]);
    const named = [{ tool: "add" }, { tool: "add", isError: true }].map((call, index) => ({
      name: `${index}`,
      ask: "Go",
      expect: { calls: [call] },
    }));
    const hollow = await agentProject({ server: { command: fixture("all-errors") }, tests: named }).live(
      calling([["add", {}]]),
    );
    expect([reasons(hollow), hollow.tests[1].status]).toEqual([
      ["none of the model's calls succeeded (it made 1 call)"],
      "passed",
    ]);
  });

  test.for(["output-schema", "crash"])(
    "the fault %s fails the test whatever the rate, and is not recorded",
    async (fault) => {
      const folder = agentProject({ server: { command: fixture(fault) }, agent: { ...once, runs: 3, threshold: 0 } });
      const report = await folder.live(adds);
      expect(report).toMatchObject({ code: 1, findings: [{ severity: "error", sent: 'add {"a":20,"b":22}' }] });
      expect(report.requests).toHaveLength(1);
      expect(folder.list(".")).not.toContain(RECORDING);
    },
  );

  test("a step before the model's first turn fails the test, and one after it only the run", async () => {
    const wrong = { tool: "count", expect: { data: { count: 7 } } };
    const tests = [
      { name: "before", steps: [wrong, { ask: "Go" }] },
      { name: "after", steps: [{ ask: "Go" }, wrong] },
    ];
    const report = await agentProject({ agent: { ...once, threshold: 0 }, tests }).live(adds);
    expect(report.tests).toMatchObject([
      { status: "failed" },
      { status: "passed", agent: { runs: [{ status: "failed" }] } },
    ]);
  });

  test("each run has a fresh workspace, server and backends", async () => {
    const steps = [
      { run: "mkdir once" },
      { ask: "Call ${backend.api}", expect: { calls: [{ data: { count: 1 } }, { data: { status: 200 } }] } },
      { backend: "api", expect: { data: [{ path: "/x" }] } },
    ];
    const folder = agentProject({
      server: httpFixture(),
      backends: { api: [{ reply: { text: "ok" }, times: 1 }] },
      agent: { ...once, runs: 2, threshold: 1 },
      tests: [{ name: "a", steps }],
    });
    const script = calling([["count", {}], (_, { prompt }) => ["fetch", { url: `${prompt.slice(5)}/x` }]]);
    expect([(await folder.live(script)).code, (await folder.replay()).code]).toEqual([0, 0]);
  });

  test("no other server of the suite is running beside a run's own", async () => {
    const port = await reservePort();
    expect(await agentProject({ env: { FIXTURE_ONLY_PORT: port } }).live(adds)).toMatchObject({ code: 0 });
  });

  test("perModel holds each model to the threshold", async () => {
    const folder = agentProject({ agent: { models: ["a", "b"], perModel: true } });
    expect((await folder.live(wrongIn(4))).findings).toMatchObject([
      { message: "1 of 2 runs of b passed, which is below the threshold of 70%" },
    ]);
  });

  test("the environment and .env override the files", async () => {
    const folder = agentProject({ agent: { models: ["a"], runs: 5, threshold: 1 } });
    folder.write(".env", "\ufeffMODELS_TO_TEST=x, y\r\nRUNS_PER_TEST=3\r\nSUCCESS_THRESHOLD=.5\r\n");
    const report = await folder.live(wrongIn(1), [], { RUNS_PER_TEST: "1" });
    expect(report).toMatchObject({
      code: 0,
      tests: [{ agent: { threshold: 0.5, runs: [{ model: "x" }, { model: "y" }] } }],
    });
  });

  test("reaching maxSteps fails that run, also in the replay", async () => {
    const folder = agentProject({ agent: { ...once, maxSteps: 2 }, tests: [{ name: "a", ask: "Go" }] });
    const live = await folder.live(() => ({ calls: [["count", {}]] }));
    expect(live.requests).toHaveLength(2);
    for (const report of [live, await folder.replay()])
      expect([report.code, reasons(report)]).toEqual([
        1,
        ["the model had not answered after 2 steps (agent.maxSteps)"],
      ]);
  });

  test.for([
    ["error", 3, "is not available"],
    ["content_filter", 3, "was stopped by its provider"],
    ["length", 1, "was cut off"],
  ])("a turn that ends with %s is no answer", async ([finish_reason, code, reason]) => {
    const ending = {
      status: 200,
      body: { choices: [{ index: 0, finish_reason, message: { role: "assistant", content: "42" } }] },
    };
    const report = await agentProject({}).live((request) => (request.results.length > 0 ? ending : adds(request)));
    expect([report.code, reasons(report)]).toEqual([code, [expect.stringContaining(reason)]]);
  });

  test("a slow model is no verdict, and a slow tool is the server's fault", async () => {
    const tests = [{ name: "a", steps: [{ ask: "Go", timeout: "300ms" }] }];
    const slow = await agentProject({ tests }).live(() => new Promise(() => {}));
    expect(slow).toMatchObject({ code: 3, findings: [] });
    const hung = await agentProject({
      server: { command: fixture("hang") },
      timeout: "300ms",
      tests: [{ name: "a", steps: [{ ask: "Go", timeout: "1m" }] }],
    }).live(adds);
    expect([hung.code, rules(hung)]).toEqual([1, ["no-response"]]);
  });

  test("`output` is asked for and validated, and is kept with the transcript", async () => {
    const output = { type: "object", required: ["sum"], properties: { sum: { type: "integer" } } };
    const folder = agentProject({ agent: { ...once, runs: 3 }, tests: [{ ...sumTest, output, expect: {} }] });
    const answers = ['Here:\n```json\n{"sum": 42}\n```', '{"sum": "42"}', "42, I think"];
    const report = await folder.live(calling([["add", { a: 20, b: 22 }]], (_, { number }) => answers[number - 1]));
    expect(report.requests[0].system).toContain(JSON.stringify(output));
    expect(reasons(report)).toEqual([
      undefined,
      'by the schema, it must be integer, got "42" (at $.sum)',
      "the answer is not JSON",
    ]);
    expect(report.findings[0].fix).toContain("did not follow `output`");
    const { kept } = report.tests[0];
    expect(report.tests[0].agent.runs.map((run) => run.kept)).toEqual([undefined, kept, expect.any(String)]);
    expect(JSON.parse(folder.read(`${kept}/output.json`))).toEqual({ formatVersion: 1, output: { sum: "42" } });
    expect(JSON.parse(folder.read(`${kept}/transcript.json`)).conversations[0].turns).toMatchObject([
      { call: "add" },
      { reply: answers[1] },
      { reply: answers[1] },
    ]);
  });

  test("the judge's reason is shown and replayed, and its silence fails nobody", async () => {
    const agent = { ...once, runs: 2, judge: "anthropic:judge" };
    const folder = agentProject({ agent, tests: [{ ...sumTest, expect: { judge: "It states the sum." } }] });
    const judging = (say) => (request) => (request.model === "judge" ? { text: say(request) } : wrongIn(2)(request));
    const verdict = ({ prompt }) =>
      JSON.stringify(
        prompt.includes("It is 42.") ? { reason: "Right.", pass: true } : { reason: "Off by one.", pass: false },
      );
    const live = await folder.live(judging(verdict));
    expect(live.stderr).toBe("Live: 2 conversations with scripted, and up to 2 more with a judge.\n");
    for (const report of [live, await folder.replay()])
      expect(report.tests[0].agent.runs).toMatchObject([
        { judged: "Right." },
        { reason: "the judge says: Off by one." },
      ]);
    folder.change({ tests: [{ ...sumTest, expect: { judge: "It is polite." } }] });
    expect((await folder.replay()).tests[0]).toMatchObject({
      status: "errored",
      reason: expect.stringContaining("the rubric has changed"),
    });
  });
});

describe("a judge", () => {
  const suite = {
    agent: { ...once, judge: "judge" },
    tests: [{ ...sumTest, expect: { judge: "It states the sum." } }],
  };
  const judging = (turn) => (request) => (request.model === "judge" ? turn : adds(request));
  const saying = (reason, pass = true) => ({ text: JSON.stringify({ reason, pass }) });
  const cutOff = { choices: [{ index: 0, finish_reason: "length", message: { role: "assistant", content: "" } }] };

  test.for([
    [saying("one or two sentences"), "no reason of its own", "more capable"],
    [saying("<One or two sentences.>", false), "no reason of its own", "more capable"],
    [saying(" "), "no reason of its own", "more capable"],
    [{ text: "Looks fine" }, "not the JSON", "more capable"],
    [{ status: 200, body: cutOff }, "cut off", "Raise that limit"],
  ])("that says %j gives no verdict", async ([turn, reason, fix]) => {
    expect(await agentProject(suite).live(judging(turn))).toMatchObject({
      code: 3,
      findings: [],
      tests: [{ reason: expect.stringContaining(reason), fix: expect.stringContaining(fix) }],
    });
  });

  test("has its tokens counted, with a verdict or without, and is named in the fix", async () => {
    const folder = agentProject(suite);
    const failed = await folder.live(judging(saying("No sum.", false)));
    expect(failed.findings[0].fix).toContain("If judge graded it wrongly");
    for (const report of [failed, await folder.replay(), await folder.live(judging({ text: "Hm" }))])
      expect(report.tests[0].agent.models).toMatchObject([{ inputTokens: 300, outputTokens: 30 }]);
  });

  test("whose recorded reason is the placeholder passes no replay", async () => {
    const folder = agentProject(suite);
    expect((await folder.live(judging(saying("Right.")))).code).toBe(0);
    folder.write(RECORDING, folder.read(RECORDING).replace("Right.", "one or two sentences"));
    expect(await folder.replay()).toMatchObject({
      code: 3,
      tests: [{ reason: "the recorded judge gave no reason of its own" }],
    });
  });
});

describe("the terminal", () => {
  const thinks = (request) => ({ ...wrongIn(2)(request), reasoning: "Let me\nthink \x1b[2J" });

  test("explains a failure", async () => {
    const yaml = `server: { command: ${JSON.stringify(fixture())} }
agent: { models: [scripted] }
tests:
  - name: adds
    ask: What is 20 plus 22?
    expect: { text: { $contains: "42" } }
`;
    const folder = agentProject({ tests: [] }, { "b.mcp.yaml": yaml });
    const { stdout } = await folder.live(thinks, ["b.mcp.yaml"], {}, "run");
    expect(stable(stdout, folder).replace(/; [\d.]+m?s$/m, "; <time>")).toMatchInlineSnapshot(`
      "✗ b.mcp.yaml › adds (<time>)
          scripted  1 of 2 passed: 50% (95% interval 9 to 91%); 400 tokens in, 40 out; <time>
            run 2 failed: expected text that contains "42", got "It is 41." (at text)
          recorded in b.mcp.yaml.recording.json

      FAIL  b.mcp.yaml › adds

        b.mcp.yaml:6:34
        6 |     expect: { text: { $contains: "42" } }
          |                                  ^ agent-threshold: 1 of 2 runs passed, which is below the threshold of 70%
        seen    scripted, run 2:
                  expected text that contains "42", got "It is 41." (at text)
                  called add {"a":20,"b":22}
                  answered "It is 41."
        fix     Read the transcripts in the kept folders. A tool's name, description or result may have misled the model.

        sent    What is 20 plus 22?
        kept    .wiretrial/tests/adds-<id>
        rerun   wiretrial run b.mcp.yaml:4

      1 failed in <time>
      "
    `);
  });

  test("-v streams calls while the model still thinks, and -vv adds every word", async () => {
    const folder = agentProject({});
    let shown = () => false;
    const model = await scriptedModel(async (request) => {
      if (request.results.length > 0) await until(shown, "the call is shown");
      return thinks(request);
    });
    const { output, done } = folder.start(["run", "--live", "-v"], { env: { ...bare, ...model.env } });
    shown = () => output.stdout.includes('scripted, run 1\n    → add {"a":20,"b":22}\n    ← add {"sum":42}\n');
    expect(await done.finally(model.close)).toMatchObject({
      code: 0,
      stdout: expect.not.stringContaining("reasoning"),
    });
    const { stdout } = await folder.replay(["-vv"], {}, "run");
    for (const part of ["prompt: What is 20 plus 22?", "reasoning: Let me\n      think", "reply: It is 42."])
      expect(stdout).toContain(part);
    expect(stdout).not.toContain("\x1b");
  });

  test("no key reaches a file or the terminal", async () => {
    const folder = agentProject({ rules: { "secret-leak": "off" }, tests: [{ name: "a", ask: "Go" }] });
    const { stdout, code } = await folder.live(calling([["about", {}]]), ["-vv", "--keep"], {}, "run");
    const files = readdirSync(folder.root, { recursive: true }).filter((name) => /\.(jsonl?|log)$/.test(name));
    expect([code, files.some((name) => name.endsWith("output.json")), folder.read(RECORDING)]).toEqual([
      0,
      true,
      expect.stringContaining("OPENAI_API_KEY"),
    ]);
    expect(stdout + files.map(folder.read).join()).not.toContain(KEY);
  });
});

test("without its package, the Claude Agent SDK gives its install line", async () => {
  const report = await agentProject({ agent: { ...once, driver: "claude-agent-sdk" } }).live(adds, [], {
    NODE_PATH: "",
  });
  expect(report).toMatchObject({
    code: 3,
    tests: [{ reason: expect.stringContaining("npm install --save-dev @anthropic-ai/claude-agent-sdk") }],
  });
});

test.for([
  [{ agent: { threshold: 70 } }, {}, "expected at most 1, got 70"],
  [{ agent: { runs: 0 } }, {}, "expected at least 1, got 0"],
  [{}, { SUCCESS_THRESHOLD: "-0.1" }, "SUCCESS_THRESHOLD: expected at least 0"],
  [{}, { SUCCESS_THRESHOLD: "70%" }, 'SUCCESS_THRESHOLD: expected a number, got "70%"'],
  [{}, { RUNS_PER_TEST: "0" }, "RUNS_PER_TEST: expected at least 1"],
  [{}, { MODELS_TO_TEST: " , " }, "MODELS_TO_TEST: expected something that is not empty"],
  [{ agent: { models: ["anthropic:"] } }, {}, "names no model"],
  [{ agent: { ignore: ["$.a-b", "("] } }, {}, /is not a JSONPath.*expected a JSONPath or a regular expression/s],
  [{ agent: { models: [{ model: "a", baseURL: "http://127.0.0.1" }] } }, {}, 'Did you mean "baseUrl"?'],
  [{ agent: { models: [{ name: "a" }] } }, {}, '"model" is missing'],
  [{ agent: { models: [{ model: "a", apiKeyEnv: "${env.KEY}" }] } }, {}, "the name of an environment variable"],
  [{ agent: { models: [{ model: "google:a", api: "chat" }] } }, {}, "only for OpenAI's APIs"],
  [{ agent: { models: ["a", { model: "a", options: { seed: 1 } }] } }, {}, 'two models are called "a"'],
  [{ agent: { models: [{ model: "a", options: {} }], driver: "claude-agent-sdk" } }, {}, "only the built-in driver"],
  [{ agent: { models: ["google:a"], driver: "claude-agent-sdk" } }, {}, "cannot drive google:a"],
  [{ agent: { judge: { model: "google:" } } }, {}, "names no model"],
  [{ agent: { tools: ["Bash"] } }, {}, "only the driver claude-agent-sdk"],
  [{ agent: { driver: { command: "agent ${promt}" } } }, {}, 'Did you mean "prompt"?'],
  [{ tests: [{ ...sumTest, poll: "5s" }] }, {}, "`ask` cannot be polled"],
  [{ tests: [{ ...sumTest, output: { tipe: "object" } }] }, {}, 'unknown key "tipe"'],
  [{ setup: [{ ask: "Go" }] }, {}, "can only be used in the steps of a test"],
  [{ tests: [{ name: "a", parallel: [{ ask: "Go" }] }] }, {}, "cannot run in parallel with other steps"],
  [
    { tests: [{ name: "a", tool: "add", expect: { calls: [] } }] },
    {},
    '"calls" belongs directly in the `expect` of an `ask` step',
  ],
  [{ tests: [{ ...sumTest, expect: { $anyOf: [{ judge: "x" }] } }] }, {}, '"judge" belongs directly'],
])("%j with %j is exit 2", async ([suite, env, message]) => {
  const result = await agentProject(suite).replay(["--live"], env, "run");
  expect(result).toMatchObject({ code: 2, stdout: "" });
  expect(result.stderr).toMatch(message);
});
