import { fileURLToPath } from "node:url";
import type { Command, Help } from "commander";

/** What `--help` and the manual's page of commands say about a command. */
interface CommandHelp {
  /** One line, for the list of commands. */
  summary: string;
  /** The sentences that follow the summary in the command's own help. */
  details: string;
  usage?: string;
  examples: [purpose: string, line: string][];
  /** The command's page in docs/reference/. */
  page: string;
}

/** Commander has no place for examples, and the generator of the manual needs them as data. */
export const helpOf = new WeakMap<Command, CommandHelp>();

/** The command is in dist/, and the package has the manual beside that folder. */
const manualPath = (page: string) => fileURLToPath(new URL(`../docs/${page}`, import.meta.url));

export function defineCommand(parent: Command, name: string, help: CommandHelp): Command {
  const command = parent.command(name).summary(help.summary).description(`${help.summary} ${help.details}`);
  if (help.usage) command.usage(help.usage);
  helpOf.set(command, help);
  return command.addHelpText("after", () => {
    const examples = help.examples.map(([purpose, line]) => `  # ${purpose}\n  ${line}`);
    return `\nExamples:\n${examples.join("\n\n")}\n\nReference: ${manualPath(`reference/${help.page}`)}`;
  });
}

export const HELP_STYLE: Partial<Help> = { subcommandTerm: (command) => command.name() };

export const FIRST_STEPS = `End-to-end tests for MCP servers.

New here? Replace "node server.js" with the command that starts your server:
  wiretrial check -- node server.js    # find faults, with no tests written
  wiretrial init -- node server.js     # write a config and a first suite`;

export const furtherReading = () => `
Run "wiretrial <command> --help" for a command's options and examples.

Manual:            ${manualPath("README.md")}
For coding agents: ${manualPath("coding-agents.md")}`;
