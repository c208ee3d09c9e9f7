import { CommanderError } from "commander";
import { EXIT_CODES, InvalidInput } from "../core/errors.js";
import { Redactor } from "../core/redactor.js";
import { describeSystemError, isSystemError } from "../environment/file-error.js";
import type { Invocation, ProcessContext, SharedFlags } from "./invocation.js";
import { createProgram } from "./program.js";

/** Runs a command line, and returns the exit code. */
export async function invoke(argv: string[], context: ProcessContext): Promise<number> {
  const split = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const redactor = new Redactor();
  // To a tool, `key=colour` is data. In `--env` the same word may hold a secret.
  const isToolArgument = (word: string, index: number) =>
    argv[0] === "call" &&
    index < split &&
    /^[^-][^=]*=/.test(word) &&
    !/^--(env|header|url|user-config)$/.test(argv[index - 1] ?? "");
  redactor.addFromWords(argv.filter((word, index) => !isToolArgument(word, index)));
  redactor.addFromWords(argv.filter(isToolArgument), "data");
  const invocation = { ...context, argv, command: split < argv.length ? argv.slice(split + 1) : undefined, redactor };
  let flags: SharedFlags = {};
  let code: number = EXIT_CODES.passed;
  try {
    await createProgram(invocation, (given) => {
      code = given;
    })
      .hook("preAction", (_, action) => {
        flags = action.opts();
      })
      .parseAsync(argv.slice(0, split), { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT_CODES.passed : EXIT_CODES.invalid;
    if (error instanceof InvalidInput) return refuse(error, flags, invocation);
    const cause = isSystemError(error) ? describeSystemError(error) : `${(error as Error).stack}`;
    context.stderr.write(`wiretrial: ${redactor.text(cause)}\n`);
    return EXIT_CODES.errored;
  }
}

async function refuse({ problems }: InvalidInput, flags: SharedFlags, invocation: Invocation): Promise<number> {
  const { redactor } = invocation;
  (await import("./console.js")).printProblems(problems, invocation);
  const redacted = problems.map(({ message, fix, location }) => ({
    message: redactor.text(message),
    fix: fix && redactor.text(fix),
    location,
  }));
  // An error here means that the reporter flags are invalid, which has just been printed.
  if (flags.reporter)
    await import("./reporters.js").then((each) => each.reportProblems(redacted, flags, invocation)).catch(() => {});
  return EXIT_CODES.invalid;
}
