import { relative } from "node:path";
import { SUITE_PATTERN } from "../config/files/discover.js";
import type { LocatedValue } from "../config/files/located-value.js";
import type { Project } from "../config/project.js";
import { registerUncheckedSecrets } from "../config/register-secrets.js";
import type { Layer } from "../config/settings.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import type { Shard } from "../core/events.js";
import { checkRegExp, toRegExp } from "../core/operators.js";
import { count } from "../core/text.js";
import { loadAgents } from "../features.js";
import { lastVerdicts } from "../runner/last-verdicts.js";
import { ORDERS_PER_FILE } from "../runner/shards.js";
import type { Group } from "../runner/test-group.js";
import type { PrestartedServer } from "../server/prestarted-server.js";
import { StubUsage } from "../server/unused-stubs.js";
import { StepHooks } from "../steps/step-hooks.js";
import { checkGlobalUses } from "../suite/check-references.js";
import { checkLayer, parseSuite } from "../suite/parse-suite.js";
import { type Planning, planSuite } from "../suite/plan.js";
import { ModelUsage } from "../suite/plan-agent.js";
import { Snapshots } from "../suite/snapshots.js";
import { rerunCommand } from "./flags.js";
import type { Invocation, RunFlags } from "./invocation.js";
import type { WatchRun } from "./watch/watch-run.js";

export type SuiteCommand = "run" | "mutate" | "load" | "hosts";

export interface Loaded {
  command: SuiteCommand;
  project: Project;
  over: Layer[];
  /** `position` is the file's index among all that were `found`. A shard takes only some of them. */
  suites: { place: LocatedValue; lines: number[]; position: number }[];
  found: number;
  /** Whether these are all the suites of the project. */
  whole: boolean;
  shard?: Shard;
  /** Set under --watch. */
  watchRun?: WatchRun;
  /** Problems with files that could not be read. */
  problems: Problem[];
  /** The first suite's server. */
  earlyStart?: PrestartedServer;
}

interface PlanOptions extends Pick<Planning, "observer" | "replicas"> {
  /** The command's own flags that a rerun line needs. */
  rerunFlags: string[];
  /** Those of a run that has already begun. */
  hooks?: StepHooks;
}

/** Validates every file, and plans its tests. Throws if any has a problem. */
export async function planSuites(loaded: Loaded, flags: RunFlags, invocation: Invocation, options: PlanOptions) {
  const { observer, replicas, rerunFlags } = options;
  const { command, project, over, suites, problems, earlyStart, watchRun } = loaded;
  const layers = [...project.config, ...over];
  const stopIfInvalid = () => {
    if (problems.length === 0) return;
    for (const { place } of [...layers, ...suites]) registerUncheckedSecrets(place.value, project.redactor);
    throw new InvalidInput(...problems.slice(0, 1000));
  };
  for (const layer of layers) checkLayer(layer, problems);
  const badGrep = flags.grep && checkRegExp(flags.grep);
  if (badGrep) problems.push({ message: `--grep: expected ${badGrep}` });
  const parsed = suites.map(({ place, ...rest }) => ({ suite: parseSuite(place, project.cwd, problems), ...rest }));
  stopIfInvalid();

  const strict = flags.strict ?? false;
  const hooks = options.hooks ?? new StepHooks(project, over, strict, observer?.onAttempt);
  problems.push(...checkGlobalUses(project, hooks));
  const earlier = flags.lastFailed ? lastVerdicts(project.out) : undefined;
  if (earlier?.size === 0)
    problems.push({ message: "--last-failed: no earlier run is kept", fix: "Run once without it." });
  const planning: Planning = {
    project,
    hooks,
    over,
    problems,
    planned: 0,
    stubs: new StubUsage(),
    whole: loaded.whole,
    strict,
    loadAgents,
    under: [],
    usage: flags.live ? new ModelUsage() : undefined,
    observer,
    earlier,
    repeat: flags.repeat,
    replicas,
    onSettings: watchRun && ((suite, settings) => watchRun.uses(suite.file, settings, project)),
    snapshots: (source, names) => new Snapshots(source, flags.update ?? false, project.limits, names),
    rerun: (path, revision) =>
      rerunCommand(
        [command, ...(path ? [path.startsWith("-") ? `./${path}` : path] : []), ...rerunFlags],
        flags,
        invocation,
        revision,
      ),
  };
  const grep = flags.grep ? new RegExp(toRegExp(flags.grep), "i") : undefined;
  let groups: Group[] = [];
  for (const [index, { suite, lines, position }] of parsed.entries()) {
    planning.planned = position * ORDERS_PER_FILE;
    const selection = { lines, grep, tags: flags.tag ?? [] };
    try {
      groups = groups.concat(await planSuite(suite, selection, planning, index === 0 ? earlyStart : undefined));
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      problems.push(...error.problems);
    }
  }
  stopIfInvalid();
  return { groups, planning };
}

export function reportNoTests(loaded: Loaded, flags: RunFlags, { stderr }: Invocation): void {
  stderr.write(`No tests found: ${whyNone(loaded, flags)}.\n`);
}

function whyNone({ suites, found, project: { cwd, root } }: Loaded, { grep, tag, lastFailed }: RunFlags): string {
  if (found === 0)
    return `there is no ${SUITE_PATTERN} file in the folders given, or by default below ${relative(cwd, root) || "this folder"}`;
  if (suites.length === 0) return `shards split by file, and the others take all ${count(found, "file")}`;
  if (lastFailed) return "none failed when it last ran under its present name";
  return grep !== undefined || tag ? "none matches --grep or --tag" : "the suites have none";
}
