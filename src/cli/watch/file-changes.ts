import { once } from "node:events";
import { normalize } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type FSWatcher, watch } from "chokidar";
import { messageOf } from "../../core/text.js";
import { inert } from "../../report/paint.js";
import type { RedirectedOutputDetector } from "./redirected-output-detector.js";
import type { WatchedFiles } from "./watched-files.js";

/** An editor saves in several steps, and a formatter or a checkout touches many files. */
const QUIET_MS = 150;
/** A file that never stops changing must not hold up the rest. */
const LONGEST_WAIT_MS = 2000;

/** The files that changed since the last `take`. */
export class FileChanges {
  /** Called at each change. */
  onChange = () => {};
  /** For each file, whether it is new. */
  private readonly pending = new Map<string, boolean>();
  private readonly watcher: FSWatcher;
  private lastAt = 0;

  static async begin(watched: WatchedFiles, output: RedirectedOutputDetector): Promise<FileChanges> {
    const changes = new FileChanges(watched, output, watched.search());
    await once(changes.watcher, "ready").catch(() => {});
    return changes;
  }

  private constructor(watched: WatchedFiles, output: RedirectedOutputDetector, named: string[]) {
    this.watcher = watch([watched.root, ...named], {
      // Here chokidar writes paths with forward slashes, on Windows too.
      ignored: (path, stats) => watched.ignores(normalize(path), stats),
      ignoreInitial: true,
      alwaysStat: true,
      ignorePermissionErrors: true,
    });
    this.watcher.on("error", (error) =>
      process.stderr.write(`Some files are not watched: ${inert(messageOf(error))}\n`),
    );
    this.watcher.on("all", (event, path, stats) => {
      if (event.endsWith("Dir") || watched.ignores(path, stats) || output.holds(path, stats)) return;
      // A file that was created and then deleted, such as an editor's temporary file, is not a change.
      if (event === "unlink" && this.pending.get(path)) this.pending.delete(path);
      else if (!this.pending.has(path)) this.pending.set(path, event === "add");
      this.lastAt = performance.now();
      this.onChange();
    });
  }

  get any(): boolean {
    return this.pending.size > 0;
  }

  include(path: string): void {
    this.watcher.add(path);
  }

  async take(): Promise<string[]> {
    const giveUpAt = performance.now() + LONGEST_WAIT_MS;
    do await sleep(QUIET_MS);
    while (performance.now() < Math.min(this.lastAt + QUIET_MS, giveUpAt));
    const paths = [...this.pending.keys()];
    this.pending.clear();
    return paths;
  }
}
