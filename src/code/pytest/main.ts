// The process behind the pytest plugin. It takes requests on stdin and answers on stdout, as one JSON object a line.

import { createInterface } from "node:readline";
import { identityOf } from "../../environment/process-identity.js";
import { PluginServer, type Request } from "./plugin-server.js";

const { stdin, stdout, stderr } = process;
const write = stdout.write.bind(stdout);
// A suite in code runs in this process, and what it prints is no answer.
stdout.write = stderr.write.bind(stderr);
// If pytest is killed, nobody reads these, and the clean-up must still run to its end.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

// Under xdist, the argument is the pid of the process that controls the workers.
const sharedKey = identityOf(Number(process.argv[2] ?? process.pid));
const server = new PluginServer(sharedKey, (message) => write(`${JSON.stringify(message)}\n`));
const lines = createInterface({ input: stdin });
lines.on("line", (line) => server.receive(JSON.parse(line) as Request));
// stdin closes however pytest ends.
lines.on("close", () => void server.close().finally(() => process.exit()));

// Ctrl-C reaches pytest too, which decides what it means: in its debugger, it does not end the run.
process.on("SIGINT", () => {});
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => lines.close());
