import { Command, InvalidArgumentError, Option } from "commander";
import type { Redactor } from "../core/redactor.js";
import { VERSION } from "../core/version.js";
import { type FuzzFlags, withFuzzFlags } from "./fuzz-flags.js";

/** How we were called. */
export interface Invocation {
  argv: string[];
  /** The words after `--`. */
  command?: string[];
  cwd: string;
  redactor: Redactor;
}

/** The flags of every command that tests a server. */
export interface SharedFlags {
  url?: string;
  from?: string;
  config?: string;
  env?: string[];
  header?: string[];
  workspace?: string;
  keep?: boolean;
  protocol?: string[];
  timeout?: string;
  strict?: boolean;
  rule?: string[];
  out?: string;
  reporter?: string[];
  verbose?: number;
}

export interface RunFlags extends SharedFlags {
  grep?: string;
  tag?: string[];
  workers?: number;
  bail?: boolean;
  update?: boolean;
  live?: boolean;
  coverage?: boolean;
  minCoverage?: number;
  minScore?: number;
  shard?: { index: number; count: number };
  lastFailed?: boolean;
  watch?: boolean;
  /** Set on the processes that --watch starts. */
  watched?: boolean;
}

export interface ReportFlags extends Pick<SharedFlags, "config" | "out" | "reporter" | "verbose"> {
  open?: boolean;
}

export interface CheckFlags extends SharedFlags {
  host?: string[];
}

export interface ConformanceFlags extends SharedFlags {
  scenario?: string[];
  allScenarios?: boolean;
  node?: string;
}

export interface DiffFlags extends SharedFlags {
  failOn?: "breaking" | "behavioral" | "any";
}

export interface InspectFlags extends Pick<SharedFlags, "config" | "out"> {
  verbose?: boolean;
  logs?: boolean;
}

export interface CleanFlags extends Pick<SharedFlags, "config" | "out"> {
  dryRun?: boolean;
  olderThan?: string;
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a whole number of 1 or more.");
  return Number(text);
}

function percentage(text: string): number {
  const number = /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (!(number <= 100)) throw new InvalidArgumentError("Expected a percentage from 0 to 100.");
  return number;
}

function shard(text: string): RunFlags["shard"] {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Expected I/N, with I from 1 to N, such as 2/4.");
  return { index, count };
}

function withReporterFlags(command: Command): Command {
  return command
    .option("--reporter <name[=file]>", "terminal, json, junit, html, markdown or github (repeatable)", collect)
    .option("-v, --verbose", "show steps; twice, every message", (_, level: number = 0) => level + 1);
}

function withSharedFlags(command: Command): Command {
  command
    .optionsGroup("The server (or end the line with -- COMMAND ARG…, or set it in wiretrial.yaml):")
    .option("--url <url>", "connect over HTTP; with a command, start that first")
    .option("--from <file[#name]>", "take the server from a host's JSON config")
    .option("--env <K=V>", "an environment variable for the server (repeatable)", collect)
    .option("--header <'K: V'>", "an HTTP header (repeatable)", collect)
    .option("--workspace <template>", "a folder to copy into each workspace")
    .option("--protocol <revision|all>", "the revision to speak (repeatable)", collect)
    .optionsGroup("Judging and reporting:")
    .option("--config <file>", "the config, in place of the nearest wiretrial.yaml")
    .option("--timeout <duration>", "the limit for one try of a step (default: 30s)")
    .option("--strict", "warnings fail")
    .option("--rule <ID=off|note|warning|error>", "set a rule's severity (repeatable)", collect)
    .option("--keep", "keep the folders of tests that pass too")
    .option("--out <folder>", "where logs and kept folders go (default: .wiretrial)");
  return withReporterFlags(command);
}

