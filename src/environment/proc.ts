import { readFileSync } from "node:fs";

/** A file of Linux's `/proc`. A process may end at any moment, those of other users are closed to us, and other systems have none. */
export function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** `started` counts clock ticks since the machine did, and is empty where the system does not say. */
export function statusOf(pid: number): { ended: boolean; group: number; started: string } {
  const stat = readProc(pid, "stat");
  // The program's name comes first, and may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { ended: fields[0] === "Z", group: Number(fields[2]), started: fields[19] ?? "" };
}
