// The least that a proxy in a process of its own can do: `pipe.cjs SERVER` runs `node SERVER`, and only joins the streams.
const server = require("node:child_process").spawn(process.execPath, [process.argv[2]]);
process.stdin.pipe(server.stdin);
server.stdout.pipe(process.stdout);
