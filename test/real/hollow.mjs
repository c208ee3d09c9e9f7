// `node hollow.mjs error|empty COMMAND…` is a real stdio server in all but its tool calls, which never reach it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [mode, program, ...args] = process.argv.slice(2);
const result = { error: { content: [{ type: "text", text: "out of order" }], isError: true }, empty: { content: [] } };
const server = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
server.on("close", (code) => process.exit(code ?? 1));

createInterface(server.stdout).on("line", (line) => console.log(line));
createInterface(process.stdin)
  .on("line", (line) => {
    const { id, method } = JSON.parse(line);
    if (method === "tools/call") console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result[mode] }));
    else server.stdin.write(`${line}\n`);
  })
  .on("close", () => server.stdin.end());
