import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { guideBlocks, servers } from "../code/in-code.mjs";
import { calling, scriptedModel } from "../fixtures/scripted-model.mjs";
import { fixture, fixturePath, project } from "../harness.mjs";
import { adds, agentProject, bare, once, RECORDING, sumTest } from "./harness.mjs";

async function recorded(suite, script = adds, files = {}, env = {}) {
  const folder = agentProject(suite, files);
  expect(await folder.live(script, [], env)).toMatchObject({ code: 0, findings: [] });
  return folder;
}

const addTool = { name: "add", description: "Adds.", inputSchema: { type: "object" } };

describe("a replay", () => {
  test("calls no model, even where it has a key", async () => {
    const [folder, model] = [agentProject({}), await scriptedModel(adds)];
    const report = await folder.replay([], model.env).finally(model.close);
    expect(report).toMatchObject({ code: 3, tests: [{ status: "errored", reason: "it has no recording" }] });
    expect(report.tests[0].fix).toMatch(/^Record it: wiretrial run --live a.mcp.json:\d+$/);
    expect(model.requests).toEqual([]);
  });

  test("fails with the difference where a result changed, and on a broken schema, whatever the threshold", async () => {
    const folder = await recorded({ agent: { ...once, threshold: 0 } });
    const changed = await folder.replay(["--", ...fixture("wrong-sum")]);
    expect(changed).toMatchObject({
      code: 1,
      findings: [
        {
          rule: "agent-result-changed",
          message: "add no longer gives what the model saw: expected 42, got 43 (at $.sum)",
        },
      ],
    });
    const broken = await folder.replay(["--", ...fixture("output-schema")]);
    expect([broken.code, broken.findings[0].rule]).toEqual([1, "output-schema"]);
  });

  test("gives no verdict where what the model was given has changed, and says what", async () => {
    const folder = await recorded({ env: { FIXTURE_TOOLS: "${root}/tools.json" } }, adds, {
      "tools.json": [addTool, { ...addTool, name: "echo" }],
    });
    const reasonAfter = async (change, tools) => {
      folder.change(change);
      if (tools) folder.write("tools.json", tools);
      const { tests, findings } = await folder.replay();
      expect(findings).toEqual([]);
      return tests[0].status === "errored" ? tests[0].reason : tests[0].status;
    };
    expect(await reasonAfter({ tests: [{ ...sumTest, ask: "20 + 22?" }] })).toBe(
      "the prompt has changed since it was recorded",
    );
    expect(await reasonAfter({ agent: { ...once, system: "Be brief." } })).toBe(
      "agent.system has changed since it was recorded",
    );
    expect(await reasonAfter({ agent: { ...once, models: ["other"] } })).toBe(
      "the model has changed: it was recorded with scripted, and not other",
    );
    expect(await reasonAfter({ agent: { ...once, runs: 2 } })).toBe(
      "it was recorded with 1 run of scripted, and now has 2",
    );
    expect(await reasonAfter({}, [{ ...addTool, name: "echo" }, addTool])).toBe("passed");
    expect(
      await reasonAfter({}, [
        { ...addTool, description: "Sums." },
        { ...addTool, name: "count" },
      ]),
    ).toBe("since it was recorded, the description of add has changed, the tool echo is gone, the tool count is new");
  });

  test("of the guide's suite passes", async () => {
    const files = {
      "b.mcp.yaml": guideBlocks("ask", "docs/reference/agents.md")[0],
      "server.js": servers["stdio.js"],
      "package.json": { type: "module" },
    };
    const folder = await recorded({ tests: [] }, adds, files);
    expect(await folder.replay(["--strict"])).toMatchObject({ code: 0, counts: { passed: 1 } });
  });

  test("judges the old answer by the new expectation", async () => {
    const folder = await recorded({});
    folder.change({ tests: [{ ...sumTest, expect: { calls: [{ tool: "count" }] } }] });
    expect(await folder.replay()).toMatchObject({ code: 1, findings: [{ rule: "agent-threshold" }] });
  });

  test("passes over what `ignore` names, and hands this run's ids on", async () => {
    const script = calling(
      [["sleep", { ms: 0 }], ([first]) => ["echo", { text: `job ${JSON.parse(first).startedAt}` }], ["clock", {}]],
      (results) => results[1],
    );
    const folder = await recorded({ tests: [{ name: "a", ask: "Go" }] }, script);
    const messageWith = async (ignore) => {
      folder.change({ agent: { ...once, ignore } });
      return (await folder.replay()).findings.map(({ message }) => message);
    };
    expect(await messageWith([])).toEqual([expect.stringMatching(/^sleep .* \(at \$\.startedAt\)$/)]);
    expect(await messageWith(["$.startedAt"])).toEqual([expect.stringMatching(/^clock .* \(at content\[0\]\.text\)$/)]);
    expect(await messageWith(["$..startedAt", "\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z"])).toEqual([]);
    const turns = folder.events().filter(({ type }) => type === "turn");
    const { startedAt } = JSON.parse(turns.find(({ role }) => role === "result").value);
    expect(turns.at(-1)).toMatchObject({ role: "reply", value: `job ${startedAt}` });
  });

  test("sees a long id change, and an ignored part go or change its type", async () => {
    const shows = calling([["show", {}]], () => "done");
    const folder = await recorded(
      { agent: { ...once, ignore: ["$.at"] }, tests: [{ name: "a", ask: "Go" }] },
      shows,
      {},
      { FIXTURE_SHOWN: '{"id":1234567890123456789,"at":1}' },
    );
    const texts = [
      '{"id":1234567890123456789,"at":2}',
      '{"id":1234567890123456788,"at":1}',
      '{"id":1234567890123456789}',
      '{"id":1234567890123456789,"at":null}',
    ];
    const codes = [];
    for (const FIXTURE_SHOWN of texts) codes.push((await folder.replay([], { FIXTURE_SHOWN })).code);
    expect(codes).toEqual([0, 1, 1, 1]);
  });

  test("holds with text that looks like a variable, the test's own folder, and a secret, if that is set", async () => {
    const script = calling([
      ["echo", { text: "cd ${root} ${$}" }],
      (_, { prompt }) => ["echo", { text: dirname(prompt.split(" ")[0]) }],
      ["show", {}],
    ]);
    const tests = [
      { name: "a", ask: "${workspace} anything", expect: { calls: { $includes: { text: "cd $${root} $${$}" } } } },
    ];
    const env = { FIXTURE_SHOWN: "anything at postgres://app:hunter2@db" };
    const folder = await recorded(
      { rules: { "secret-leak": "off" }, tests },
      script,
      {},
      { ...env, SOME_KEY: "anything" },
    );
    expect(folder.read(RECORDING)).not.toMatch(/anything|hunter2/);
    expect(await folder.replay([], { ...env, SOME_KEY: "anything" })).toMatchObject({ code: 0, findings: [] });
    expect(await folder.replay([], env)).toMatchObject({ code: 3, findings: [] });
  });

  test("holds no token that a tool returned, notices a change of it, and passes on this run's if it is ignored", async () => {
    const issuing = (token) => JSON.stringify({ content: [], structuredContent: { access_token: token } });
    const script = calling([
      ["raw", {}],
      ["raw", { result: issuing("issued-12345") }],
    ]);
    const suite = { server: { command: ["node", fixturePath("edges.mjs")] }, tests: [{ name: "a", ask: "Sign in." }] };
    const folder = await recorded(suite, script, { "result.json": issuing("issued-12345") });
    expect(folder.read(RECORDING)).not.toContain("issued-12345");
    expect(await folder.replay()).toMatchObject({ code: 0, findings: [] });
    folder.write("result.json", issuing("issued-67890"));
    expect(await folder.replay()).toMatchObject({ code: 1, findings: [{ rule: "agent-result-changed" }] });
    folder.change({ agent: { ...once, ignore: ["$.access_token"] } });
    expect(await folder.replay()).toMatchObject({ code: 0, findings: [] });
  });

  test("holds in another folder, with other captures and secrets, and from a file with CRLF and a byte-order mark", async () => {
    const told = "${workspace}/a ${unique} ${stamp} ${env.DB_PASSWORD}";
    const steps = [
      { tool: "sleep", arguments: { ms: 0 }, capture: { stamp: "$.startedAt" } },
      { ask: told, expect: { calls: [{ arguments: { text: told } }], text: { $length: { $gt: 20 } } } },
    ];
    const script = calling([(_, { prompt }) => ["echo", { text: prompt }]]);
    const folder = await recorded({ tests: [{ name: "a", steps }] }, script, {}, { DB_PASSWORD: "first-password" });
    expect(JSON.parse(folder.read(RECORDING)).tests[0].runs[0][0].turns).toEqual([
      { call: "echo", arguments: { text: told }, result: { content: [{ text: told }] } },
      { reply: told },
    ]);
    const moved = project({
      "café x/a.mcp.json": folder.read("a.mcp.json"),
      [`café x/${RECORDING}`]: `\ufeff${folder.read(RECORDING).replaceAll("\n", "\r\n")}`,
    });
    expect(
      await moved.report(["run"], { cwd: "café x", env: { ...bare, DB_PASSWORD: "other-password" } }),
    ).toMatchObject({ code: 0, findings: [] });
  });
});

