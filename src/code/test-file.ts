import { basename, relative } from "node:path";
import type { Layer } from "../config/settings.js";
import { SERVER_TEST_NAME } from "../core/events.js";
import { toLogged } from "../core/finding.js";
import { keepAlive } from "../core/keep-alive.js";
import { explain } from "../report/error-message.js";
import { openScope } from "../runner/scope.js";
import type { RevisionChoice } from "../server/revisions.js";
import type { ServerPlan } from "../server/session.js";
import type { StepPlan } from "../steps/step-hooks.js";
import { CodeSession } from "./code-session.js";
import { planOf } from "./plan-code.js";
import { specInCode } from "./test-spec.js";
import { WorkerEventLog } from "./worker-event-log.js";

/** One config of `createTest`, or the markers of a Python test, in one revision. */
export interface Variant {
  layers: Layer[];
  revisionChoice: RevisionChoice;
  /** Tells it from the file's other variants. By default, the order of first use does. */
  key?: string;
}

/** What the tests of one file share: the log, the global set-up, and with `isolate: "file"` their servers. */
export class TestFile {
  private readonly processRun: WorkerEventLog;
  private readonly variants = new Map<Variant, { plan: ServerPlan; shared?: CodeSession }>();

  constructor(private readonly runPlan: StepPlan) {
    this.processRun = WorkerEventLog.join(runPlan.project);
  }

  prepare(variant: Variant, file: string): { plan: ServerPlan; shared?: CodeSession } {
    const known = this.variants.get(variant);
    if (known) return known;
    const plan = planOf(this.runPlan, ...variant.layers);
    // In code, `isolate` defaults to `test`.
    const isShared = plan.settings.layers.findLast(({ values }) => values.isolate)?.values.isolate === "file";
    const about = { name: basename(file), suite: basename(file), file, revisionChoice: variant.revisionChoice };
    const identity = { ...about, name: SERVER_TEST_NAME, key: variant.key ?? `${this.variants.size}` };
    const prepared = {
      plan,
      shared: isShared
        ? new CodeSession(
            openScope(this.processRun.run, { ...specInCode(plan, this.processRun, identity), logged: "on-failure" }),
            plan,
            about,
          )
        : undefined,
    };
    this.variants.set(variant, prepared);
    return prepared;
  }

  /** Returns the text of the errors that belong to no single test. */
  close({ tearDownGlobally = true } = {}): Promise<string> {
    const { project, hooks } = this.runPlan;
    return keepAlive(async () => {
      const errors: string[] = [];
      for (const shared of [...this.variants.values()].flatMap((each) => each.shared ?? [])) {
        await shared.settle();
        await shared.scope.close();
        const { host, workspace } = shared.scope;
        if (host.failureSummary)
          errors.push(
            explain(host.faults.map(toLogged), host.causes, {
              kept: workspace && relative(project.cwd, workspace.folder),
            }),
          );
      }
      if (tearDownGlobally) errors.push(explain([], await hooks.tearDownGlobally(), {}));
      this.processRun.leave();
      // A worker is ended without notice, so the report cannot wait for its exit.
      this.processRun.store();
      return project.redactor.text(errors.filter(Boolean).join("\n\n"));
    });
  }
}
