import { type Command, InvalidArgumentError, Option } from "commander";
import { DURATION_FORM, parseDuration } from "../core/duration.js";
import type { RunFlags } from "./invocation.js";

export const DEFAULT_CASES = 100;
export const DEFAULT_MAX_MINUTES = 5;

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export const wholeNumber =
  (min: number, max = Number.MAX_SAFE_INTEGER) =>
  (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `Expected a whole number ${max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of ${min} or more`}.`,
    );
  };

export function percentage(text: string): number {
  const number = /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (!(number <= 100)) throw new InvalidArgumentError("Expected a percentage from 0 to 100.");
  return number;
}

export function shard(text: string): RunFlags["shard"] {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Expected I/N, with I from 1 to N, such as 2/4.");
  return { index, count };
}

export function withReporterFlags(command: Command): Command {
  return command
    .option("--reporter <name[=file]>", "terminal, json, junit, html, markdown or github (repeatable)", collect)
    .option("-v, --verbose", "show steps; twice, every message", (_, level: number = 0) => level + 1);
}

export function withSharedFlags(command: Command): Command {
  command
    .optionsGroup("The server (or end the line with -- COMMAND ARG…, or set it in wiretrial.yaml):")
    .option("--url <url>", "connect over HTTP; with a command, start that first")
    .option("--from <file[#name]>", "take the server from a host's config")
    .option("--package <source[#program]>", "install and start a project, .tgz, .whl, .mcpb, npm:NAME or pypi:NAME")
    .option("--user-config <K=V>", "a user setting of an .mcpb bundle (repeatable)", collect)
    .option("--env <K=V>", "an environment variable for the server (repeatable)", collect)
    .option("--header <'K: V'>", "an HTTP header (repeatable)", collect)
    .option("--as <caller>", "send as this one of `callers`, where a step names no other")
    .option("--workspace <template>", "a folder to copy into each workspace")
    .option("--protocol <revision|all>", "the revision to speak (repeatable)", collect)
    .optionsGroup("Judging and reporting:")
    .option("--config <file>", "the config, in place of the nearest wiretrial.yaml")
    .option("--timeout <duration>", "the limit for one try of a step (default: 30s)")
    .option("--strict", "warnings fail")
    .option("--rule <ID=off|note|warning|error>", "set a rule's severity (repeatable)", collect)
    .option("--host <id|file>", "make this host's limits, or this directory's criteria, errors (repeatable)", collect)
    .option("--keep", "keep the folders of tests that pass too")
    .option("--out <folder>", "where logs and kept folders go (default: .wiretrial)");
  return withReporterFlags(command);
}

function names(text: string, earlier: string[] = []): string[] {
  const listed = text.split(",").flatMap((name) => name.trim() || []);
  if (listed.length === 0) throw new InvalidArgumentError("Expected the names of tools, such as get_order,add_item.");
  return [...earlier, ...listed];
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError(`Expected ${DURATION_FORM}.`);
  return ms;
}

export function withFuzzFlags(command: Command): Command {
  return command
    .description("call tools with generated arguments; by default only those marked read-only")
    .usage("[options] [-- command arg...]")
    .option("--tools <a,b>", "call just these tools, read-only or not (repeatable)", names)
    .addOption(new Option("--all-tools", "call every tool, also those that write or delete").conflicts("tools"))
    .option("--seed <number>", "gives the same calls again (default: a new one)", wholeNumber(0))
    .option(
      "--cases <count>",
      `the most generated calls for each tool (default: ${DEFAULT_CASES})`,
      wholeNumber(1, 1e6),
    )
    .option("--max-time <duration>", `the time for the whole run (default: ${DEFAULT_MAX_MINUTES}m)`, duration)
    .option("--no-suites", "take no calls and no set-up from the project's suites")
    .option("--save <file>", "write the findings to a new file, as a suite");
}
