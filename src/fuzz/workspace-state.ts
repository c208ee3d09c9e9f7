import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isSystemError } from "../environment/file-error.js";

/** Logs, and the files that git and SQLite touch even when they only read. The pattern must also work in `grep -E`. */
export const INCIDENTAL = /(^|\/)(logs?|\.git|__pycache__)(\/|$)|\.log(\.[0-9]+)?$|-(shm|wal|journal)$/;

const MAX_ENTRIES = 2000;
const LARGEST_READ = 2 ** 20;

/** What a workspace holds, by relative path. The path of a folder ends in a slash. */
export type WorkspaceState = Map<string, { stamp: string; content: string; size: number }>;

export interface FileChange {
  kind: "created" | "changed" | "removed";
  path: string;
  shrank: boolean;
}

/** Links are left out, since they may lead anywhere. A file is read only if it was touched since `earlier`. */
export function stateOf(workspace: string, earlier?: WorkspaceState): WorkspaceState {
  const state: WorkspaceState = new Map();
  const waiting = [""];
  for (let path = waiting.shift(); path !== undefined && state.size < MAX_ENTRIES; path = waiting.shift()) {
    try {
      const full = join(workspace, path);
      const stats = lstatSync(full);
      if (stats.isDirectory()) {
        state.set(`${path || "."}/`, { stamp: "", content: "", size: 0 });
        const inside = readdirSync(full).map((name) => (path ? `${path}/${name}` : name));
        waiting.push(
          ...inside
            .filter((each) => !INCIDENTAL.test(each))
            .sort()
            .slice(0, MAX_ENTRIES),
        );
      } else if (stats.isFile()) {
        const [stamp, known] = [`${stats.size} ${stats.ctimeMs}`, earlier?.get(path)];
        const read = () =>
          stats.size > LARGEST_READ ? stamp : createHash("sha1").update(readFileSync(full)).digest("hex");
        state.set(path, known?.stamp === stamp ? known : { stamp, content: read(), size: stats.size });
      }
    } catch (error) {
      // The server may remove or lock a file at any moment.
      if (!isSystemError(error)) throw error;
    }
  }
  return state;
}

export function changesBetween(before: WorkspaceState, after: WorkspaceState, ignored: string[]): FileChange[] {
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((path) => {
    const [old, now] = [before.get(path), after.get(path)];
    if (old?.content === now?.content || ignored.some((log) => log === path || log.startsWith(path))) return [];
    return {
      kind: old ? (now ? "changed" : "removed") : "created",
      path,
      shrank: !!old && !!now && now.size < old.size,
    };
  });
}
