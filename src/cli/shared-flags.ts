import { type Command, Option } from "commander";
import { collect, percentage, wholeNumber } from "./options.js";

// Each flag that several commands take is defined here, so that it has one meaning and one placeholder. The first sentence of a
// description is that meaning. A command can add the `detail` of how the flag applies to it.

export const FLAG_GROUPS = {
  tests: "Options that select tests:",
  server: "Server options:",
  rules: "Rule options:",
  output: "Output options:",
};

const repeatable = (flags: string, description: string) =>
  new Option(flags, `${description} Repeatable.`).argParser(collect);

export const urlOption = (detail = "If you also give a command after --, wiretrial starts that command first.") =>
  new Option("--url <url>", `Connect to the server at this HTTP URL. ${detail}`);

export const fromOption = () =>
  new Option(
    "--from <file[#name]>",
    "Take the server from a host's config file, such as .mcp.json. If the file has several servers, name one after #.",
  );

export const headerOption = () =>
  repeatable("--header <'name: value'>", "Send this HTTP header to the server. A stdio server gets no headers.");

export const configOption = () =>
  new Option(
    "--config <file>",
    "Use this config file. Its folder becomes the project root. Default: the nearest wiretrial.yaml, in this folder or above.",
  );

export const timeoutOption = (
  detail = "The limit applies to one attempt of a step or request. Default: 30s, or 5m for a step that runs a command or asks a model.",
) => new Option("--timeout <duration>", `Wait at most this long, such as 500ms, 30s or 5m. ${detail}`);

export const outOption = () =>
  new Option(
    "--out <folder>",
    "Use this folder for run logs and kept test folders. A run accepts only a folder that is new, empty or made by wiretrial. Default: .wiretrial in the project root.",
  );

export const reporterOption = () =>
  repeatable(
    "--reporter <name[=file]>",
    "Report in this format: terminal, json, junit, html, markdown or github. Add =file to write the report to a file instead of stdout. Without a file, html writes report.html in the --out folder. Default: terminal.",
  );

export const verboseOption = (detail = "-v shows each step, and -vv also shows each message.") =>
  new Option("-v, --verbose", `Show more detail. ${detail}`).argParser((_, level: number = 0) => level + 1);

export const saveOption = (detail: string) => new Option("--save <file>", `Save tests in this suite file. ${detail}`);

export const workersOption = () =>
  new Option(
    "--workers <count>",
    "Run at most this many servers at once. Tests that share a fixed URL always run one at a time. Default: twice the number of cores, at most 16.",
  ).argParser(wholeNumber(1));

export const coverageOption = (detail: string) =>
  new Option("--coverage", `Show what the server offers but no test uses. ${detail}`);

export const minCoverageOption = () =>
  new Option("--min-coverage <percent>", "Show the coverage, and fail if it is below this percentage.").argParser(
    percentage,
  );

/** Adds options under a heading of the help. */
export function addGroup(command: Command, group: keyof typeof FLAG_GROUPS, options: Option[]): Command {
  for (const option of options) command.addOption(option.helpGroup(FLAG_GROUPS[group]));
  return command;
}

export const SUITES_USAGE = "[options] [path[:line]...] [-- command arg...]";
export const SERVER_USAGE = "[options] [-- command arg...]";

/** The argument and the flags of a command that runs suites. */
export function withTestSelection(command: Command): Command {
  command.argument(
    "[path[:line]...]",
    "Suite files or folders. Add :line to a file to select the test at that line. Default: all suites below the project root.",
  );
  return addGroup(command, "tests", [
    new Option("--grep <pattern>", "Select the tests whose name matches this regular expression, ignoring case."),
    repeatable("--tag <tag>", "Select the tests that have this tag. With several tags, a test needs any one of them."),
  ]);
}

/**
 * The flags of every command that tests a server. The help leaves out the flag that `doesNotApply`. The command still parses that
 * flag, so that it can say why the flag has no effect.
 */
export function withSharedFlags(command: Command, doesNotApply?: "--protocol"): Command {
  addGroup(command, "server", [
    urlOption(),
    fromOption(),
    new Option(
      "--package <source>",
      "Install this package and start it as the server. The source is a project folder, a .tgz, .whl or .mcpb file, npm:NAME or pypi:NAME. Add #program to choose one of its programs. The words after -- become the program's arguments.",
    ),
    repeatable("--user-config <name=value>", "Set a user setting of the .mcpb bundle that --package names."),
    repeatable("--env <name=value>", "Set an environment variable for the server and for the commands that steps run."),
    headerOption(),
    new Option(
      "--as <caller>",
      "Send requests as this caller from the `callers` setting. A step's own `as` takes precedence.",
    ),
    new Option("--workspace <folder>", "Copy this template folder into each workspace, and run the server there."),
    repeatable(
      "--protocol <revision>",
      "Use this revision of MCP, such as 2025-11-25, or `all`. Default: the revision that the server picks.",
    ),
    timeoutOption(),
    configOption(),
  ]);
  addGroup(command, "rules", [
    new Option("--strict", "Fail on warnings too. A test that `requires` would skip is errored instead."),
    repeatable("--rule <id=severity>", "Set a rule's severity to off, note, warning or error."),
    repeatable(
      "--host <id|file>",
      "Treat the limits of this host as errors instead of warnings. Give an id such as vscode, a directory such as claude-directory, or a profile file. It adds to the `hosts` setting, and does not start the host. `auth` and `contract` check no limits of hosts.",
    ),
  ]);
  addGroup(command, "output", [
    reporterOption(),
    verboseOption(),
    outOption(),
    new Option("--keep", "Keep the folders of passing tests too. Without it, a folder is kept only after a failure."),
  ]);
  command.options.find(({ long }) => long === doesNotApply)?.hideHelp();
  return command;
}
