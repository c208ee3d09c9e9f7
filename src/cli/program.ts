import { Command, Option } from "commander";
import { FIXED_LIMITS } from "../core/limits.js";
import { VERSION } from "../core/version.js";
import { addAuthCommands } from "./auth-commands.js";
import type {
  CallFlags,
  CleanFlags,
  ConformanceFlags,
  DiffFlags,
  FuzzFlags,
  HostsFlags,
  InspectFlags,
  Invocation,
  LoadFlags,
  RecordFlags,
  ReportFlags,
  RunFlags,
  SharedFlags,
} from "./invocation.js";
import { replicasOption, withLoadFlags } from "./load-flags.js";
import {
  collect,
  percentage,
  shard,
  wholeNumber,
  withFuzzFlags,
  withReporterFlags,
  withSharedFlags,
} from "./options.js";

/** Each action imports its own code, so that a command loads only what it uses. */
export function createProgram(invocation: Invocation, setExitCode: (code: number) => void): Command {
  const program = new Command("wiretrial")
    .description("End-to-end tests for MCP servers.")
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => invocation.stdout.write(text),
      writeErr: (text) => invocation.stderr.write(invocation.redactor.text(text)),
    })
    .showHelpAfterError("Add --help to see what is valid.");

  withSharedFlags(
    program
      .command("init")
      .description("write a config, a contract and a first suite; calls only tools marked read-only")
      .usage("[options] [-- command arg...]"),
  ).action(async (flags: SharedFlags) => {
    setExitCode(await (await import("./init.js")).initCommand(flags, invocation));
  });

  withSharedFlags(
    program
      .command("call")
      .description("call one tool and show its reply; with no tool, show what the server offers")
      .usage("[options] [tool] [name=value | name:=JSON]... [-- command arg...]")
      .argument("[words...]", "the tool and its arguments; a value takes its type from the tool's schema")
      .addOption(new Option("--resource <uri>", "read this resource instead").conflicts("prompt"))
      .option("--prompt <name>", "get this prompt instead")
      .option("--json", "print only the result, as JSON")
      .option("--unlisted", "send a name or an argument that the server does not list")
      .option("--save <file>", "add the call to this suite, as a test"),
  ).action(async (words: string[], flags: CallFlags) => {
    setExitCode(await (await import("./call.js")).callCommand(words, flags, invocation));
  });

  withSharedFlags(
    program
      .command("record")
      .description("stand between a real client and the server, judge the server, and save the calls as a test")
      .usage("[options] [-- command arg...]")
      .option(
        "--listen <port>",
        "take HTTP clients on this port of 127.0.0.1; 0 picks a free one",
        wholeNumber(0, 65_535),
      )
      .option("--save <file>", "add the calls to this suite, as one test"),
  ).action(async (flags: RecordFlags) => {
    setExitCode(await (await import("./record.js")).recordCommand(flags, invocation));
  });

  const onSuites = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .usage("[options] [path[:line]...] [-- command arg...]")
      .argument("[path[:line]...]", "suite files or folders (default: all suites below the root)")
      .option("--grep <pattern>", "only tests whose name matches")
      .option("--tag <tag>", "only tests with this tag (repeatable)", collect);
  const withWorkers = (command: Command) =>
    command.option("--workers <count>", "how many servers may run at once", wholeNumber(1));

  withSharedFlags(
    withWorkers(onSuites("run", "run suites"))
      .option("--watch", "run again what each change touches")
      .addOption(new Option("--watched").hideHelp())
      .option("--last-failed", "only the tests that failed when they last ran")
      .addOption(
        new Option("--shard <I/N>", "only this part of the files; `report` merges the parts")
          .argParser(shard)
          .conflicts(["watch", "lastFailed"]),
      )
      .option("--coverage", "show what the server offers and no test uses")
      .option("--min-coverage <percent>", "fail if less of it is used", percentage)
      .option(
        "--repeat <count>",
        "run every test this many times, and name the flaky ones",
        wholeNumber(1, FIXED_LIMITS.repeat),
      )
      .addOption(replicasOption().conflicts(["live", "liveBackends"]))
      .option("--bail", "start no test after the first that fails")
      .option("--update", "save snapshots")
      .option("--live", "call the models of agent tests, and record them")
      .option("--live-backends", "call the real APIs of `recorded` backends, and record them"),
  ).action(async (paths: string[], flags: RunFlags) => {
    if (flags.watched)
      setExitCode(await (await import("./watch/child-command.js")).watchedRunCommand(paths, flags, invocation));
    else if (flags.watch) setExitCode(await (await import("./watch/watch.js")).watchCommand(paths, flags, invocation));
    else setExitCode(await (await import("./run.js")).runCommand(paths, flags, invocation));
  });

  withSharedFlags(
    withWorkers(onSuites("mutate", "name the tests that still pass when the server's replies are wrong")).option(
      "--min-score <percent>",
      "fail if the tests catch fewer of the wrong replies",
      percentage,
    ),
  ).action(async (paths: string[], flags: RunFlags) => {
    setExitCode(await (await import("./run.js")).runCommand(paths, flags, invocation, "mutate"));
  });

  withSharedFlags(
    withLoadFlags(onSuites("load", "run suites from many clients at once; find leaks, slow tools and replica bugs")),
  ).action(async (paths: string[], flags: LoadFlags) => {
    setExitCode(await (await import("./load.js")).loadCommand(paths, flags, invocation));
  });

  withSharedFlags(
    program
      .command("check")
      .description("judge a server with no tests written; runs none of its tools")
      .usage("[options] [-- command arg...]"),
  ).action(async (flags: SharedFlags) => {
    setExitCode(await (await import("./check.js")).checkCommand(flags, invocation));
  });

  withSharedFlags(
    program
      .command("hosts")
      .description("run real hosts against the server, and show what their model would get")
      .usage("[options] [id...] [-- command arg...]")
      .argument("[id...]", "claude-code, codex, gemini-cli or opencode (default: all that are installed)")
      .option("--calls <path>", "also make the tool calls of these suites through each host (repeatable)", collect),
  ).action(async (ids: string[], flags: HostsFlags) => {
    setExitCode(await (await import("./hosts.js")).hostsCommand(ids, flags, invocation));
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
    setExitCode(await (await import("./conformance.js")).conformanceCommand(flags, invocation));
  });

  withSharedFlags(withFuzzFlags(program.command("fuzz"))).action(async (flags: FuzzFlags) => {
    setExitCode(await (await import("./fuzz.js")).fuzzCommand(flags, invocation));
  });

  const contract = program.command("contract").description("save what a server offers, and judge how that changes");

  withSharedFlags(
    contract
      .command("save")
      .description("write all that a server offers to a file")
      .usage("[options] [file] [-- command arg...]")
      .argument("[file]", "where to write (default: wiretrial.contract.json in the root)"),
  ).action(async (file: string | undefined, flags: SharedFlags) => {
    setExitCode(await (await import("./contract.js")).saveCommand(file, flags, invocation));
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
    setExitCode(await (await import("./contract.js")).diffCommand(old, now, flags, invocation));
  });

  addAuthCommands(program, invocation, setExitCode);

  const onKeptFolders = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option("--config <file>", "the config, in place of the nearest wiretrial.yaml")
      .option("--out <folder>", "where the runs wrote (default: .wiretrial)");

  withReporterFlags(onKeptFolders("report", "report a run again from its log, or merge shards or loads"))
    .argument("[run...]", "folders under runs/ (default: the last run)")
    .option("--open", "open the HTML report in a browser")
    .option("--coverage", "show what the server offers and no test uses, counting tests in code")
    .option("--min-coverage <percent>", "fail if less of it is used", percentage)
    .action(async (runs: string[], flags: ReportFlags) => {
      setExitCode(await (await import("./report.js")).reportCommand(runs, flags, invocation));
    });

  onKeptFolders("inspect", "list the test folders that were kept")
    .option("-v, --verbose", "add each folder's metadata")
    .option("--logs", "add each log's size, lines, errors and warnings")
    .action(async (flags: InspectFlags) => (await import("./inspect-and-clean.js")).inspectCommand(flags, invocation));

  onKeptFolders("clean", "remove the test folders that were kept")
    .option("--dry-run", "only say what would be removed")
    .option("--older-than <duration>", "only those older than this, such as 7d")
    .action(async (flags: CleanFlags) => {
      setExitCode(await (await import("./inspect-and-clean.js")).cleanCommand(flags, invocation));
    });

  program
    .command("rules")
    .description("list the rules, or explain one")
    .argument("[id]", "the rule to explain")
    .action(async (id?: string) => (await import("./rules.js")).rulesCommand(id, invocation));

  return program;
}
