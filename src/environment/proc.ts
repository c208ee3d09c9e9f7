import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Reads a file of Linux's `/proc`. Returns "" if the process has ended or is not ours to read, or if there is no `/proc`. */
export function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** `started` is in clock ticks since boot, and is empty if the system does not provide it. */
export function statusOf(pid: number): { ended: boolean; group: number; started: string } {
  const stat = readProc(pid, "stat");
  // The program's name comes first, and may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { ended: fields[0] === "Z", group: Number(fields[2]), started: fields[19] ?? "" };
}

/** The memory that a process has written to, in bytes. */
export function memoryOf(pid: number): number {
  const sizes = readProc(pid, "status").matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB/gm);
  return [...sizes].reduce((sum, [, kilobytes]) => sum + Number(kilobytes) * 1024, 0);
}

/** The numbers of a process's open files and sockets. Empty wherever `readProc` would be. */
export function descriptorsOf(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/fd`);
  } catch {
    return [];
  }
}

/** What a descriptor stands for: a path, or a kind such as `socket`. Undefined if it has just been closed. */
export function targetOf(pid: number, descriptor: string): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/fd/${descriptor}`).replace(/:\[\d+\]$/, "");
  } catch {
    return undefined;
  }
}

/** How many files and sockets a process may have open. */
export function descriptorLimitOf(pid: number): number {
  return Number(/^Max open files\s+(\d+)/m.exec(readProc(pid, "limits"))?.[1] ?? Number.POSITIVE_INFINITY);
}
