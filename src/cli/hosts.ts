import type { Project } from "../config/project.js";
import { mergeLayers } from "../config/settings.js";
import { InvalidInput } from "../core/errors.js";
import { groupBy } from "../core/group-by.js";
import { nearest } from "../core/nearest-name.js";
import { openProject } from "../features.js";
import { ADAPTERS } from "../hosts/adapters/all.js";
import { findHost } from "../hosts/host-process.js";
import { type HostChoice, runHosts } from "../hosts/hosts.js";
import { countTests } from "../runner/test-group.js";
import { isSuiteGroup } from "../suite/plan.js";
import { execute } from "./execute.js";
import { flagWords, layersOf, rerunCommand } from "./flags.js";
import type { HostsFlags, Invocation } from "./invocation.js";
import { keepGroups, type Loaded, planSuites } from "./plan-suites.js";
import { withSuites } from "./run.js";
import { planServer } from "./server-plan.js";

/** `wiretrial hosts`. */
export async function hostsCommand(ids: string[], flags: HostsFlags, invocation: Invocation): Promise<number> {
  if (flags.protocol)
    throw new InvalidInput({
      message: "--protocol has no effect, since the host chooses the revision",
      fix: "Remove --protocol.",
    });
  if (flags.calls)
    return withSuites(flags.calls, flags, invocation, "hosts", (loaded) => withCalls(ids, loaded, flags, invocation));
  const over = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const hosts = chooseHosts(ids, project, flags, invocation);
  const plan = planServer(project, over, ["hosts"], flags, invocation);
  return execute(
    { command: "hosts", planned: hosts.length, perform: (run) => runHosts(run, plan, hosts) },
    plan,
    flags,
    invocation,
  );
}

async function withCalls(ids: string[], loaded: Loaded, flags: HostsFlags, invocation: Invocation): Promise<number> {
  const { project, over } = loaded;
  const hosts = chooseHosts(ids, project, flags, invocation);
  const { groups, planning } = await planSuites(loaded, flags, invocation, { rerunFlags: [] }, keepGroups);
  // The host chooses the revision, so a test that is planned in several runs once.
  const suites = groupBy(groups.filter(isSuiteGroup), ({ tests }) =>
    tests.map(({ info }) => [info.file, info.name]),
  ).map(([first]) => first);
  if (suites.length === 0)
    throw new InvalidInput({
      message: "--calls names no test that calls a tool",
      fix: "Give it a suite file, or a folder of them.",
    });
  const plan = { ...planning, settings: mergeLayers([...project.config, ...over]), rerun: undefined };
  const planned = hosts.length * (suites.length + countTests(suites));
  return execute(
    { command: "hosts", planned, perform: (run) => runHosts(run, plan, hosts, suites) },
    planning,
    flags,
    invocation,
  );
}

/** The named hosts, or else all that are installed. */
function chooseHosts(ids: string[], project: Project, flags: HostsFlags, invocation: Invocation): HostChoice[] {
  const known = ADAPTERS.map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined)
    throw new InvalidInput({
      message: `there is no host "${unknown}"`,
      fix: `${nearest(unknown, known)} The hosts are ${known.join(", ")}.`.trim(),
    });
  const all = ADAPTERS.map((adapter) => ({
    adapter,
    program: findHost(adapter, project),
    rerun: rerunCommand(["hosts", adapter.id, ...flagWords({ calls: flags.calls })], flags, invocation),
  }));
  const chosen = all.filter(({ adapter, program }) =>
    ids.length > 0 ? ids.includes(adapter.id) : program !== undefined,
  );
  // With none installed, each is errored with the command that installs it.
  return chosen.length > 0 ? chosen : all;
}
