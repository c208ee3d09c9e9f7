import { type Command, InvalidArgumentError, Option } from "commander";
import { FIXED_LIMITS } from "../core/limits.js";
import { duration, wholeNumber } from "./options.js";

export const DEFAULT_CLIENTS = 10;
export const DEFAULT_LOAD_SECONDS = 20;

function rate(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) > 0 && Number(text) <= 100_000) return Number(text);
  throw new InvalidArgumentError("Expected tests a second, from above 0 to 100000, such as 50 or 0.5.");
}

export const replicasOption = () =>
  new Option(
    "--replicas <count>",
    "start this many copies of an HTTP server, and send each request to the next",
  ).argParser(wholeNumber(2, FIXED_LIMITS.replicas));

export function withLoadFlags(command: Command): Command {
  return command
    .option(
      "--clients <count>",
      `how many clients run tests at once (default: ${DEFAULT_CLIENTS})`,
      wholeNumber(1, FIXED_LIMITS.clients),
    )
    .option(
      "--duration <duration>",
      `how long to measure, after a warm-up (default: ${DEFAULT_LOAD_SECONDS}s)`,
      duration,
    )
    .option("--rate <number>", "start this many tests a second, however slow the server is", rate)
    .option("--max-p95 <duration>", "fail if a tool's 95th percentile is slower", duration)
    .addOption(replicasOption());
}
