import { type Command, InvalidArgumentError, Option } from "commander";
import type { SharedFlags } from "./program.js";

export interface FuzzFlags extends SharedFlags {
  tools?: string[];
  allTools?: boolean;
  seed?: number;
  cases?: number;
  save?: string;
}

export const DEFAULT_CASES = 100;

const wholeNumber = (least: number, most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
};

function names(text: string, earlier: string[] = []): string[] {
  const listed = text.split(",").flatMap((name) => name.trim() || []);
  if (listed.length === 0) throw new InvalidArgumentError("Expected the names of tools, such as get_order,add_item.");
  return [...earlier, ...listed];
}

export function withFuzzFlags(command: Command): Command {
  return command
    .description("call tools with generated arguments; by default only those marked read-only")
    .usage("[options] [-- command arg...]")
    .option("--tools <a,b>", "call just these tools, read-only or not (repeatable)", names)
    .addOption(new Option("--all-tools", "call every tool, also those that write or delete").conflicts("tools"))
    .option(
      "--seed <number>",
      "gives the same calls again (default: a new one)",
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
    )
    .option(
      "--cases <count>",
      `the most generated calls for each tool (default: ${DEFAULT_CASES})`,
      wholeNumber(1, 1e6),
    )
    .option("--save <file>", "write the findings to a new file, as a suite");
}
