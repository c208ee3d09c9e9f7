import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { memoryOf, readProc, statusOf } from "./proc.js";

export interface Descendant {
  pid: number;
  command: string;
}

/** The live processes in a process group, and on Linux also those that left it but carry its marker. Windows has no groups. */
export function findDescendants(group: number, marker: string): Descendant[] {
  return listGroup(group, marker).flatMap(({ pid, command, ended }) => (ended ? [] : { pid, command }));
}

export interface GroupMember extends Descendant {
  /** It has exited, and its parent has not collected its status. */
  ended: boolean;
  /** In bytes. On Linux it includes swap, and leaves out mapped files, which the system can drop at any time. */
  memory: number;
}

/** Like `findDescendants`, but with those that have exited and are still listed. */
export function listGroup(group: number, marker: string): GroupMember[] {
  if (process.platform === "linux") return fromProc(group, marker);
  if (process.platform === "win32") return [];
  const { stdout } = spawnSync("ps", ["-A", "-o", "pid=,pgid=,rss=,stat=,command="], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  return [...(stdout ?? "").matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(.*)$/gm)]
    .filter(([, , pgid]) => Number(pgid) === group)
    .map(([, pid, , rss, state = "", command = ""]) => ({
      pid: Number(pid),
      command,
      ended: state.startsWith("Z"),
      memory: Number(rss) * 1024,
    }));
}

function fromProc(wanted: number, marker: string): GroupMember[] {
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

/** Ignores errors, since the process may have just ended. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {}
}

/** Windows has neither groups nor signals. There a server is often the child of a `.cmd` script, so the tree is ended. */
export function signalGroup(leader: number, name: NodeJS.Signals): void {
  if (process.platform === "win32") spawnSync("taskkill", ["/pid", `${leader}`, "/t", "/f"], { stdio: "ignore" });
  else signal(-leader, name);
}
