import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { test } from "vitest";
import { parse } from "yaml";
import { fixturePath, project } from "../harness.mjs";
import { converse } from "./host.mjs";
import { expectSameBytes, tapped } from "./taps.mjs";

const server = ["node", fixturePath("sdk-v2.mjs")];

test.concurrent.for([
  ["2025-11-25", "legacy"],
  ["2026-07-28", "auto"],
])("the official client works through record in %s, and its answers replay", async ([revision, mode], { expect }) => {
  const folder = project();
  const capabilities = { elicitation: {}, sampling: {}, roots: {} };
  const client = new Client({ name: "official", version: "1" }, { capabilities, versionNegotiation: { mode } });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "Tester" } }));
  client.setRequestHandler("sampling/createMessage", () => ({
    role: "assistant",
    model: "m",
    content: { type: "text", text: "Lyon" },
  }));
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///shop" }] }));
  await client.connect(new StdioClientTransport({ ...tapped(folder, server), stderr: "ignore" }));
  await client.listTools();
  expect(await client.callTool({ name: "greet", arguments: {} })).toMatchObject({
    content: [{ text: "hello, Tester" }],
  });
  await client.callTool({ name: "consult", arguments: {} });
  await client.getPrompt({ name: "visit", arguments: { city: "Nice" } });
  await client.readResource({ uri: "note://one" });
  await client.close();

  await expectSameBytes(folder, expect);
  expect(await folder.report(["report"])).toMatchObject({ code: 0, findings: [] });
  expect(parse(folder.read("a.mcp.yaml")).tests).toMatchObject([
    {
      client: { roots: [{ uri: "file:///shop" }] },
      steps: [
        { tool: "greet", answer: [{ elicitation: { action: "accept", content: { name: "Tester" } } }] },
        {
          tool: "consult",
          answer: [{ sampling: "Lyon" }],
          expect: { text: { $matches: expect.stringContaining("Lyon in") } },
        },
        { prompt: "visit", expect: { text: "Visit Nice" } },
        { resource: "note://one", expect: { text: "first" } },
      ],
    },
  ]);
  expect(await folder.report(["run", "--", ...server])).toMatchObject({ code: 0 });
  expect(folder.events().find(({ type }) => type === "open")).toMatchObject({ revision });
});

test.concurrent("a task, with the question that it asks, is one step", async ({ expect }) => {
  const folder = project();
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {
      elicitation: { form: {} },
      extensions: { "io.modelcontextprotocol/tasks": {} },
    },
  };
  const recorded = await converse(
    folder,
    ["--strict", "--save", "a.mcp.yaml", "--", ...server],
    async ({ request }) => {
      const send = async (method, params) => (await request({ method, params: { ...params, _meta } })).result;
      const { taskId } = await send("tools/call", { name: "research", arguments: {} });
      while ((await send("tasks/get", { taskId })).status !== "input_required");
      await send("tasks/update", {
        taskId,
        inputResponses: { who: { action: "accept", content: { name: "Tester" } } },
      });
      while ((await send("tasks/get", { taskId })).status !== "completed");
    },
  );
  expect(recorded.code, recorded.stderr).toBe(0);
  expect(parse(folder.read("a.mcp.yaml")).tests[0].steps).toMatchObject([
    { task: true, expect: { text: "a report for Tester" } },
  ]);
  expect(await folder.run(["run"])).toMatchObject({ code: 0 });
});
