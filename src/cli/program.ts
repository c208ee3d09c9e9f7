import { Command } from "commander";
import { InvalidInput } from "../core/errors.js";
import { VERSION } from "../core/version.js";
import { FIRST_STEPS, furtherReading, HELP_STYLE } from "./help.js";
import type { Invocation } from "./invocation.js";
import { addReleaseCommands } from "./release-commands.js";
import { addResultCommands } from "./result-commands.js";
import { addServerCommands } from "./server-commands.js";
import { addSuiteCommands } from "./suite-commands.js";

const COMMAND_GROUPS = [
  ["Write and run tests:", addSuiteCommands],
  ["Test a server without writing tests:", addServerCommands],
  ["Prepare a release:", addReleaseCommands],
  ["Read results and get help:", addResultCommands],
] as const;

/** Each action imports its own code, so that a command loads only what it uses. */
export function createProgram(invocation: Invocation, setExitCode: (code: number) => void): Command {
  const program = new Command("wiretrial")
    .description(FIRST_STEPS)
    .usage("<command> [options]")
    .version(VERSION, "-V, --version", "Print the version.")
    .helpOption("-h, --help", "Show this help.")
    .exitOverride()
    .configureHelp(HELP_STYLE)
    .configureOutput({
      writeOut: (text) => invocation.stdout.write(text),
      writeErr: (text) => invocation.stderr.write(invocation.redactor.text(text)),
    })
    .showHelpAfterError("Add --help to see what is valid.")
    .addHelpText("after", furtherReading)
    .hook("preAction", (_, command) => refuseUnusedCommand(command, invocation));

  // Defining the flags takes time on every run, so stop as soon as the program knows the first word.
  const [first] = invocation.argv;
  for (const [heading, addCommands] of COMMAND_GROUPS) {
    if (first === "--version" || program.commands.some((command) => command.name() === first)) return program;
    addCommands(program.commandsGroup(heading), invocation, setExitCode);
  }
  return program.helpCommand("help [command]", "Show the help of a command.");
}

/** Commander does not see the words after `--`. */
function refuseUnusedCommand(command: Command, { command: serverCommand }: Invocation): void {
  if (serverCommand?.length && !command.options.some(({ long }) => long === "--url"))
    throw new InvalidInput({
      message: `\`${command.name()}\` starts no server, so it takes no command after --`,
      fix: "Remove the -- and the server's command.",
    });
}
