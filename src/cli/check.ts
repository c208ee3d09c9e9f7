import { openProject } from "../features.js";
import { PrestartedServer } from "../server/prestarted-server.js";
import { layersOf } from "./flags.js";
import type { Invocation, SharedFlags } from "./invocation.js";

/** `wiretrial check`. The server boots while the rules load. */
export async function checkCommand(flags: SharedFlags, invocation: Invocation): Promise<number> {
  const over = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const earlyStart = await PrestartedServer.begin(project, [...project.config, ...over], "check");
  try {
    const [
      { planServer },
      { check, TESTS_PER_REVISION },
      { readHosts },
      { revisionChoicesOf },
      { DEFAULT_WORKERS, execute },
    ] = await Promise.all([
      import("./server-plan.js"),
      import("../check/check.js"),
      import("../check/read-hosts.js"),
      import("../server/revisions.js"),
      import("./execute.js"),
    ]);
    const plan = { ...planServer(project, over, ["check"], flags, invocation), earlyStart };
    const hosts = await readHosts(plan.settings.hosts, plan.project);
    const planned = TESTS_PER_REVISION * revisionChoicesOf(plan.settings).length;
    return await execute(
      { command: "check", planned, perform: (run) => check(run, plan, hosts, DEFAULT_WORKERS) },
      plan,
      flags,
      invocation,
    );
  } finally {
    await earlyStart?.discard();
  }
}
