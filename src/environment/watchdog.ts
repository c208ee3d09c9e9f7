import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { basename, dirname } from "node:path";

// A shell script, because a shell starts in a millisecond. Node would compete with the server for a tenth of a second.
// The last line is for macOS, which has no /proc. `[1]` keeps grep from finding itself.
const KILL_SCRIPT = `
read -r _
kill -s KILL -- "-$1"
for file in $(grep -lsF "$2" /proc/[0-9]*/environ); do
  pid=\${file#/proc/}
  grep -qsF "$2" "$file" && kill -s KILL "\${pid%/environ}"
done
[ -e /proc/self/environ ] || kill -s KILL $(ps axeww -o pid= -o command= | grep " $2=[1]" | awk '{ print $1 }')`;

// $1 is the file that marks a folder as redacted, and $2 is the one file to keep. Servers that are being killed at the same time
// may still write, so the script empties the folders twice.
const EMPTY_SCRIPT = `
names=$(cat)
empty() {
  found=
  for name in $names; do
    [ -d "./$name" ] && [ ! -e "./$name/$1" ] || continue
    found=1
    chmod -R u+rwX "./$name"
    find "./$name" -mindepth 1 -maxdepth 1 ! -name "$2" -exec rm -rf {} +
  done
  [ "$found" ]
}
empty "$@" && sleep 1 && empty "$@"`;

/** The same for Windows, which has no such shell. Its working folder could not be deleted, so it is given the parent by name. */
const EMPTY_SCRIPT_FOR_NODE = `
const [done, spared, parent] = process.argv.slice(1);
let names = "";
function empty() {
  const folders = names.split("\\n").filter(Boolean).map((name) => path.join(parent, name));
  const found = folders.filter((folder) => fs.existsSync(folder) && !fs.existsSync(path.join(folder, done)));
  for (const folder of found)
    for (const name of fs.readdirSync(folder).filter((each) => each !== spared))
      fs.rm(path.join(folder, name), { recursive: true, force: true, maxRetries: 5 }, () => {});
  return found.length > 0;
}
process.stdin.on("data", (text) => (names += text)).on("error", () => {});
process.stdin.on("close", () => empty() && setTimeout(empty, 1000));`;

const inShell = (script: string, ...args: string[]) => ["/bin/sh", "-c", script, "wiretrial-watchdog", ...args];

/** Starts a process that waits on a pipe from us. The system closes that pipe when we exit, however that happens. */
function startWatchdog([program = "", ...args]: string[], cwd: string) {
  const watchdog = spawn(program, args, {
    cwd,
    detached: true,
    env: { PATH: process.env.PATH },
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.on("error", () => {}).unref();
  (watchdog.stdin as Socket).on("error", () => {}).unref();
  return watchdog;
}

/** If we die first, kills a process group and every process that carries its marker. Returns a function that cancels this. */
export function killIfAbandoned(group: number, marker: string): () => void {
  const watchdog = startWatchdog(inShell(KILL_SCRIPT, `${group}`, marker), "/");
  return () => void watchdog.kill("SIGKILL");
}

/** One watchdog serves all the folders in a parent. It stays this long when idle, since another folder usually follows at once. */
const IDLE_MS = 1000;
const folderWatchdogs = new Map<string, { watchdog: ReturnType<typeof startWatchdog>; folders: Set<string> }>();

/**
 * Empties a folder, except for the file `spared`, if we die before we have removed it or written the file `done` in it. Until
 * then it may hold secrets that only this process can redact. Its name must have no spaces. Returns a function that ends the
 * watch.
 */
export function emptyIfAbandoned(folder: string, { done, spared }: { done: string; spared: string }): () => void {
  const parent = dirname(folder);
  const entry = folderWatchdogs.get(parent) ?? {
    watchdog:
      process.platform === "win32"
        ? startWatchdog(
            [process.execPath, "-e", EMPTY_SCRIPT_FOR_NODE, done, spared, parent],
            dirname(process.execPath),
          )
        : startWatchdog(inShell(EMPTY_SCRIPT, done, spared), parent),
    folders: new Set<string>(),
  };
  folderWatchdogs.set(parent, entry);
  entry.folders.add(folder);
  entry.watchdog.stdin.write(`${basename(folder)}\n`);
  const dismissIfIdle = () => {
    if (entry.folders.size > 0 || folderWatchdogs.get(parent) !== entry) return;
    folderWatchdogs.delete(parent);
    entry.watchdog.stdin.end();
  };
  return () => {
    if (entry.folders.delete(folder) && entry.folders.size === 0) setTimeout(dismissIfIdle, IDLE_MS).unref();
  };
}