/** Each action loads its own code, so that a command pays only for what it uses. */
export function createProgram(invocation: Invocation): Command {
  const program = new Command("wiretrial")
    .description("End-to-end tests for MCP servers.")
    .version(VERSION)
    .exitOverride()
    .configureOutput({ writeErr: (text) => process.stderr.write(invocation.redactor.text(text)) })
    .showHelpAfterError("Add --help to see what is valid.");

  withSharedFlags(
    program
      .command("init")
      .description("write a config, a contract and a first suite; calls only tools marked read-only")
      .usage("[options] [-- command arg...]"),
  ).action(async (flags: SharedFlags) => {
    process.exitCode = await (await import("./init.js")).initCommand(flags, invocation);
  });

  const onSuites = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .usage("[options] [path[:line]...] [-- command arg...]")
      .argument("[path[:line]...]", "suite files or folders (default: all suites below the root)")
      .option("--grep <pattern>", "only tests whose name matches")
      .option("--tag <tag>", "only tests with this tag (repeatable)", collect)
      .option("--workers <count>", "how many servers may run at once", positiveInteger);

  withSharedFlags(
    onSuites("run", "run suites")
      .option("--watch", "run again what each change touches")
      .addOption(new Option("--watched").hideHelp())
      .option("--last-failed", "only the tests that failed in the last run")
      .addOption(
        new Option("--shard <I/N>", "only this part of the files; `report` merges the parts")
          .argParser(shard)
          .conflicts(["watch", "lastFailed"]),
      )
      .option("--coverage", "show what the server offers and no test uses")
      .option("--min-coverage <percent>", "fail if less of it is used", percentage)
      .option("--bail", "start no test after the first that fails")
      .option("--update", "save snapshots")
      .option("--live", "call the models of agent tests, and record them"),
  ).action(async (paths: string[], flags: RunFlags) => {
    if (flags.watched) process.exitCode = await (await import("./watch/pass.js")).passCommand(paths, flags, invocation);
    else if (flags.watch)
      process.exitCode = await (await import("./watch/watch.js")).watchCommand(paths, flags, invocation);
    else process.exitCode = await (await import("./run.js")).runCommand(paths, flags, invocation);
  });

  withSharedFlags(
    onSuites("mutate", "name the tests that still pass when the server's replies are wrong").option(
      "--min-score <percent>",
      "fail if the tests catch fewer of the wrong replies",
      percentage,
    ),
  ).action(async (paths: string[], flags: RunFlags) => {
    process.exitCode = await (await import("./run.js")).runCommand(paths, flags, invocation, "mutate");
  });

  withSharedFlags(
    program
      .command("check")
      .description("judge a server with no tests written; runs none of its tools")
      .usage("[options] [-- command arg...]")
      .option("--host <id|file>", "make this host's limits errors (repeatable)", collect),
  ).action(async (flags: CheckFlags) => {
    process.exitCode = await (await import("./check.js")).checkCommand(flags, invocation);
  });

  withSharedFlags(
    program
      .command("conformance")
      .description("run the official conformance runner")
      .usage("[options] [-- command arg...]")
      .option("--scenario <name>", "run only this scenario, even if it would be skipped (repeatable)", collect)
      .option("--all-scenarios", "also run those that need the runner's own fixture tools")
      .option("--node <path>", "a Node 22 or later for the runner"),
  ).action(async (flags: ConformanceFlags) => {
    process.exitCode = await (await import("./conformance.js")).conformanceCommand(flags, invocation);
  });

  withSharedFlags(withFuzzFlags(program.command("fuzz"))).action(async (flags: FuzzFlags) => {
    process.exitCode = await (await import("./fuzz.js")).fuzzCommand(flags, invocation);
  });

  const contract = program.command("contract").description("save what a server offers, and judge how that changes");

  withSharedFlags(
    contract
      .command("save")
      .description("write all that a server offers to a file")
      .usage("[options] [file] [-- command arg...]")
      .argument("[file]", "where to write (default: wiretrial.contract.json in the root)"),
  ).action(async (file: string | undefined, flags: SharedFlags) => {
    process.exitCode = await (await import("./contract.js")).saveCommand(file, flags, invocation);
  });

  withSharedFlags(
    contract
      .command("diff")
      .description("say which changes break the server's users")
      .usage("[options] [old] [new] [-- command arg...]")
      .argument("[old]", "a file, git:REF or git:REF:FILE (default: wiretrial.contract.json in the root)")
      .argument("[new]", "the same (default: the live server)")
      .addOption(
        new Option("--fail-on <verdict>", "the mildest change that fails (default: breaking)").choices([
          "breaking",
          "behavioral",
          "any",
        ]),
      ),
  ).action(async (old: string | undefined, now: string | undefined, flags: DiffFlags) => {
    process.exitCode = await (await import("./contract.js")).diffCommand(old, now, flags, invocation);
  });

  withSharedFlags(
    program
      .command("auth")
      .description("try good and bad credentials; runs no tool")
      .usage("[options] [-- command arg...]"),
  ).action(async (flags: SharedFlags) => {
    process.exitCode = await (await import("./auth.js")).authCommand(flags, invocation);
  });

  const onKeptFolders = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option("--config <file>", "the config, in place of the nearest wiretrial.yaml")
      .option("--out <folder>", "where the runs wrote (default: .wiretrial)");

  withReporterFlags(onKeptFolders("report", "report a run again from its log, or merge shards"))
    .argument("[run...]", "folders under runs/ (default: the last run)")
    .option("--open", "open the HTML report in a browser")
    .action(async (runs: string[], flags: ReportFlags) => {
      process.exitCode = await (await import("./report.js")).reportCommand(runs, flags, invocation);
    });

  onKeptFolders("inspect", "list the test folders that were kept")
    .option("-v, --verbose", "add each folder's metadata")
    .option("--logs", "add each log's size, lines, errors and warnings")
    .action(async (flags: InspectFlags) => (await import("./kept.js")).inspectCommand(flags, invocation));

  onKeptFolders("clean", "remove the test folders that were kept")
    .option("--dry-run", "only say what would be removed")
    .option("--older-than <duration>", "only those older than this, such as 7d")
    .action(async (flags: CleanFlags) => {
      process.exitCode = await (await import("./kept.js")).cleanCommand(flags, invocation);
    });

  program
    .command("rules")
    .description("list the rules, or explain one")
    .argument("[id]", "the rule to explain")
    .action(async (id?: string) => (await import("./rules.js")).rulesCommand(id));

  return program;
}
