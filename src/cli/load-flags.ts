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
    `Start this many copies of an HTTP server, and send each request to the next copy. From 2 to ${FIXED_LIMITS.replicas}.`,
  ).argParser(wholeNumber(2, FIXED_LIMITS.replicas));

export function withLoadFlags(command: Command): Command {
  return command
    .option(
      "--clients <count>",
      `Run tests from this many clients at once, at most ${FIXED_LIMITS.clients}. Each client starts a test when its last test has ended. Default: ${DEFAULT_CLIENTS}.`,
      wholeNumber(1, FIXED_LIMITS.clients),
    )
    .option(
      "--duration <duration>",
      `Measure for this long, after a warm-up. Default: ${DEFAULT_LOAD_SECONDS}s.`,
      duration,
    )
    .option("--rate <number>", "Start this many tests each second, however slow the server is.", rate)
    .option(
      "--max-p95 <duration>",
      "Fail if the 95th percentile of the response times is above this. Each tool is checked separately, and so is each other method, such as resources/read.",
      duration,
    )
    .addOption(replicasOption());
}
