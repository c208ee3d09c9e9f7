import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { reservePort } from "../../src/environment/ports.js";
import { agentProject, bare } from "../agent/harness.mjs";
import { project, repository, until } from "../harness.mjs";

// The model is real: ibm-granite/granite-4.0-350m on llama.cpp, at temperature 0.

/** Serves the model while `work` runs. It has ended when this returns, so a later replay cannot use it. */
async function withModel(work) {
  const port = await reservePort();
  const url = `http://127.0.0.1:${port}`;
  const server = spawn(join(import.meta.dirname, "serve.sh"), [port], { stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  const closed = once(server, "close");
  try {
    await until(async () => {
      if (server.exitCode !== null) throw new Error(`llama-server ended:\n${log}`);
      return (await fetch(`${url}/health`).catch(() => undefined))?.ok;
    }, "the model is loaded");
    return await work({ LLAMA_URL: url });
  } finally {
    server.kill();
    await closed;
  }
}

const PASSED = { code: 0, findings: [], tests: [{ agent: { runs: [{ status: "passed" }] } }] };

test("the model picks a clearly described tool and gives `output`, and the recording replays without it", async () => {
  const folder = agentProject({
    server: { command: ["node", join(import.meta.dirname, "pantry.mjs")], env: { PACKS: "${env.PACKS:-37}" } },
    agent: { models: [{ model: "granite-4.0-350m", baseUrl: "${env.LLAMA_URL}/v1" }], runs: 1, temperature: 0 },
    tests: [
      {
        name: "finds the stock",
        ask: "How many packs of tea are left?",
        output: { type: "object", required: ["packs"], properties: { packs: { type: "integer" } } },
        expect: { calls: [{ tool: "get_stock", arguments: { item: "tea" } }], data: { packs: 37 } },
      },
    ],
  });
  expect(await withModel((env) => folder.replay(["--live"], env))).toMatchObject(PASSED);
  expect(await folder.replay()).toMatchObject(PASSED);
  expect(await folder.replay([], { PACKS: 36 })).toMatchObject({
    code: 1,
    findings: [{ rule: "agent-result-changed" }],
  });
});

test("the demo's agent test can be recorded again", async () => {
  const suite = readFileSync(join(repository, "examples/reference/agent.mcp.yaml"), "utf8");
  const folder = project({ "agent.mcp.yaml": suite.replace("../..", repository) });
  expect(await withModel((env) => folder.report(["run", "--live"], { env: { ...bare, ...env } }))).toMatchObject(
    PASSED,
  );
  expect(await folder.report(["run"], { env: bare })).toMatchObject(PASSED);
});
