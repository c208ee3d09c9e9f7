import type { Project } from "../../config/project.js";
import { explain } from "../../report/error-message.js";
import type { Run } from "../../runner/run.js";
import type { StepPlan } from "../../steps/step-hooks.js";
import { runPlanOf } from "../plan-code.js";
import { WorkerEventLog, withCurrentEnv } from "../worker-event-log.js";

interface Options {
  /** The config file, if the command would not find it by itself. */
  config?: string;
  signal: AbortSignal;
  /** The same in all workers of one pytest run. */
  sharedKey: string;
  /** Gets the text of each warning of a rule. */
  warn(text: string): void;
}

/** What the suites and the Python tests of one project share: the log and the global set-up. */
export class ProjectRun {
  plan: StepPlan;
  private log?: WorkerEventLog;

  constructor(
    project: Project,
    readonly options: Options,
  ) {
    this.plan = runPlanOf(withCurrentEnv(project));
  }

  readEnv(): void {
    this.plan = { ...this.plan, project: withCurrentEnv(this.plan.project) };
  }

  /** The run begins with its first test, so that collecting tests leaves no folder. */
  begin(): Run {
    if (this.log) return this.log.run;
    const { signal, sharedKey, warn } = this.options;
    this.log = WorkerEventLog.join(this.plan.project, { signal, sharedKey });
    this.log.run.log.listen((event) => {
      if (event.type === "finding" && event.finding.severity === "warning" && !this.plan.strict)
        warn(explain([event.finding], [], {}));
    });
    return this.log.run;
  }

  /** Returns the text of the teardown's errors. */
  async tearDownGlobally(): Promise<string> {
    const { hooks, project } = this.plan;
    return project.redactor.text(explain([], await hooks.tearDownGlobally(), {}));
  }

  async close(): Promise<void> {
    await this.tearDownGlobally();
    this.log?.leave();
    this.log?.store();
  }
}
