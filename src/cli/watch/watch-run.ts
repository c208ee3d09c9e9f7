import { fork } from "node:child_process";
import { once } from "node:events";
import type { Project } from "../../config/project.js";
import type { Settings } from "../../config/settings.js";

// What the watcher sends to the process of one run. Each run is a new process, so that nothing of an earlier run, such as a
// module that a suite imported, is left in it.

export interface WatchRunRequest {
  /** The suites to run. Absent for all. */
  files?: string[];
  first: boolean;
}

/** A file that the watcher learns of only from a run: a suite's template or package, or the `envFile` of a host's config. */
export interface FileDependency {
  path: string;
  /** Absent if all suites use it. */
  suite?: string;
}

export interface WatchRun extends WatchRunRequest {
  /** Tells the watcher which template a suite copies, and which archive it installs. */
  uses(suite: string, settings: Settings, project: Project): void;
}

export function startWatchRun(argv: string[], request: WatchRunRequest, onUse: (use: FileDependency) => void) {
  const child = fork(process.argv[1] ?? "", ["run", "--watched", ...argv.slice(1)]);
  child.on("message", (use) => onUse(use as FileDependency));
  // Ignore errors: the child may have ended before it read the request, as on Ctrl-C.
  child.send(request, () => {});
  // On Windows the console gives Ctrl-C to the child too, and a signal from us would end it with no teardown.
  return { ended: once(child, "exit"), interrupt: () => process.platform !== "win32" && child.kill("SIGINT") };
}
