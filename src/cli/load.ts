import { placeWithoutFile } from "../config/files/located-value.js";
import { earlyVariables } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import { InvalidInput } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { TestGenerator } from "../init/test-generator.js";
import { load, remoteProblem } from "../load/load.js";
import type { LoadOptions } from "../load/running-load.js";
import type { Run } from "../runner/run.js";
import { countTests } from "../runner/test-group.js";
import { replicasProblem } from "../server/replicas.js";
import type { ServerPlan } from "../server/session.js";
import { isSuiteGroup } from "../suite/plan.js";
import { execute } from "./execute.js";
import { flagWords, rerunCommand } from "./flags.js";
import { limitHeapGrowth } from "./heap-growth.js";
import type { Invocation, LoadFlags } from "./invocation.js";
import { DEFAULT_CLIENTS, DEFAULT_LOAD_SECONDS } from "./load-flags.js";
import { keepGroups, type Loaded, planSuites, reportNoTests } from "./plan-suites.js";
import { withSuites } from "./run.js";
import { planServer } from "./server-plan.js";

/** A generated call that takes longer would hold up the clients for most of the load. */
const SLOWEST_GENERATED_MS = 2000;

/** `wiretrial load`. */
export function loadCommand(paths: string[], flags: LoadFlags, invocation: Invocation): Promise<number> {
  limitHeapGrowth();
  return withSuites(paths, flags, invocation, "load", (loaded) => loadSuites(loaded, paths, flags, invocation));
}

async function loadSuites(loaded: Loaded, paths: string[], flags: LoadFlags, invocation: Invocation): Promise<number> {
  const { project, over } = loaded;
  const { clients, rate, duration: durationMs = DEFAULT_LOAD_SECONDS * 1000, maxP95, replicas, grep, tag } = flags;
  const inMs = (ms?: number) => (ms === undefined ? undefined : ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`);
  const words = flagWords({
    clients: clients?.toString(),
    rate: rate?.toString(),
    duration: inMs(flags.duration),
    "max-p95": inMs(maxP95),
    replicas: replicas?.toString(),
  });
  const rerun = rerunCommand(
    ["load", ...paths, ...flagWords({ grep, tag, protocol: flags.protocol }), ...words],
    flags,
    invocation,
  );
  const options: LoadOptions = {
    clients: clients ?? DEFAULT_CLIENTS,
    isPaceChosen: (clients ?? rate) !== undefined,
    rate,
    durationMs,
    maxP95Ms: maxP95,
    replicas,
    rerun,
  };

  function refuseUnfit(settings: Settings): void {
    const address = earlyVariables(project, settings.vars).text(settings.server.url ?? "");
    const problem = remoteProblem(address, options) ?? (replicas && replicasProblem(settings));
    if (problem) throw new InvalidInput(problem);
  }

  if (loaded.found > 0 || paths.length > 0) {
    const { groups, planning } = await planSuites(loaded, flags, invocation, { rerunFlags: words }, keepGroups);
    for (const { plan, host } of groups.filter(isSuiteGroup)) if (host) refuseUnfit(plan.settings);
    const planned = countTests(groups);
    if (planned === 0) reportNoTests(loaded, flags, invocation);
    return execute(
      { command: "load", planned, perform: (run) => load(run, groups, options) },
      planning,
      flags,
      invocation,
    );
  }

  const plan = planServer(project, over, ["load", ...words], flags, invocation);
  refuseUnfit(plan.settings);
  async function perform(run: Run): Promise<void> {
    const tests = await readOnlyTests(run, plan);
    if (!tests) return;
    const source = { read: async () => placeWithoutFile({ name: "read-only calls", tests }), release() {} };
    const suites = [{ source, lines: [], position: 1 }];
    const { groups } = await planSuites(
      { ...loaded, suites },
      flags,
      invocation,
      {
        rerunFlags: words,
        hooks: plan.hooks,
      },
      keepGroups,
    );
    await load(run, groups, { ...options, slowestMs: SLOWEST_GENERATED_MS });
  }
  return execute({ command: "load", planned: 0, perform }, plan, flags, invocation);
}

/**
 * The calls that `init` would write. They expect no values: one that held still for a single client, such as a count of sessions,
 * may rightly change under load.
 */
async function readOnlyTests(run: Run, plan: ServerPlan): Promise<JsonObject[] | undefined> {
  const generator = new TestGenerator(run, plan, "load", []);
  if (!(await generator.firstRound())) return undefined;
  return generator.tests().drafts.map(({ name, skip, failsWhen, before = [], step }) => {
    const test = { name, skip, failsWhen, ...(before.length > 0 ? { steps: [...before, step] } : step) };
    return JSON.parse(JSON.stringify(test));
  });
}
