#!/usr/bin/env node
import { Console } from "node:console";
import { setMaxListeners } from "node:events";
import { isatty } from "node:tty";
import type { EnvVars } from "../config/variables.js";
import { EXIT_CODES, TestSkipped } from "../core/errors.js";
import { DEFAULT_LIMITS } from "../core/limits.js";
import { describeFileError } from "../environment/file-error.js";
import { invoke } from "./invoke.js";

// EPIPE, as when `head` has read enough, must not stop the clean-up. Any other error means that a report was lost.
let stdoutError: Error | undefined;
process.stderr.on("error", () => {});
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") stdoutError ??= error;
});

// A suite in code runs in this process. Its output must not end up in a report, nor its `process.exit` pass for a verdict.
globalThis.console = new Console(process.stderr);
let finished = false;
process.on("exit", (code) => {
  if (finished || code === EXIT_CODES.interrupted) return;
  process.stderr.write(
    "wiretrial: the run ended early. A suite in code may have exited the process, thrown asynchronously, or awaited a promise that never settles.\n",
  );
  process.exitCode = EXIT_CODES.errored;
});

const { env, stdout, stderr } = process;
const exportEnv = (more: EnvVars) => Object.assign(env, more);
void invoke(process.argv.slice(2), {
  cwd: process.cwd(),
  env,
  stdout,
  stderr,
  streams: () => ({ input: process.stdin, output: stdout }),
  limits: DEFAULT_LIMITS,
  interruption,
  exportEnv,
}).then((code) => {
  process.exitCode = code;
  finished = true;
  process.stdout.write("", () => setImmediate(exit));
});

/** A suite in code may have left a timer or a socket open. */
function exit(): void {
  if (stdoutError) process.exitCode ||= EXIT_CODES.errored;
  process.stderr.write(
    stdoutError ? `wiretrial: cannot write to stdout: ${describeFileError(stdoutError)}\n` : "",
    () => process.exit(),
  );
}

/** The first Ctrl-C stops the tests and cleans up. The second exits at once, and leaves the rest to the watchdogs. */
function interruption(byHost = false): AbortSignal {
  const controller = new AbortController();
  // One Ctrl-C arrives twice under npm: from the terminal, and again from npm.
  const echoMs = isatty(0) ? 300 : 20;
  let firstAt = 0;
  setMaxListeners(0, controller.signal);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      if (controller.signal.aborted)
        return !byHost && performance.now() - firstAt > echoMs && process.exit(EXIT_CODES.interrupted);
      firstAt = performance.now();
      if (process.stderr.isTTY) process.stderr.write("\r\x1b[2KCleaning up. Press Ctrl-C again to stop at once.\n");
      return controller.abort(new TestSkipped("the run was interrupted"));
    });
  }
  return controller.signal;
}
