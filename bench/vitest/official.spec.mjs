import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { createServer, NUMBERS } from "./server.mjs";

for (const a of NUMBERS) {
  test(`adds ${a}`, async () => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const [client, server] = [new Client({ name: "floor", version: "1.0.0" }), createServer()];
    await server.connect(far);
    await client.connect(near);
    await client.listTools();
    expect((await client.callTool({ name: "add", arguments: { a, b: 1 } })).structuredContent).toEqual({ sum: a + 1 });
    await client.close();
    await server.close();
  });
}
