import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { bare } from "../agent/harness.mjs";
import { calling, scriptedModel } from "../fixtures/scripted-model.mjs";
import { cli, fixturePath, project } from "../harness.mjs";
import { shop } from "../record/host.mjs";
import { expectSameBytes, recordingsEnded, tapped } from "../record/taps.mjs";
import { cache } from "./parts.mjs";

// The clients are real. The model is a script on loopback.

/** The conversation has no finding, and its suite passes on a fresh server and fails on one with a wrong field. */
async function expectRecorded(folder) {
  expect(await folder.report(["report"])).toMatchObject({ code: 0, findings: [] });
  expect(parse(folder.read("a.mcp.yaml")).tests).toMatchObject([
    { steps: [{ tool: "create", capture: { id: "$.id" } }, { arguments: { id: "${id}" } }, { tool: "remove" }] },
  ]);
  const replay = async (...args) => (await folder.run(["run", "--", ...shop("data", ...args)])).code;
  expect([await replay(), await replay("name")]).toEqual([0, 1]);
}

test.for(["legacy", "auto"])("the official Python client works through record in its mode %s", async (mode) => {
  const folder = project();
  const { command, args } = tapped(folder, shop());
  const program = [join(cache, "fastmcp/bin/python"), fixturePath("shop-client.py")];
  expect(await folder.run([mode, command, ...args], { program })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("théière"),
  });
  await expectSameBytes(folder, expect);
  await expectRecorded(folder);
});

const bareCommand = (_, server) => ({
  command: process.execPath,
  args: [cli, "record", "--save", "a.mcp.yaml", "--", ...server],
});

// Without the shell of the taps between them, the host's own way of ending a server reaches `record`.
test.for([
  ["with taps", tapped],
  ["as its own child", bareCommand],
])("the Claude Agent SDK works through record %s", async ([, entryOf]) => {
  const sdk = pathToFileURL(join(cache, "claude-agent-sdk/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs"));
  const folder = project({
    "host.mjs": `import { query } from "${sdk}";
      for await (const { type, result } of query(JSON.parse(process.argv[2]))) if (type === "result") console.log(result);`,
  });
  const idIn = ([created]) => ({ id: /[\da-f-]{36}/.exec(created)[0] });
  const model = await scriptedModel(
    calling(
      [
        ["mcp__shop__create", { name: "kettle", size: 3, price: 9.5 }],
        (results) => ["mcp__shop__get", idIn(results)],
        (results) => ["mcp__shop__remove", idIn(results)],
      ],
      ([, read]) => read,
    ),
  );
  const options = {
    model: "scripted",
    mcpServers: { shop: { ...entryOf(folder, shop()), alwaysLoad: true } },
    tools: [],
    allowedTools: ["mcp__shop__*"],
    settingSources: [],
    strictMcpConfig: true,
    persistSession: false,
  };
  const env = {
    ...bare,
    ...model.env,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CONFIG_DIR: folder.path("claude"),
  };
  const ran = await folder
    .run([JSON.stringify({ prompt: "Go", options })], { program: ["node", "host.mjs"], env })
    .finally(model.close);
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining("kettle") });
  await (entryOf === tapped ? expectSameBytes(folder, expect) : recordingsEnded(folder, 1));
  await expectRecorded(folder);
});
