import { inert } from "../report/paint.js";
import type { Run } from "../runner/run.js";
import { countTests } from "../runner/test-group.js";
import { reportFlakyTests } from "../suite/flaky-tests.js";
import type { Observer } from "../suite/step-observer.js";
import { DEFAULT_WORKERS, execute } from "./execute.js";
import { flagWords } from "./flags.js";
import type { Invocation, RunFlags } from "./invocation.js";
import { lazyGroups } from "./lazy-groups.js";
import type { Loaded } from "./plan-suites.js";
import { planSuites, reportNoTests } from "./plan-suites.js";

/** `wiretrial run` and `mutate`, once the suites have been found. */
export async function runSuites(loaded: Loaded, flags: RunFlags, invocation: Invocation) {
  const { command, project, shard } = loaded;
  const { repeat, replicas } = flags;
  const observer = await observerOf(loaded, flags);
  const rerunFlags = flagWords({ repeat: repeat?.toString(), replicas: replicas?.toString() });
  const { groups, planning } = await planSuites(
    loaded,
    flags,
    invocation,
    { observer, replicas, rerunFlags },
    lazyGroups(project.limits.keptTests),
  );
  if (planning.usage) invocation.stderr.write(`${inert(project.redactor.text(planning.usage.text))}\n`);

  if (shard?.minCoverage !== undefined)
    invocation.stderr.write("--min-coverage applies when `wiretrial report` merges the shards.\n");

  const planned = countTests(groups);
  if (planned === 0) reportNoTests(loaded, flags, invocation);
  const options = { workers: flags.workers ?? DEFAULT_WORKERS, bail: flags.bail };
  const perform = async (run: Run) => {
    await run.groups(groups, options);
    if (flags.repeat) reportFlakyTests(run.log, run.report().tests);
    if (!run.signal.aborted) await observer?.onRunEnd(run);
  };
  return execute({ command, planned, perform, shard }, planning, flags, invocation);
}

async function observerOf(
  { command, shard, watchRun }: Loaded,
  { coverage, minCoverage, minScore }: RunFlags,
): Promise<Observer | undefined> {
  if (command === "mutate") return (await import("../mutate/mutate.js")).mutationObserver(minScore);
  if (!coverage && minCoverage === undefined) return undefined;
  // The minimum applies to all suites together, so a shard or a partial watch run does not enforce it.
  const partial = shard ?? watchRun?.files;
  return (await import("../suite/coverage/observer.js")).coverageObserver({
    minimum: partial ? undefined : minCoverage,
  });
}
