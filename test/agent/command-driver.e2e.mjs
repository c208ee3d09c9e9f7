import { describe, expect, test } from "vitest";
import { fixture, fixturePath } from "../harness.mjs";
import { agentProject, reasons, sumTest } from "./harness.mjs";

const rules = (report) => report.findings.map(({ rule }) => rule);

describe("a command as the driver", () => {
  const command = ["node", fixturePath("outside-agent.mjs")];
  const steps = [
    { tool: "count" },
    {
      ask: "Add 20 and 22; $${HOME} $(x)",
      expect: {
        data: { sum: 42, count: 2, cwd: "${workspace}", prompt: { $contains: "$${HOME} $(x)" } },
        calls: [{ tool: "add" }, { tool: "count" }],
      },
    },
  ];
  const suite = (more, agent) => ({
    agent: { runs: 1, driver: { command }, ...agent },
    tests: [{ name: "a", steps }],
    ...more,
  });

  test.for([
    ["", "2026-07-28"],
    ["2026-07-28", "2025-06-18"],
  ])(
    "in the revision '%s' meets the test's own server in %s, and is replayed without it",
    async ([revision, protocol]) => {
      const folder = agentProject(suite({ protocol }));
      const live = await folder.replay(["--live"], { AGENT_REVISION: revision });
      expect(live).toMatchObject({ code: 0, tests: [{ agent: { models: [{ model: "command node", passed: 1 }] } }] });
      expect((await folder.replay([], { AGENT_EXIT: "1" })).code).toBe(0);
    },
  );

  test("is told the model where it names it", async () => {
    const driver = { command: [...command, "${prompt}", "${mcpConfig}", "${model}"] };
    const tests = [{ name: "a", ask: "1 and 2", expect: { data: { model: "b" } } }];
    const report = await agentProject(suite({ tests }, { driver, models: ["a", "b"] })).replay(["--live"]);
    expect(report.tests[0].agent.runs.map(({ status }) => status)).toEqual(["failed", "passed"]);
  });

  test("gives no verdict if it breaks, fails at maxSteps, and cannot hide a crash", async () => {
    const broken = await agentProject(suite()).replay(["--live"], { AGENT_EXIT: "4" });
    expect(broken).toMatchObject({
      code: 3,
      tests: [{ reason: expect.stringContaining("exited with code 4"), evidence: "the agent is done" }],
    });
    const endless = await agentProject(suite({}, { maxSteps: 3 })).replay(["--live"], { AGENT_CALLS: "Infinity" });
    expect(reasons(endless)).toEqual(["the agent had not answered after 3 calls (agent.maxSteps)"]);
    const crashed = await agentProject(suite({ server: { command: fixture("crash") }, tests: [sumTest] })).replay([
      "--live",
    ]);
    expect([crashed.code, rules(crashed)]).toEqual([1, ["process-crash"]]);
  });
});
