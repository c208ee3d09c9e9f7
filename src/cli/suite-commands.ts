import { type Command, Option } from "commander";
import { FIXED_LIMITS } from "../core/limits.js";
import { defineCommand } from "./help.js";
import type { CallFlags, Invocation, RecordFlags, RunFlags, SharedFlags } from "./invocation.js";
import { replicasOption } from "./load-flags.js";
import { percentage, shard, wholeNumber } from "./options.js";
import {
  coverageOption,
  minCoverageOption,
  SERVER_USAGE,
  SUITES_USAGE,
  saveOption,
  withSharedFlags,
  withTestSelection,
  workersOption,
} from "./shared-flags.js";

/** The commands that write and run suites. */
export function addSuiteCommands(program: Command, invocation: Invocation, setExitCode: (code: number) => void): void {
  withSharedFlags(defineInit(program)).action(async (flags: SharedFlags) => {
    setExitCode(await (await import("./init.js")).initCommand(flags, invocation));
  });

  withSharedFlags(defineCall(program)).action(async (words: string[], flags: CallFlags) => {
    setExitCode(await (await import("./call.js")).callCommand(words, flags, invocation));
  });

  withSharedFlags(defineRecord(program), "--protocol").action(async (flags: RecordFlags) => {
    setExitCode(await (await import("./record.js")).recordCommand(flags, invocation));
  });

  withSharedFlags(withTestSelection(defineRun(program))).action(async (paths: string[], flags: RunFlags) => {
    if (flags.watched)
      setExitCode(await (await import("./watch/child-command.js")).watchedRunCommand(paths, flags, invocation));
    else if (flags.watch) setExitCode(await (await import("./watch/watch.js")).watchCommand(paths, flags, invocation));
    else setExitCode(await (await import("./run.js")).runCommand(paths, flags, invocation));
  });

  withSharedFlags(withTestSelection(defineMutate(program))).action(async (paths: string[], flags: RunFlags) => {
    setExitCode(await (await import("./run.js")).runCommand(paths, flags, invocation, "mutate"));
  });
}

const defineInit = (program: Command) =>
  defineCommand(program, "init", {
    summary: "Write a config, a contract and a first suite.",
    details:
      "It calls only the tools that are marked read-only, and never overwrites a file. The new config saves the server, with the values of --env, --header, --workspace, --protocol, --timeout and --rule. Other flags, such as --as and --host, apply only to this run.",
    usage: SERVER_USAGE,
    examples: [
      ["Start a project for a stdio server", "wiretrial init -- node server.js"],
      ["Start a project for a running HTTP server", "wiretrial init --url http://127.0.0.1:3000/mcp"],
    ],
    page: "init.md",
  });

const defineCall = (program: Command) =>
  defineCommand(program, "call", {
    summary: "Call one tool and show its reply.",
    details: "Without a tool, it shows what the server offers.",
    usage: "[options] [tool] [name=value | name:=JSON]... [-- command arg...]",
    examples: [
      ["List the tools and their arguments", "wiretrial call -- node server.js"],
      ["Call a tool", "wiretrial call add a=1 b=2"],
      ["Call a tool, and save the call as a test", "wiretrial call add a=1 b=2 --save math.mcp.yaml"],
    ],
    page: "call.md",
  })
    .argument(
      "[words...]",
      "The tool's name, then its arguments. In name=value, the value gets its type from the tool's schema. In name:=JSON, the value is sent as that JSON.",
    )
    .addOption(new Option("--resource <uri>", "Read this resource instead of calling a tool.").conflicts("prompt"))
    .option("--prompt <name>", "Get this prompt instead of calling a tool.")
    .option("--json", "Print only the server's result, as JSON.")
    .option("--unlisted", "Send the call even if the server does not list the name or one of the arguments.")
    .addOption(saveOption("The call is added to the file as one test."));

const defineRecord = (program: Command) =>
  defineCommand(program, "record", {
    summary: "Record a real client's session, and save it as a test.",
    details:
      "It runs as a proxy between the client and the server, and checks the server's messages. The client chooses the revision of MCP.",
    usage: SERVER_USAGE,
    examples: [
      [
        "Use this as the server's command in a host's config",
        "wiretrial record --save session.mcp.yaml -- node server.js",
      ],
      [
        "Record an HTTP server: point the client at port 8080",
        "wiretrial record --listen 8080 --url http://127.0.0.1:3000/mcp",
      ],
    ],
    page: "record.md",
  })
    .option(
      "--listen <port>",
      "Accept HTTP clients on this port of 127.0.0.1. Use 0 to pick a free port. An HTTP server needs this flag.",
      wholeNumber(0, 65_535),
    )
    .addOption(saveOption("The session's calls are added to the file as one test."));

const defineRun = (program: Command) =>
  defineCommand(program, "run", {
    summary: "Run test suites.",
    details: "A suite is a file such as orders.mcp.yaml. The server's messages are also checked against the rules.",
    usage: SUITES_USAGE,
    examples: [
      ["Run all suites", "wiretrial run"],
      ["Run the test at line 12, and show each message", "wiretrial run orders.mcp.yaml:12 -vv"],
      ["In CI, fail on warnings and write a JUnit report", "wiretrial run --strict --reporter junit=junit.xml"],
    ],
    page: "running.md",
  })
    .option("--watch", "Keep running. When a file changes, run the suites that the change affects.")
    .addOption(new Option("--watched").hideHelp())
    .option("--last-failed", "Run only the tests that failed or errored when they last ran.")
    .option("--bail", "After a test fails or errors, skip the tests that have not started.")
    .option("--update", "Save the snapshots, and remove the snapshots that no test uses.")
    .option(
      "--repeat <count>",
      `Run each test this many times, at most ${FIXED_LIMITS.repeat}, and report the flaky tests.`,
      wholeNumber(1, FIXED_LIMITS.repeat),
    )
    .addOption(workersOption())
    .addOption(
      new Option(
        "--shard <index/count>",
        "Run only one part of the suite files, such as 2/4. `wiretrial report` merges the parts.",
      )
        .argParser(shard)
        .conflicts(["watch", "lastFailed"]),
    )
    .addOption(coverageOption("It counts the suites of this run."))
    .addOption(minCoverageOption())
    .addOption(replicasOption().conflicts(["live", "liveBackends"]))
    .option("--live", "Call the real models of agent tests, and record them. Without it, the recordings are replayed.")
    .option(
      "--live-backends",
      "Call the real APIs of `recorded` backends, and record them. Without it, the recordings are replayed.",
    );

const defineMutate = (program: Command) =>
  defineCommand(program, "mutate", {
    summary: "Find weak tests, which pass even when a reply is wrong.",
    details:
      "It changes the server's replies, and reports the changes that no test catches. The suites must pass first.",
    usage: SUITES_USAGE,
    examples: [
      ["Find the weak tests in one suite", "wiretrial mutate orders.mcp.yaml"],
      ["Fail if the tests catch less than 60% of the wrong replies", "wiretrial mutate --min-score 60"],
    ],
    page: "mutate.md",
  })
    .option(
      "--min-score <percent>",
      "Fail if the tests catch less than this percentage of the wrong replies.",
      percentage,
    )
    .addOption(workersOption());