describe("a recording", () => {
  test("is not overwritten by an outage, even one that leaves the verdict standing", async () => {
    const folder = await recorded({ agent: { ...once, runs: 2, threshold: 0.5 } });
    const before = folder.read(RECORDING);
    const report = await folder.live((request) => (request.number === 2 ? { status: 400 } : adds(request)));
    expect(report).toMatchObject({ code: 0, tests: [{ agent: { models: [{ passed: 1, errored: 1 }] } }] });
    expect([report.tests[0].agent.recording, folder.read(RECORDING)]).toEqual([undefined, before]);
  });

  test("loses nothing to a run of some tests or other models, and drops what a whole suite no longer has", async () => {
    const named = (...names) => ({ tests: names.map((name) => ({ ...sumTest, name })) });
    const folder = await recorded(named("a", "b", "c"));
    const takes = () => JSON.parse(folder.read(RECORDING)).tests.map(({ test, model }) => `${test} ${model}`);
    folder.change(named("a", "b"));
    await folder.live(adds, ["--grep", "^a$"], { MODELS_TO_TEST: "trial" });
    expect(takes()).toEqual(["a scripted", "a trial", "b scripted", "c scripted"]);
    await folder.live(adds);
    expect([takes(), Object.keys(JSON.parse(folder.read(RECORDING)).tools).length]).toEqual([
      ["a scripted", "b scripted"],
      1,
    ]);
    expect(await folder.replay(["--strict"])).toMatchObject({ code: 0, counts: { passed: 2 } });
    folder.write(RECORDING, "<<<<<<< HEAD");
    expect(await folder.live(adds, ["--grep", "^a$"], {}, "run")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("merge conflict"),
    });
  });

  test("that is broken is named and left alone, until --live", async () => {
    const folder = await recorded({});
    const whole = folder.read(RECORDING);
    for (const broken of [
      `<<<<<<< HEAD\n${whole}`,
      whole.replace('"reply"', '"answer"'),
      whole.replace(/"tools": "\w+"/, '"tools": "x"'),
    ]) {
      folder.write(RECORDING, broken);
      expect(await folder.replay([], {}, "run")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`${RECORDING} is broken: `),
      });
      expect(folder.read(RECORDING)).toBe(broken);
    }
    expect([(await folder.live(adds)).code, (await folder.replay()).code]).toEqual([0, 0]);
    folder.write(RECORDING, { formatVersion: 2 });
    expect(await folder.live(adds, [], {}, "run")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("newer format 2"),
    });
  });
});
