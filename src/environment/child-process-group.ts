import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";
import { Deadline } from "../core/deadline.js";
import { NoVerdict } from "../core/errors.js";
import type { StopMeans } from "../core/events.js";
import type { Limits } from "../core/limits.js";
import { FIXED_LIMITS } from "../core/limits.js";
import { messageOf, shellLine } from "../core/text.js";
import { LineReader } from "./line-reader.js";
import { processGroupOf } from "./process-group.js";
import type { Descendant, ProcessTree, TreeMember } from "./process-tree.js";

export interface Launch {
  command: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Send SIGINT before SIGTERM, and give the process time to write its files. */
  interruptFirst?: boolean;
}

export interface Exit {
  code: number | null;
  signal: string | null;
  after?: StopMeans;
}

/** Options for a shutdown that the rules judge. */
interface WatchedStop {
  announce(means: StopMeans): void;
  /** How long the process has to exit once its stdin is closed. Its children then get a quarter of that time. */
  graceMs: number;
}

/** After an exit, how long output may take to arrive through pipes that a leaked child keeps open. */
const DRAIN_MS = 100;
/** How long leaked children have to end after each signal. */
const ORPHAN_MS = 500;

const INTERRUPTED_MS = 10_000;

/** Whether an environment variable is the marker of a process that wiretrial started. */
export const isMarker = (name: string) => /^WIRETRIAL_[\da-f]{32}$/.test(name);

/** A process in a group of its own, or on Windows in a job, so that it can be ended with all that it starts. */
export class ChildProcessGroup {
  readonly startedAt = performance.now();
  readonly stdout: LineReader;
  readonly stderr: LineReader;
  /** Settles once it has exited and its last output has been read. */
  readonly exited: Promise<Exit>;
  running = true;
  private means?: StopMeans;

  static async start({ command, cwd, env, interruptFirst }: Launch, limits: Limits): Promise<ChildProcessGroup> {
    const [program = "", ...args] = command;
    // The marker is the variable's name, not its value, so a server that itself runs wiretrial passes both markers on.
    const marker = `WIRETRIAL_${randomUUID().replaceAll("-", "")}`;
    try {
      const windows = process.platform === "win32" ? await import("./windows/launch.js") : undefined;
      const place = { cwd, env: { ...env, [marker]: "1" } };
      const options = windows?.spawnOptions(program, place) ?? { ...place, detached: true };
      const spawned = spawn(program, args, options) as ChildProcessWithoutNullStreams;
      if (spawned.pid === undefined) await once(spawned, "spawn");
      const pid = spawned.pid as number;
      const tree = windows?.jobOf(pid) ?? processGroupOf(pid, marker);
      return new ChildProcessGroup(spawned, pid, shellLine(command), tree, limits, interruptFirst);
    } catch (error) {
      throw cannotStart(program, cwd, error as NodeJS.ErrnoException);
    }
  }

  private constructor(
    private readonly process: ChildProcessWithoutNullStreams,
    readonly pid: number,
    readonly command: string,
    private readonly tree: ProcessTree,
    private readonly limits: Limits,
    private readonly interruptFirst = false,
  ) {
    this.stdout = new LineReader(process.stdout, limits.messageSize);
    this.stderr = new LineReader(process.stderr, FIXED_LIMITS.stderrLineSize);
    // Writing to a dead process fails, and its exit says more than the broken pipe does.
    process.stdin.on("error", () => {});
    for (const handle of [process, process.stdin, process.stdout, process.stderr])
      (handle as { unref?(): void }).unref?.();
    const closed = new Promise((resolve) => process.once("close", resolve));
    this.exited = new Promise((resolve) => {
      const end = async (code: number | null, signal: string | null) => {
        this.running = false;
        const exit = { code, signal, after: this.means };
        await new Deadline(DRAIN_MS).race(closed);
        // A large message may have kept us too busy to read what follows it.
        if (process.stdout.isPaused()) await new Deadline(DRAIN_MS).race(closed);
        this.stdout.flush();
        this.stderr.flush();
        resolve(exit);
      };
      // On Windows cross-spawn turns an exit with 1 into an error event, if it could not find the program.
      process.once("exit", end).once("error", () => end(1, null));
    });
  }

  /** For passing bytes on as they are. `stdout` still gets every line. */
  get pipes(): Pick<ChildProcessWithoutNullStreams, "stdin" | "stdout"> {
    return this.process;
  }

  write(text: string): void {
    this.process.stdin.write(text);
  }

  /** The process and all that it has started. */
  members(): TreeMember[] {
    return this.tree.members();
  }

  hasSurvivors(): boolean {
    return this.survivors().length > 0;
  }

  endInput(): void {
    this.process.stdin.end();
  }

  /**
   * Escalates from `first` until the process exits. Then ends the descendants that outlive it, and returns them. Only a watched
   * stop gives them a moment to exit by themselves.
   */
  async stop(first: StopMeans, watched?: WatchedStop): Promise<Descendant[]> {
    const escalation: StopMeans[] = ["stdin", "SIGTERM", "SIGKILL"];
    const steps = escalation.slice(escalation.indexOf(first));
    if (this.interruptFirst && first === "SIGTERM") steps.unshift("SIGINT");
    for (const means of steps) {
      if (!this.running) break;
      this.means = means;
      watched?.announce(means);
      this.endInput();
      if (means !== "stdin") this.tree.signal(means);
      const usualMs = means === "SIGINT" ? INTERRUPTED_MS : this.limits.exitMs;
      await new Deadline(means === "stdin" && watched ? watched.graceMs : usualMs).race(this.exited);
    }
    if (!this.running) await this.exited;
    const leaked = await this.survivorsAfter(watched ? watched.graceMs / 4 : 0);
    let left = leaked;
    for (const name of ["SIGTERM", "SIGKILL"] as const) {
      if (left.length === 0) break;
      this.tree.signal(name, left);
      left = await this.survivorsAfter(ORPHAN_MS);
    }
    for (const pipe of [this.process.stdin, this.process.stdout, this.process.stderr]) pipe.destroy();
    this.tree.release();
    return leaked;
  }

  private survivors(): Descendant[] {
    return this.members().flatMap(({ pid, command, ended }) => (ended ? [] : { pid, command }));
  }

  private async survivorsAfter(ms: number): Promise<Descendant[]> {
    for (const deadline = new Deadline(ms); ; await sleep(20)) {
      const survivors = this.survivors();
      if (survivors.length === 0 || deadline.passed) return survivors;
    }
  }
}

function cannotStart(program: string, cwd: string, error: NodeJS.ErrnoException): NoVerdict {
  const start = `cannot start ${JSON.stringify(program)}`;
  if (!existsSync(cwd))
    return new NoVerdict(`${start}: its working folder ${cwd} does not exist`, { fix: "Check `cwd`." });
  if (error.code === "EACCES") {
    const fix = "Make it executable (chmod +x), or put its interpreter, such as node or python, before it.";
    return new NoVerdict(`${start}: it is not executable`, { fix });
  }
  if (error.code !== "ENOENT") return new NoVerdict(`${start}: ${messageOf(error)}`);
  if (/[\\/]/.test(program) && existsSync(resolve(cwd, program))) {
    const fix = "Install that interpreter. If the file has CRLF line endings, save it with LF.";
    return new NoVerdict(`${start}: the interpreter on its first line was not found`, { fix });
  }
  const fix = /\s/.test(program)
    ? "Give the program and its arguments as separate words."
    : "Install or build it, or give the path to it.";
  return new NoVerdict(`${start}: the program was not found${/[\\/]/.test(program) ? "" : " on PATH"}`, { fix });
}
