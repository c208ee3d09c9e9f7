import { discoverSuites } from "../config/files/discover.js";
import { SuiteSource } from "../config/files/suite-source.js";
import type { Project } from "../config/project.js";
import type { Layer } from "../config/settings.js";
import { InvalidInput } from "../core/errors.js";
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

/** Finds the suites for `perform`. This is all that comes before the first server boots, and slow modules load after that. */
export async function withSuites(
  paths: string[],
  flags: RunFlags,
  invocation: Invocation,
  command: SuiteCommand,
  perform: (loaded: Loaded) => Promise<number>,
  watchRun?: WatchRun,
): Promise<number> {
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
  const suites = chosen.map(({ file, ...rest }) => ({ source: new SuiteSource(file, project), ...rest }));
  const [first] = suites;
  const startsEarly = first?.lines.length === 0 && !filtered && (command === "run" || command === "mutate");
  const earlyStart = startsEarly ? await startEarly(first.source, project, over) : undefined;
  try {
    const whole = paths.length === 0 && chosen.length === files.size;
    const loaded = {
      whole,
      command,
      project,
      over,
      suites,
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

async function startEarly(source: SuiteSource, project: Project, over: Layer[]): Promise<PrestartedServer | undefined> {
  try {
    const { name, layer } = suiteHeader(source.head() ?? (await source.read()), project.cwd);
    return await PrestartedServer.begin(project, [...project.config, layer, ...over], name);
  } catch (error) {
    // Planning reads the file again, and reports this with the problems of the other files.
    if (error instanceof InvalidInput) return undefined;
    throw error;
  }
}
