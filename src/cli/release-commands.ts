import { type Command, Option } from "commander";
import { defineCommand } from "./help.js";
import type { DiffFlags, Invocation, LoadFlags, SharedFlags } from "./invocation.js";
import { withLoadFlags } from "./load-flags.js";
import { SUITES_USAGE, withSharedFlags, withTestSelection } from "./shared-flags.js";

/** The commands that say whether a server is ready for its users. */
export function addReleaseCommands(
  program: Command,
  invocation: Invocation,
  setExitCode: (code: number) => void,
): void {
  const contract = defineContract(program);

  withSharedFlags(defineSave(contract)).action(async (file: string | undefined, flags: SharedFlags) => {
    setExitCode(await (await import("./contract.js")).saveCommand(file, flags, invocation));
  });

  withSharedFlags(defineDiff(contract)).action(
    async (old: string | undefined, now: string | undefined, flags: DiffFlags) => {
      setExitCode(await (await import("./contract.js")).diffCommand(old, now, flags, invocation));
    },
  );

  withSharedFlags(withTestSelection(withLoadFlags(defineLoad(program)))).action(
    async (paths: string[], flags: LoadFlags) => {
      setExitCode(await (await import("./load.js")).loadCommand(paths, flags, invocation));
    },
  );
}

const defineContract = (program: Command) =>
  defineCommand(program, "contract", {
    summary: "Save what a server offers, and find breaking changes.",
    details: "A contract is a JSON file that you commit with the server.",
    usage: "<command> [options]",
    examples: [
      ["Save the contract", "wiretrial contract save -- node server.js"],
      ["Later, compare the server with the contract", "wiretrial contract diff -- node server.js"],
    ],
    page: "contracts.md",
  }).helpCommand("help [command]", "Show the help of a command.");

const defineSave = (contract: Command) =>
  defineCommand(contract, "save", {
    summary: "Write everything that a server offers to a contract file.",
    details: "It runs none of the server's tools. With several --protocol flags, it lists in the newest revision.",
    usage: "[options] [file] [-- command arg...]",
    examples: [
      ["Write wiretrial.contract.json", "wiretrial contract save -- node server.js"],
      ["Write another file", "wiretrial contract save v1.json -- node server.js"],
    ],
    page: "contracts.md",
  }).argument("[file]", "The file to write. Default: wiretrial.contract.json in the project root.");

const defineDiff = (contract: Command) =>
  defineCommand(contract, "diff", {
    summary: "Report the changes that would break the server's users.",
    details: "It compares a saved contract with the live server, or with another contract.",
    usage: "[options] [old] [new] [-- command arg...]",
    examples: [
      ["Compare the server with the saved contract", "wiretrial contract diff -- node server.js"],
      ["Compare it with the contract on the main branch", "wiretrial contract diff git:main -- node server.js"],
      ["Compare two files, and fail on any change", "wiretrial contract diff v1.json v2.json --fail-on any"],
    ],
    page: "contracts.md",
  })
    .argument(
      "[old]",
      "The old contract: a file, git:REF or git:REF:FILE. Default: wiretrial.contract.json in the project root.",
    )
    .argument("[new]", "The new contract, in the same forms. Default: the live server.")
    .addOption(
      new Option("--fail-on <verdict>", "Fail on a change of this kind or a worse kind. Default: breaking.").choices([
        "breaking",
        "behavioral",
        "any",
      ]),
    );

const defineLoad = (program: Command) =>
  defineCommand(program, "load", {
    summary: "Run suites from many clients, to find leaks and slow tools.",
    details:
      "It also finds bugs that need several replicas. If the project has no suite, it calls the read-only tools.",
    usage: SUITES_USAGE,
    examples: [
      ["Run all suites from 50 clients for a minute", "wiretrial load --clients 50 --duration 1m"],
      ["Start 100 tests a second, and limit the response time", "wiretrial load --rate 100 --max-p95 200ms"],
    ],
    page: "load.md",
  });
