import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { memoryOf, readProc, statusOf } from "./proc.js";
import type { ProcessTree, TreeMember } from "./process-tree.js";
import { killIfAbandoned } from "./watchdog.js";

/** The tree of a process that leads a group: that group, and the processes that left it but carry its marker. */
export function processGroupOf(leader: number, marker: string): ProcessTree {
  return {
    members: () => (process.platform === "linux" ? fromProc(leader, marker) : fromPs(leader, marker)),
    signal(name, strays = []) {
      for (const target of [-leader, ...strays.map(({ pid }) => pid)]) signal(target, name);
    },
    release: killIfAbandoned(leader, marker),
  };
}

function fromProc(wanted: number, marker: string): TreeMember[] {
  const ownStart = Number(statusOf(process.pid).started);
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => {
    const { ended, group, started } = statusOf(pid);
    // A process that started before us cannot be our descendant, so its environment need not be read.
    if (Number(started) < ownStart) return [];
    if (group !== wanted && !readProc(pid, "environ").includes(marker)) return [];
    return [{ pid, command: readProc(pid, "cmdline").replaceAll("\0", " ").trim(), ended, memory: memoryOf(pid) }];
  });
}

/** For macOS, which has no `/proc`. */
function fromPs(wanted: number, marker: string): TreeMember[] {
  // With `e`, the environment follows the command with nothing between them. It may hold secrets, so it is listed apart.
  const marked = ps("axeww", "pid", "command").filter((line) => line.includes(` ${marker}=`));
  const markedPids = marked.map((line) => Number.parseInt(line, 10));
  return ps("axww", "pid", "pgid", "rss", "stat", "command").flatMap((line) => {
    const [, pid, group, rss, state = "", command = ""] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(.*)/.exec(line) ?? [];
    if (Number(group) !== wanted && !markedPids.includes(Number(pid))) return [];
    return [{ pid: Number(pid), command, ended: state.startsWith("Z"), memory: Number(rss) * 1024 }];
  });
}

function ps(options: string, ...columns: string[]): string[] {
  const args = [options, ...columns.flatMap((name) => ["-o", `${name}=`])];
  return spawnSync("ps", args, { encoding: "utf8", maxBuffer: Infinity }).stdout?.split("\n") ?? [];
}

/** Ignores errors, since the process may have just ended. */
function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {}
}
