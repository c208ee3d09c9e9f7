import { describe, expect, test } from "vitest";
import { SIGNATURE } from "../fixtures/model-apis/shared.mjs";
import { calling } from "../fixtures/scripted-model.mjs";
import { adds, agentProject, once, RECORDING, reasons, sumTest, wrongIn } from "./harness.mjs";

const QUOTA = { type: "insufficient_quota", message: "" };
const APIS = [
  { api: "chat", prefix: "", variable: "OPENAI_API_KEY", spent: QUOTA, current: "gemini-3.8-flash" },
  {
    api: "responses",
    prefix: "openai:",
    variable: "OPENAI_API_KEY",
    spent: QUOTA,
    current: "gpt-5.6-terra",
    image: "<input_image>",
  },
  {
    api: "anthropic",
    prefix: "anthropic:",
    variable: "ANTHROPIC_API_KEY",
    spent: { type: "rate_limit_error", message: "", details: { error_code: "enforced_spend_limit_reached" } },
    current: "claude-sonnet-5-5",
    image: "<image>",
  },
  {
    api: "google",
    prefix: "google:",
    variable: "GEMINI_API_KEY",
    spent: {
      code: 429,
      message: "",
      status: "RESOURCE_EXHAUSTED",
      details: [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }],
    },
    current: "gemini-3.8-flash",
    image: "<image>",
  },
];

const tool = (name, more) => ({ name, description: `About ${name}`, inputSchema: { type: "object", ...more } });
const ownTools = { FIXTURE_TOOLS: "${root}/tools.json" };
const SUM = { type: "object", required: ["sum"], properties: { sum: { type: "integer", minimum: 0 } } };

