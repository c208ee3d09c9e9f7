#!/usr/bin/env node
import { Console } from "node:console";
import { CommanderError } from "commander";
import { InvalidInput } from "../core/errors.js";
import { Redactor } from "../core/redactor.js";
import { EXIT_CODES } from "../core/summary.js";
import { describeSystemError, isSystemError } from "../environment/file-error.js";
import { printProblems } from "./console.js";
import { createProgram } from "./program.js";

const argv = process.argv.slice(2);
const split = argv.includes("--") ? argv.indexOf("--") : argv.length;
const redactor = new Redactor();
redactor.addFromWords(argv);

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

async function main(): Promise<void> {
  try {
    const command = split < argv.length ? argv.slice(split + 1) : undefined;
    await createProgram({ argv, command, cwd: process.cwd(), redactor }).parseAsync(argv.slice(0, split), {
      from: "user",
    });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.invalid;
    else if (error instanceof InvalidInput) {
      printProblems(error.problems, redactor);
      process.exitCode = EXIT_CODES.invalid;
    } else {
      const cause = isSystemError(error) ? describeSystemError(error) : `${(error as Error).stack}`;
      process.stderr.write(`wiretrial: ${redactor.text(cause)}\n`);
      process.exitCode = EXIT_CODES.errored;
    }
  }
}

void main().then(() => {
  finished = true;
  // A suite in code may have left a timer or a socket open.
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
});
