import { closeSync, mkdirSync, openSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";

/** The work takes milliseconds, so a lock that is held this long belongs to a process that was killed. */
const STALE_MS = 10_000;

/** Does some brief work while no other process holds the same lock. It may run in an exit handler, so it blocks. */
export function withLock<T>(lock: string, work: () => T): T {
  mkdirSync(dirname(lock), { recursive: true });
  const start = Date.now();
  const heldSince = () => Math.min(start, statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? start);
  while (!tryToCreate(lock) && Date.now() - heldSince() < STALE_MS)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  try {
    return work();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

/** A file, since removing a folder is far slower on some file systems, and `record` locks at every call. */
function tryToCreate(lock: string): boolean {
  try {
    closeSync(openSync(lock, "wx"));
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // Windows gives EPERM for a file that another process is deleting.
    if (code === "EEXIST" || (code === "EPERM" && process.platform === "win32")) return false;
    throw error;
  }
}