describe.each(APIS)("through the API $api", ({ api, prefix, variable, spent, current, image: shownImage }) => {
  const named = (...names) => names.map((name) => ({ model: prefix + name, ...(api === "responses" && { api }) }));
  const agent = { ...once, models: named("scripted") };

  test("3 of 4 runs pass, and the replay has the same rates", async () => {
    const folder = agentProject({ agent: { models: named("a", "b:8b") } });
    const live = await folder.live(wrongIn(4));
    expect(live).toMatchObject({
      code: 0,
      findings: [],
      stderr: `Live: 4 conversations with ${prefix}a, ${prefix}b:8b.\n`,
    });
    expect(live.tests[0].agent.models).toMatchObject([
      { passed: 2, failed: 0, rate: 1, interval: [expect.closeTo(0.3424, 4), 1], inputTokens: 400, outputTokens: 40 },
      { passed: 1, failed: 1, rate: 0.5, interval: [expect.closeTo(0.0945, 4), expect.closeTo(0.9055, 4)] },
    ]);
    expect(reasons(live)[3]).toContain('got "It is 41."');
    expect(live.requests.map(({ model }) => model)).toEqual([...Array(4).fill("a"), ...Array(4).fill("b:8b")]);
    expect(folder.events().filter(({ type }) => type === "spawn")).toHaveLength(4);
    const replayed = await folder.replay();
    expect(replayed).toMatchObject({ code: 0, stderr: "" });
    expect(replayed.tests[0].agent).toEqual({ ...live.tests[0].agent, live: false });
    expect([folder.list(".wiretrial/tests"), folder.survivors()]).toEqual([[], []]);
  });

  test("1 of 2 fails", async () => {
    const report = await agentProject({ agent: { ...agent, runs: 2 } }).live(wrongIn(1));
    expect(report).toMatchObject({ code: 1, findings: [{ rule: "agent-threshold" }] });
  });

  test("the right answer with no tool call fails", async () => {
    const report = await agentProject({ agent }).live(() => ({ text: "It is 42." }));
    expect([report.code, reasons(report)]).toEqual([1, ["the model called no tool"]]);
    // The script counts 100 tokens, as an endpoint does that drops the tools.
    expect(report.findings[0].fix).toContain("only 100 tokens of input, too few to include the tools");
  });

  test("an endpoint that gives only 500 is tried three times, and is no verdict", async () => {
    const folder = agentProject({ agent });
    const report = await folder.live(() => ({ status: 500 }));
    expect(report).toMatchObject({ code: 3, findings: [], requests: { length: 3 } });
    expect(report.tests[0].reason).toContain("is not available (HTTP 500), in 3 tries");
    expect(folder.list(".")).not.toContain(RECORDING);
  });

  test("a rate limit is waited out, but an empty account is not", async () => {
    let limited = 0;
    const limit = { status: 429, type: "rate_limit_error", headers: { "retry-after": "1" } };
    const { code, requests } = await agentProject({ agent }).live((request) => (limited++ ? adds(request) : limit));
    expect([code, requests[1].at - requests[0].at > 990]).toEqual([0, true]);
    const empty = await agentProject({ agent }).live(() => ({ status: 429, body: { type: "error", error: spent } }));
    expect(empty).toMatchObject({
      code: 3,
      requests: { length: 1 },
      tests: [{ reason: expect.stringContaining("out of credit") }],
    });
  });

  test("a missing key is named before a server starts, and a bad one is never shown", async () => {
    const folder = agentProject({ agent, isolate: "test" });
    const missing = await folder.live(adds, [], { [variable]: "" });
    expect(missing).toMatchObject({ code: 3, requests: [], tests: [{ reason: expect.stringContaining(variable) }] });
    expect(folder.pids()).toEqual([]);
    const bad = await folder.live(adds, ["-vv"], { [variable]: "sk-bad" }, "run");
    expect(bad).toMatchObject({ code: 3, requests: { length: 1 }, stdout: expect.stringContaining("provided: ") });
    expect(bad.stdout).toContain(`Check ${variable}.`);
    expect(bad.stdout + JSON.stringify(folder.events())).not.toContain("sk-bad");
  });

  test("an unknown tool and unreadable arguments go back to the model, and show in calls", async () => {
    const calls = [
      ["sum", {}],
      ["add", variable === "OPENAI_API_KEY" ? "{a: 20," : [1]],
      ["add", { a: 20, b: 22 }],
    ];
    const expected = [
      { tool: "sum", isError: true },
      { tool: "add", isError: true, arguments: calls[1][1] },
      { isError: false, data: { sum: 42 } },
    ];
    const folder = agentProject({ agent, tests: [{ ...sumTest, expect: { calls: expected } }] });
    const { code, requests } = await folder.live(calling(calls));
    expect(requests.at(-1).results.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^There is no tool "sum". The tools are: echo, /),
      expect.stringContaining("must be a JSON object"),
      '{"sum":42}',
    ]);
    expect([code, (await folder.replay()).code]).toEqual([0, 0]);
  });

  test("the model gets the settings, adapted names and the images that its API takes", async () => {
    const image = { content: [{ type: "image", mimeType: "image/png", data: "aGVsbG8=" }] };
    const folder = agentProject(
      {
        agent: {
          ...agent,
          models: named(api === "google" ? current : "scripted"),
          system: "Work in ${workspace}.",
          temperature: 0.25,
        },
        env: ownTools,
        tests: [{ name: "a", ask: "Go", expect: { calls: [{ tool: "a.b" }, { tool: "reply" }] } }],
      },
      { "tools.json": [tool("a.b"), tool("a_b"), tool("reply"), tool("2fa")] },
    );
    const { code, requests } = await folder.live(
      calling([
        ["a_b_0", {}],
        ["reply", { result: image }],
      ]),
    );
    expect(requests[0]).toMatchObject({
      api,
      system: expect.stringMatching(/^Work in \/.*workspace\.$/),
      tools: [{ name: "a_b_0", description: "About a.b" }, { name: "a_b" }, { name: "reply" }, { name: "_2fa" }],
    });
    const { body } = requests[0];
    expect((body.generationConfig ?? body).temperature).toBe(0.25);
    expect(requests[2].results[1].text).toBe(shownImage ? `[image/png]\n${shownImage}` : "[image/png]");
    const { result } = JSON.parse(folder.read(RECORDING)).tests[0].runs[0][0].turns[1];
    expect([code, result.content]).toEqual([0, [{ type: "image", mimeType: "image/png", sha256: expect.any(String) }]]);
  });

  test("a current model gets its signed reasoning back, after several calls in one turn", async () => {
    const calls = [
      ["count", {}],
      ["add", { a: 20, b: 22 }],
    ];
    const script = ({ results }) => (results.length > 0 ? { text: "42" } : { reasoning: "Add.", text: "\n\n", calls });
    const report = await agentProject({ agent: { ...once, models: named(current), temperature: 0 } }).live(script);
    expect([report.code, reasons(report)]).toEqual([0, [undefined]]);
    expect(JSON.stringify(report.requests[1].body)).toContain(SIGNATURE);
  });

  test("a tool's schema reaches the model whole, and its optional arguments stay optional", async () => {
    const listed = tool("count", { properties: { limit: { type: "integer", minimum: 1, default: 5 } } });
    const tests = [{ name: "a", ask: "Go", expect: { calls: [{ arguments: { $equals: {} } }] } }];
    const folder = agentProject({ agent, env: ownTools, tests }, { "tools.json": [listed] });
    const { code, requests } = await folder.live(calling([["count", {}]]));
    expect([code, requests[0].tools[0].schema]).toEqual([0, listed.inputSchema]);
  });

  test("a blank result reaches the model in words, and the test as it was", async () => {
    const blank = [{ type: "text", text: " \n" }];
    const results = [{ content: [], isError: true }, { content: blank, isError: true }, { content: [] }];
    const tests = [{ name: "a", ask: "Go", expect: { calls: [{ text: "" }, { text: " \n" }, { text: "" }] } }];
    const folder = agentProject({ agent, env: ownTools, tests }, { "tools.json": [tool("reply")] });
    const { code, requests } = await folder.live(calling(results.map((result) => ["reply", { result }])));
    expect([code, ...requests.at(-1).results.map(({ text }) => text)]).toEqual([
      0,
      "The tool failed, and gave no message.",
      "The tool failed, and gave no message.",
      "The tool gave no content.",
    ]);
  });

  test("`output` is asked for as structured output, with the tools where the API allows that", async () => {
    const optional = { ...SUM, properties: { ...SUM.properties, note: { type: ["string", "null"] } } };
    const tests = [{ name: "a", steps: [SUM, optional].map((output) => ({ ask: sumTest.ask, output })) }];
    const folder = agentProject({ agent, tests });
    const script = calling([["add", { a: 20, b: 22 }]], (_, { format }) => (format ? '{"sum":42}' : "It is 42."));
    const { code, requests } = await folder.live(script);
    const turns = ["responses", "anthropic"].includes(api)
      ? ["tools, format", "tools, format"]
      : ["tools", "tools", "format"];
    const partsOf = ({ tools, format }) => [tools.length > 0 && "tools", format && "format"].filter(Boolean).join(", ");
    expect([code, requests.map(partsOf)]).toEqual([0, [...turns, ...turns]]);
    expect((await folder.replay()).code).toBe(0);
  });

  test("the judge is asked for structured output, except where some endpoints refuse it", async () => {
    const folder = agentProject({ agent, tests: [{ ...sumTest, expect: { judge: "It states the sum." } }] });
    const verdict = { text: '{"reason":"Right.","pass":true}' };
    const { code, requests } = await folder.live((request) => (request.tools.length > 0 ? adds(request) : verdict));
    expect([code, requests[2].format?.required]).toEqual([0, api === "chat" ? undefined : ["reason", "pass"]]);
  });

  test("a model that is gone is named as the cause", async () => {
    expect((await agentProject({ agent }).live(() => ({ status: 404 }))).tests).toMatchObject([
      { reason: expect.stringContaining("is not found"), fix: expect.stringContaining("retired") },
    ]);
  });
});

