import { relative } from "node:path";
import { SUITE_PATTERN } from "../config/files/discover.js";
import type { SuiteSource } from "../config/files/suite-source.js";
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
import type { Selection } from "../suite/expand-tests.js";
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
  suites: { source: Pick<SuiteSource, "read" | "release">; lines: number[]; position: number }[];
  found: number;
  /** Whether these are all the suites of the project. */
  whole: boolean;
  shard?: Shard;
  /** Set under --watch. */
  watchRun?: WatchRun;
  /** The first suite's server. */
  earlyStart?: PrestartedServer;
}

interface PlanOptions extends Pick<Planning, "observer" | "replicas"> {
  /** The command's own flags that a rerun line needs. */
  rerunFlags: string[];
  /** Those of a run that has already begun. */
  hooks?: StepHooks;
}

/** The groups of one valid file. */
export interface PlannedFile {
  groups: Group[];
  /** Makes the same groups anew. Throws `InvalidInput` if something that they need has gone. */
  planAgain(): Promise<Group[]>;
}

/** Validates every file, and plans its tests. Throws if any has a problem. `keep` says what to keep of each file's plan. */
export async function planSuites<Kept>(
  loaded: Loaded,
  flags: RunFlags,
  invocation: Invocation,
  options: PlanOptions,
  keep: (file: PlannedFile) => Kept[],
): Promise<{ groups: Kept[]; planning: Planning }> {
  const { project, over, suites, earlyStart } = loaded;
  // A mistake in the form of any file hides what planning finds, which could be only its consequence.
  const malformed: Problem[] = [];
  for (const layer of [...project.config, ...over]) checkLayer(layer, malformed);
  const badGrep = flags.grep && checkRegExp(flags.grep);
  if (badGrep) malformed.push({ message: `--grep: expected ${badGrep}` });
  const planning = malformed.length === 0 ? planningOf(loaded, flags, invocation, options) : undefined;
  const grep = flags.grep && !badGrep ? new RegExp(toRegExp(flags.grep), "i") : undefined;
  const kept: Kept[][] = [];
  for (const [index, { source, lines, position }] of suites.entries()) {
    const place = await collectingProblems(source.read(), malformed);
    const suite = place && parseSuite(place, project.cwd, malformed);
    if (!planning || !suite || malformed.length > 0) continue;
    const file = { source, selection: { lines, grep, tags: flags.tag ?? [] }, firstOrder: position * ORDERS_PER_FILE };
    planning.planned = file.firstOrder;
    const planned = planSuite(suite, file.selection, planning, index === 0 ? earlyStart : undefined);
    const groups = (await collectingProblems(planned, planning.problems)) ?? [];
    kept.push(keep({ groups, planAgain: replanner(file, planning) }));
    source.release();
  }
  if (!planning || malformed.length > 0) return refuse(malformed, loaded);
  if (planning.problems.length > 0) return refuse(planning.problems, loaded);
  return { groups: kept.flat(), planning };
}

export const keepGroups = ({ groups }: PlannedFile) => groups;

/** This is a function of its own, so that its result holds no reference to the first plan. */
function replanner(
  {
    source,
    selection,
    firstOrder,
  }: Pick<Loaded["suites"][number], "source"> & { selection: Selection; firstOrder: number },
  planning: Planning,
): PlannedFile["planAgain"] {
  return async () => {
    const problems: Problem[] = [];
    const suite = parseSuite(await source.read(), planning.project.cwd, problems);
    source.release();
    const groups = await planSuite(suite, selection, { ...planning, problems, planned: firstOrder });
    if (problems.length > 0) throw new InvalidInput(...problems);
    return groups;
  };
}

async function collectingProblems<T>(work: Promise<T>, problems: Problem[]): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    problems.push(...error.problems);
    return undefined;
  }
}

/** The secrets of all files are learnt first, since a problem quotes its line. */
async function refuse(problems: Problem[], { project, over, suites }: Loaded): Promise<never> {
  for (const { place } of [...project.config, ...over]) registerUncheckedSecrets(place.value, project.redactor);
  for (const { source } of suites) {
    registerUncheckedSecrets((await collectingProblems(source.read(), []))?.value, project.redactor);
    source.release();
  }
  throw new InvalidInput(...problems.slice(0, 1000));
}

function planningOf(loaded: Loaded, flags: RunFlags, invocation: Invocation, options: PlanOptions): Planning {
  const { observer, replicas, rerunFlags } = options;
  const { command, project, over, watchRun } = loaded;
  const strict = flags.strict ?? false;
  const hooks = options.hooks ?? new StepHooks(project, over, strict, observer?.onAttempt);
  const problems = checkGlobalUses(project, hooks);
  const earlier = flags.lastFailed ? lastVerdicts(project.out) : undefined;
  if (earlier?.size === 0)
    problems.push({ message: "--last-failed: no earlier run is kept", fix: "Run once without --last-failed." });
  return {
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
}

export function reportNoTests(loaded: Loaded, flags: RunFlags, { stderr }: Invocation): void {
  stderr.write(`No tests found: ${whyNone(loaded, flags)}.\n`);
}

function whyNone({ suites, found, project: { cwd, root } }: Loaded, { grep, tag, lastFailed }: RunFlags): string {
  if (found === 0)
    return `there is no ${SUITE_PATTERN} file in the folders given, or by default below ${relative(cwd, root) || "this folder"}`;
  if (suites.length === 0) return `shards are split by file, and the other shards got all ${count(found, "file")}`;
  if (lastFailed) return "no test with its current name failed in its last run";
  return grep !== undefined || tag ? "none matches --grep or --tag" : "the suites have none";
}
