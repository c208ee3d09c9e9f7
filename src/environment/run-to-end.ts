import type { Deadline } from "../core/deadline.js";
import { Child, type Exit, type Launch } from "./child.js";

export interface Completion {
  /** Absent if it was still running when the time was up. */
  exit?: Exit;
  stdout: string;
  stderr: string;
}

/** Runs a command with no input. Nothing that it started outlives it, whether it ends, times out or is interrupted. */
export async function runToEnd(launch: Launch, deadline: Deadline): Promise<Completion> {
  const child = await Child.start(launch);
  const [stdout, stderr] = [child.stdout.collect(), child.stderr.collect()];
  child.endInput();
  try {
    const exit = await deadline.race(child.exited);
    return { exit, stdout: stdout(), stderr: stderr() };
  } finally {
    await child.stop("SIGTERM");
  }
}