test("an answer that fits `output` is not asked for again", async () => {
  const folder = agentProject({ tests: [{ ...sumTest, output: SUM }] });
  expect(await folder.live(calling([["add", { a: 20, b: 22 }]]))).toMatchObject({ code: 0, requests: { length: 2 } });
});

test("an endpoint that refuses structured output is told apart, and an entry can do without it", async () => {
  const refusal = { status: 400, body: { error: { message: "This response_format type is unavailable now" } } };
  const script = (request) => (request.format ? refusal : adds(request));
  const folder = agentProject({ tests: [{ ...sumTest, output: SUM }] });
  expect((await folder.live(script)).tests).toMatchObject([
    { status: "errored", fix: "Set `structuredOutput: false` in the model's entry." },
  ]);
  folder.change({ agent: { runs: 1, models: [{ model: "scripted", structuredOutput: false }] } });
  expect(reasons(await folder.live(script))).toEqual(["the answer is not JSON"]);
});

test("a current OpenAI model behind a proxy is told to use Responses, which stores nothing", async () => {
  const folder = agentProject({ agent: { runs: 1, models: ["gpt-5.6-terra"] } });
  expect((await folder.live(adds)).tests[0].fix).toBe("Set `api: responses` in the model's entry.");
  folder.change({ agent: { runs: 1, models: [{ model: "gpt-5.6-terra", api: "responses" }] } });
  expect(await folder.live(adds)).toMatchObject({ code: 0, requests: [{ body: { store: false } }, {}] });
});

test("an error inside a reply of Responses is shown in the provider's words", async () => {
  const error = { type: "invalid_prompt", code: "invalid_prompt", message: "The prompt was flagged." };
  const folder = agentProject({ agent: { runs: 1, models: [{ model: "a", api: "responses" }] } });
  expect((await folder.live(() => ({ status: 200, body: { error } }))).tests).toMatchObject([
    { status: "errored", evidence: expect.stringMatching(/responses: The prompt was flagged\.$/) },
  ]);
});

test("Google's pause is read from its reply, and a malformed call fails the run", async () => {
  const limit = { error: { code: 429, message: "", status: "RESOURCE_EXHAUSTED", details: [{ retryDelay: "1s" }] } };
  const replies = [
    { status: 429, body: limit },
    { status: 200, body: { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] } },
  ];
  const report = await agentProject({ agent: { runs: 1, models: ["google:a"] } }).live(() => replies.shift());
  expect(report.requests[1].at - report.requests[0].at).toBeGreaterThan(990);
  expect([report.code, reasons(report)]).toEqual([1, ["the model's turn ended with MALFORMED_FUNCTION_CALL"]]);
});
