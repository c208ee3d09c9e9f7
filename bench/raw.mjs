// The floor: starts a server, opens a connection, makes CALLS calls with no checks, and waits for its exit.
// `raw.mjs SERVER CALLS [ARG...]` runs `node SERVER ARG...`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const [program, calls, ...args] = process.argv.slice(2);
const server = spawn(process.execPath, [program, ...args], { stdio: ["pipe", "pipe", "ignore"] });
const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
let answer;
let id = 0;
createInterface({ input: server.stdout }).on("line", (line) => JSON.parse(line).id === id && answer());
const request = (method, params) =>
  new Promise((resolve) => {
    answer = resolve;
    send({ id: ++id, method, params });
  });

await request("initialize", {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "raw", version: "1" },
});
send({ method: "notifications/initialized" });
for (let call = 0; call < Number(calls); call++)
  await request("tools/call", { name: "echo", arguments: { message: `m${call}` } });
server.stdin.end();
await once(server, "exit");
