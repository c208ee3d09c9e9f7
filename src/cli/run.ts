import { discoverSuites } from "../config/files/discover.js";
import type { LocatedValue } from "../config/files/located-value.js";
import { readHead, readSource } from "../config/files/read-source.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import { openProject } from "../features.js";
import { PrestartedServer, suiteHeader } from "../server/prestarted-server.js";
import { layersOf } from "./flags.js";
import type { Invocation, RunFlags } from "./invocation.js";
import type { Loaded, SuiteCommand } from "./plan-suites.js";
import type { WatchRun } from "./watch/watch-run.js";

/** `wiretrial run` and `mutate`. */
export function runCommand(
  paths: string[],
  flags: RunFlags,
  invocation: Invocation,
  command: SuiteCommand = "run",
  watchRun?: WatchRun,
): Promise<number> {
  const perform = async (loaded: Loaded) => (await import("./run-suites.js")).runSuites(loaded, flags, invocation);
  return withSuites(paths, flags, invocation, command, perform, watchRun);
}

/** Reads the suites for `perform`. This is all that comes before the first server boots, and slow modules load after that. */
export async function withSuites(
  paths: string[],
  flags: RunFlags,
  invocation: Invocation,
  command: SuiteCommand,
  perform: (loaded: Loaded) => Promise<number>,
  watchRun?: WatchRun,
): Promise<number> {
  const { cwd } = invocation;
  const over = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  invocation.exportEnv?.(project.env);
  const discovery = discoverSuites(paths, project);
  if (discovery.danglingLinks.length > 0)
    await (await import("../config/files/dangling-links.js")).refuseDanglingLinks(discovery, project, over);
  const { files } = discovery;
  const part = flags.shard && (await import("./shard.js")).takeShard(flags.shard, files, project, flags);
  const chosen = [...files]
    .map(([file, lines], position) => ({ file, lines, position }))
    .filter(({ file }) => (part?.has(file) ?? true) && (watchRun?.files?.includes(file) ?? true));
  // With a filter, the first suite's server may not be wanted at all.
  const filtered = flags.grep !== undefined || flags.tag || flags.lastFailed;
  const problems: Problem[] = [];
  const suites: Loaded["suites"] = [];
  let earlyStart: PrestartedServer | undefined;
  const boot = (place: LocatedValue) => {
    const { name, layer } = suiteHeader(place, cwd);
    return PrestartedServer.begin(project, [...project.config, layer, ...over], name);
  };
  try {
    for (const [index, { file, lines, position }] of chosen.entries()) {
      try {
        const early = index === 0 && !filtered && (command === "run" || command === "mutate") && lines.length === 0;
        const head = early ? readHead(file, project) : undefined;
        if (head) earlyStart = await boot(head);
        const place = await readSource(file, project);
        if (early && !head) earlyStart = await boot(place);
        suites.push({ place, lines, position });
      } catch (error) {
        if (!(error instanceof InvalidInput)) throw error;
        problems.push(...error.problems);
      }
    }

    const whole = paths.length === 0 && chosen.length === files.size;
    const loaded = {
      whole,
      command,
      project,
      over,
      suites,
      problems,
      earlyStart,
      found: files.size,
      shard: part?.shard,
      watchRun,
    };
    return await perform(loaded);
  } finally {
    await earlyStart?.discard();
  }
}
