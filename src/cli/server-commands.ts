import { type Command, Option } from "commander";
import { addAuthCommands } from "./auth-commands.js";
import { defineCommand } from "./help.js";
import type { ConformanceFlags, FuzzFlags, HostsFlags, Invocation, SharedFlags } from "./invocation.js";
import { collect, DEFAULT_CASES, DEFAULT_MAX_MINUTES, duration, toolNames, wholeNumber } from "./options.js";
import { SERVER_USAGE, saveOption, withSharedFlags } from "./shared-flags.js";

/** The commands that test a server without a suite. */
export function addServerCommands(program: Command, invocation: Invocation, setExitCode: (code: number) => void): void {
  withSharedFlags(defineCheck(program)).action(async (flags: SharedFlags) => {
    setExitCode(await (await import("./check.js")).checkCommand(flags, invocation));
  });

  withSharedFlags(defineFuzz(program)).action(async (flags: FuzzFlags) => {
    setExitCode(await (await import("./fuzz.js")).fuzzCommand(flags, invocation));
  });

  withSharedFlags(defineHosts(program), "--protocol").action(async (ids: string[], flags: HostsFlags) => {
    setExitCode(await (await import("./hosts.js")).hostsCommand(ids, flags, invocation));
  });

  withSharedFlags(defineConformance(program)).action(async (flags: ConformanceFlags) => {
    setExitCode(await (await import("./conformance.js")).conformanceCommand(flags, invocation));
  });

  addAuthCommands(program, invocation, setExitCode);
}

const defineCheck = (program: Command) =>
  defineCommand(program, "check", {
    summary: "Check a server against the protocol and the limits of hosts.",
    details:
      "It runs none of the server's tools. Without --protocol, it checks the revision that the server picks, and also 2026-07-28 if the server supports it.",
    usage: SERVER_USAGE,
    examples: [
      ["Check a stdio server", "wiretrial check -- node server.js"],
      ["Check a running HTTP server", "wiretrial check --url http://127.0.0.1:3000/mcp"],
      ["Fail if the server will not work in VS Code", "wiretrial check --host vscode -- node server.js"],
    ],
    page: "check.md",
  });

const defineFuzz = (program: Command) =>
  defineCommand(program, "fuzz", {
    summary: "Call tools with generated arguments, to find crashes.",
    details: "By default, it calls only the tools that are marked read-only.",
    usage: SERVER_USAGE,
    examples: [
      ["Fuzz the read-only tools", "wiretrial fuzz -- node server.js"],
      ["Fuzz two tools, and save the findings as tests", "wiretrial fuzz --tools add,search --save found.mcp.yaml"],
      ["Repeat the calls of an earlier run", "wiretrial fuzz --seed 42"],
    ],
    page: "fuzz.md",
  })
    .option(
      "--tools <name,...>",
      "Call only these tools, even if they are not read-only. An unknown name is an error. Repeatable.",
      toolNames,
    )
    .addOption(
      new Option(
        "--all-tools",
        "Call every tool with every action, including those that write or delete. Use it only on data that you can lose.",
      ).conflicts("tools"),
    )
    .option(
      "--seed <number>",
      "Generate the same calls as an earlier run with this seed. Default: a new seed, which the run prints.",
      wholeNumber(0),
    )
    .option(
      "--cases <count>",
      `Generate at most this many calls for each tool. Calls that come from suites, read data back or shrink a failure are extra. Default: ${DEFAULT_CASES}.`,
      wholeNumber(1, 1e6),
    )
    .option("--max-time <duration>", `Limit the whole run to this time. Default: ${DEFAULT_MAX_MINUTES}m.`, duration)
    .option("--no-suites", "Do not use the calls and the set-up of the project's suites.")
    .addOption(saveOption("The errors and warnings become its tests. The file must not exist yet."));

const defineHosts = (program: Command) =>
  defineCommand(program, "hosts", {
    summary: "Run real hosts, and show what their model would receive.",
    details:
      "Each host must be installed, and chooses its own revision of MCP. To check a host's known limits without running the host, use `wiretrial check --host`.",
    usage: "[options] [id...] [-- command arg...]",
    examples: [
      ["Try the server in each installed host", "wiretrial hosts -- node server.js"],
      ["Make a suite's tool calls through Claude Code", "wiretrial hosts claude-code --calls orders.mcp.yaml"],
    ],
    page: "hosts.md",
  })
    .argument(
      "[id...]",
      "The hosts to run: claude-code, codex, gemini-cli or opencode. Default: all that are installed.",
    )
    .option(
      "--calls <path>",
      "Also make the tool calls of this suite file or folder through each host. Repeatable.",
      collect,
    );

const defineConformance = (program: Command) =>
  defineCommand(program, "conformance", {
    summary: "Run the official MCP conformance runner.",
    details: "Install @modelcontextprotocol/conformance in your project first. It works for stdio servers too.",
    usage: SERVER_USAGE,
    examples: [
      ["Run the scenarios that suit any server", "wiretrial conformance -- node server.js"],
      ["Run one scenario", "wiretrial conformance --scenario ping -- node server.js"],
    ],
    page: "check.md",
  })
    .option("--scenario <name>", "Run only this scenario, even if it would be skipped. Repeatable.", collect)
    .option("--all-scenarios", "Also run the scenarios that need the runner's own fixture tools.")
    .option(
      "--node <path>",
      "Start the runner with this Node program. The runner needs Node 22 or later. Default: the Node that runs wiretrial.",
    );
