import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export interface Descendant {
  pid: number;
  command: string;
}

/** The live processes in a process group, and on Linux also those that left it but carry its marker. */
export function findDescendants(group: number, marker: string): Descendant[] {
  if (process.platform === "linux") return fromProc(group, marker);
  const { stdout } = spawnSync("ps", ["-A", "-o", "pid=,pgid=,stat=,command="], { encoding: "utf8" });
  return [...(stdout ?? "").matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)$/gm)]
    .filter(([, , pgid]) => Number(pgid) === group)
    .map(([, pid, , command = ""]) => ({ pid: Number(pid), command }));
}

function fromProc(group: number, marker: string): Descendant[] {
  return readdirSync("/proc").flatMap((pid) => {
    if (!/^\d+$/.test(pid)) return [];
    const stat = read(pid, "stat");
    const [state, , pgid] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (state === "Z" || (Number(pgid) !== group && !read(pid, "environ").includes(marker))) return [];
    return [{ pid: Number(pid), command: read(pid, "cmdline").replaceAll("\0", " ").trim() }];
  });
}

/** A process may end at any moment, and those of other users are closed to us. */
function read(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** Signals a process, or with a negative id a group. One that has just ended needs no signal. */
export function signal(id: number, name: NodeJS.Signals): void {
  try {
    process.kill(process.platform === "win32" ? Math.abs(id) : id, name);
  } catch {}
}

/** Tells a process from a later one with the same id, where the system says when each started. */
export function identityOf(pid: number): string {
  const stat = read(`${pid}`, "stat");
  const [state, ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return state === "Z" ? "" : `${pid}:${rest[18] ?? ""}`;
}

export function isRunning(identity: string): boolean {
  const pid = Number.parseInt(identity, 10);
  try {
    return pid > 0 && identityOf(pid) === identity && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
