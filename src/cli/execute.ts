import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { isatty } from "node:tty";
import { awake } from "../core/awake.js";
import { Skipped } from "../core/errors.js";
import type { Shard } from "../core/events.js";
import { EXIT_CODES } from "../core/summary.js";
import { prepareOutFolder } from "../environment/out-folder.js";
import { Run } from "../runner/run.js";
import { refreshSchemas } from "../suite/editor/schema-files.js";
import type { Surroundings } from "../suite/session.js";
import type { Invocation, SharedFlags } from "./invocation.js";
import { createReporter } from "./reporters.js";

/** A server spends much of its life waiting, so more of them run than there are cores. */
export const DEFAULT_WORKERS = Math.min(2 * availableParallelism(), 16);

export interface Work {
  command: string;
  /** How many tests there will be, as far as that is known. */
  planned: number;
  shard?: Shard;
  perform(run: Run): Promise<void>;
}

/** Does a command's work as one run, with its log and reporters, and gives the exit code. */
export async function execute(
  work: Work,
  { project, global }: Surroundings,
  flags: SharedFlags,
  { argv, cwd }: Invocation,
): Promise<number> {
  const out = prepareOutFolder(project.out);
  refreshSchemas(project);
  const reporter = await createReporter(flags, { cwd, out, command: work.command });
  const options = { command: work.command, argv, cwd, out, redactor: project.redactor, shard: work.shard };
  const run = new Run(
    { ...options, signal: interruption(), keep: flags.keep, batched: true, listen: reporter.event },
    work.planned,
  );
  await awake(() => work.perform(run).finally(() => global.close()));
  const report = run.finish();
  reporter.finish(report);
  if (!run.log.failure) return EXIT_CODES[report.status];
  process.stderr.write(`wiretrial: ${run.log.failure}\n`);
  return report.status === "passed" ? EXIT_CODES.errored : EXIT_CODES[report.status];
}

/** The first Ctrl-C stops the tests and cleans up. The second exits at once, and leaves the rest to the watchdogs. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  // One Ctrl-C arrives twice under npm: from the terminal, and again from npm.
  const echoMs = isatty(0) ? 300 : 20;
  let firstAt = 0;
  setMaxListeners(0, controller.signal);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      if (controller.signal.aborted)
        return performance.now() - firstAt > echoMs && process.exit(EXIT_CODES.interrupted);
      firstAt = performance.now();
      if (process.stderr.isTTY) process.stderr.write("\r\x1b[2KCleaning up. Press Ctrl-C again to stop at once.\n");
      return controller.abort(new Skipped("the run was interrupted"));
    });
  }
  return controller.signal;
}
