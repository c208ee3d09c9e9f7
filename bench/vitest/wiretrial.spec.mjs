import { createTest, expect } from "wiretrial/vitest";
import { createServer, NUMBERS } from "./server.mjs";

const test = createTest({ server: { create: createServer } });

for (const a of NUMBERS) {
  test(`adds ${a}`, async ({ mcp }) => {
    expect((await mcp.callTool("add", { a, b: 1 })).data).toEqual({ sum: a + 1 });
  });
}
