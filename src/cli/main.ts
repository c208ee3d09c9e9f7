#!/usr/bin/env node
import { Console } from "node:console";
import { EXIT_CODES } from "../core/summary.js";
import { invoke } from "./invoke.js";

// A reader that has seen enough, such as `head`, must not keep us from cleaning up.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

// A suite in code runs in this process. What it prints must not end up in a report, and its exit is no verdict.
globalThis.console = new Console(process.stderr);
let finished = false;
process.on("exit", (code) => {
  if (finished || code === EXIT_CODES.interrupted) return;
  process.stderr.write(
    "wiretrial: the run ended early. A suite in code may have exited, thrown later, or awaited for ever.\n",
  );
  process.exitCode = EXIT_CODES.errored;
});

void invoke(process.argv.slice(2)).then(() => {
  finished = true;
  // A suite in code may have left a timer or a socket open.
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
});
