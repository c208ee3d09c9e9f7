import type { Deadline } from "../core/deadline.js";
import { Child, type Exit, type Launch } from "./child.js";

export interface Completion {
  /** Absent if it was still running when the time was up. */
  exit?: Exit;
  stdout: string;
  stderr: string;
}

/**
 * Runs a command with no input. If it times out or is interrupted, it is ended with all that it started. What it leaves
 * running when it exits is ended too, unless `adopt` takes that on.
 */
export async function runToEnd(
  launch: Launch,
  deadline: Deadline,
  adopt?: (child: Child) => void,
): Promise<Completion> {
  const child = await Child.start(launch);
  const [stdout, stderr] = [child.stdout.collect(), child.stderr.collect()];
  let exit: Exit | undefined;
  child.endInput();
  try {
    exit = await deadline.race(child.exited);
    return { exit, stdout: stdout(), stderr: stderr() };
  } finally {
    if (exit && adopt && child.hasSurvivors()) adopt(child);
    else await child.stop("SIGTERM");
  }
}
