import { CommanderError } from "commander";
import { InvalidInput } from "../core/errors.js";
import { Redactor } from "../core/redactor.js";
import { EXIT_CODES } from "../core/summary.js";
import { describeSystemError, isSystemError } from "../environment/file-error.js";
import { printProblems } from "./console.js";
import type { SharedFlags } from "./invocation.js";
import { createProgram } from "./program.js";

/** Does what a command line says, and sets the exit code. */
export async function invoke(argv: string[]): Promise<void> {
  const split = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const redactor = new Redactor();
  redactor.addFromWords(argv);
  let flags: SharedFlags = {};
  try {
    const command = split < argv.length ? argv.slice(split + 1) : undefined;
    await createProgram({ argv, command, cwd: process.cwd(), redactor })
      .hook("preAction", (_, action) => {
        flags = action.opts();
      })
      .parseAsync(argv.slice(0, split), { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.invalid;
    else if (error instanceof InvalidInput) {
      printProblems(error.problems, redactor);
      process.exitCode = EXIT_CODES.invalid;
      const problems = error.problems.map(({ message, fix, location }) => ({
        message: redactor.text(message),
        fix: fix && redactor.text(fix),
        location,
      }));
      // If it is the reporters that are wrong, that has just been said.
      if (flags.reporter)
        await import("./reporters.js")
          .then((each) => each.reportProblems(problems, flags, process.cwd()))
          .catch(() => {});
    } else {
      const cause = isSystemError(error) ? describeSystemError(error) : `${(error as Error).stack}`;
      process.stderr.write(`wiretrial: ${redactor.text(cause)}\n`);
      process.exitCode = EXIT_CODES.errored;
    }
  }
}
