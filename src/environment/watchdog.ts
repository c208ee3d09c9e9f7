import { spawn } from "node:child_process";
import type { Socket } from "node:net";

// A shell starts in a millisecond, where Node would compete with the server for a tenth of a second.
const SCRIPT = `
read -r _
kill -s KILL -- "-$1"
for file in $(grep -lsF "$2" /proc/[0-9]*/environ); do
  pid=\${file#/proc/}
  grep -qsF "$2" "$file" && kill -s KILL "\${pid%/environ}"
done`;

/**
 * Ends a process group, and whatever carries its marker, if we die first. The watchdog waits on a pipe that the system
 * closes when we are gone, however that happens. Returns the function that dismisses it.
 */
export function postWatchdog(group: number, marker: string): () => void {
  if (process.platform === "win32") return () => {};
  const watchdog = spawn("/bin/sh", ["-c", SCRIPT, "wiretrial-watchdog", `${group}`, marker], {
    cwd: "/",
    detached: true,
    env: { PATH: process.env.PATH },
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.on("error", () => {}).unref();
  (watchdog.stdin as Socket).unref();
  return () => void watchdog.kill("SIGKILL");
}
