// The floor of a load: `node raw-load.mjs URL CLIENTS WARM_UP_MS DURATION_MS`. Checks nothing, and prints the calls a second.
import { Agent, request } from "node:http";

const [url, clients, warmUpMs, durationMs] = process.argv
  .slice(2)
  .map((word, index) => (index > 0 ? Number(word) : word));
const agent = new Agent({ keepAlive: true });
const from = performance.now() + warmUpMs;
let calls = 0;

const post = (message, session) =>
  new Promise((resolve, reject) => {
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream", ...session };
    request(url, { method: "POST", agent, headers }, (response) => response.resume().on("end", () => resolve(response)))
      .on("error", reject)
      .end(JSON.stringify({ jsonrpc: "2.0", ...message }));
  });

async function client() {
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "raw", version: "1" } };
  const { headers } = await post({ id: 0, method: "initialize", params });
  const session = { "mcp-session-id": headers["mcp-session-id"], "mcp-protocol-version": "2025-11-25" };
  await post({ method: "notifications/initialized" }, session);
  for (let id = 1; performance.now() < from + durationMs; id++) {
    await post({ id, method: "tools/call", params: { name: "echo", arguments: { message: "m" } } }, session);
    if (performance.now() >= from) calls++;
  }
}

await Promise.all(Array.from({ length: clients }, client));
console.log((1000 * calls) / durationMs);
agent.destroy();
