import type { Command } from "commander";
import { defineCommand } from "./help.js";
import type { CleanFlags, InspectFlags, Invocation, ReportFlags } from "./invocation.js";
import {
  addGroup,
  configOption,
  coverageOption,
  minCoverageOption,
  outOption,
  reporterOption,
  verboseOption,
} from "./shared-flags.js";

/** The commands that start no server. */
export function addResultCommands(program: Command, invocation: Invocation, setExitCode: (code: number) => void): void {
  addGroup(defineReport(program), "output", [reporterOption(), verboseOption(), outOption()]).action(
    async (runs: string[], flags: ReportFlags) => {
      setExitCode(await (await import("./report.js")).reportCommand(runs, flags, invocation));
    },
  );

  defineInspect(program).action(async (flags: InspectFlags) =>
    (await import("./inspect-and-clean.js")).inspectCommand(flags, invocation),
  );

  defineClean(program).action(async (flags: CleanFlags) => {
    setExitCode(await (await import("./inspect-and-clean.js")).cleanCommand(flags, invocation));
  });

  defineRules(program).action(async (id?: string) => (await import("./rules.js")).rulesCommand(id, invocation));
}

const defineReport = (program: Command) =>
  defineCommand(program, "report", {
    summary: "Report an earlier run again, or merge several runs.",
    details:
      "It reads the run's log, and exits with the run's exit code. It can merge the shards of a run, or load tests from several machines.",
    examples: [
      ["Open the last run in a browser", "wiretrial report --open"],
      ["Merge shards into one JUnit report", "wiretrial report runs/* --reporter junit=junit.xml"],
    ],
    page: "ci.md",
  })
    .argument("[run...]", "Run folders, such as those in .wiretrial/runs. Default: the last run.")
    .option("--open", "Write the HTML report, and open it in a browser.")
    .addOption(coverageOption("It counts tests in code, and suites that ran with --coverage."))
    .addOption(minCoverageOption())
    .addOption(configOption());

const defineInspect = (program: Command) =>
  defineCommand(program, "inspect", {
    summary: "List the test folders that were kept.",
    details: "A folder is kept after a failure, or with --keep. It has the test's workspace and the server's logs.",
    examples: [["List the folders, with a summary of each log", "wiretrial inspect --logs"]],
    page: "environments.md",
  })
    .option("--logs", "Show each log's size, and its numbers of lines, errors and warnings.")
    .addOption(verboseOption("It adds each folder's metadata."))
    .addOption(outOption())
    .addOption(configOption());

const defineClean = (program: Command) =>
  defineCommand(program, "clean", {
    summary: "Remove the test folders that were kept.",
    details: "It follows no links. It leaves the folders of a live run, and any folder that wiretrial did not make.",
    examples: [
      ["See what would be removed", "wiretrial clean --dry-run"],
      ["Remove the folders that are over a week old", "wiretrial clean --older-than 7d"],
    ],
    page: "environments.md",
  })
    .option("--dry-run", "List the folders that would be removed, and remove nothing.")
    .option("--older-than <duration>", "Remove only the folders that are older than this, such as 7d.")
    .addOption(outOption())
    .addOption(configOption());

const defineRules = (program: Command) =>
  defineCommand(program, "rules", {
    summary: "List the rules, or explain one rule.",
    details: "Each finding in a report names the rule that it breaks.",
    examples: [
      ["List all rules", "wiretrial rules"],
      ["Explain one rule and its fix", "wiretrial rules stdout-noise"],
    ],
    page: "rules.md",
  }).argument("[id]", "The rule to explain. Default: list all rules.");
