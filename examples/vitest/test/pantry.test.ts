import { createTest, expect } from "wiretrial/vitest";
import { createServer } from "../src/server.js";

// Each test gets a fresh server, and runs once in each era.
const test = createTest({
  server: { create: createServer },
  protocol: ["2025-11-25", "2026-07-28"],
  client: { elicitation: { action: "decline" } },
});

test("counts what is added", async ({ mcp }) => {
  await mcp.callTool("change", { item: "rice", count: 2 });
  const rice = await mcp.callTool("change", { item: "rice", count: 3 });
  expect(rice.data).toEqual({ item: "rice", count: 5 });
  expect(rice).toMatchReply({ structuredTextParity: true });
});

test("refuses to take what is not there", async ({ mcp }) => {
  await mcp.callTool("change", { item: "rice", count: -1 }, { expect: { error: "not enough rice" } });
});

test("empties only when the user agrees", async ({ mcp }) => {
  await mcp.callTool("change", { item: "rice", count: 2 });
  await mcp.callTool("empty");
  expect((await mcp.readResource("pantry://stock")).data).toEqual({ rice: 2 });

  await mcp.callTool("empty", {}, { answer: [{ elicitation: { action: "accept", content: { confirm: true } } }] });
  expect((await mcp.readResource("pantry://stock")).data).toEqual({});
});
