import { awake } from "../core/awake.js";
import type { Report } from "../core/summary.js";
import { terminalReporter } from "../report/terminal.js";
import { countTests, type Group } from "../runner/group.js";
import { Run } from "../runner/run.js";
import type { GlobalSetup } from "../suite/global-setup.js";
import type { Project } from "../suite/project.js";
import type { CallSite } from "./call-site.js";
import { atCallSite } from "./plan-code.js";
import { currentProject, runOptionsOf } from "./process-run.js";

type Planner = (project: Project) => Promise<{ groups: Group[]; global: GlobalSetup }>;

/** Runs tests in order. Unless all passed, it rejects with an error that explains them and has the `report`. */
export function runToReport(what: string, site: CallSite, plan: Planner): Promise<Report> {
  return awake(async () => {
    const project = await currentProject().catch((error: unknown) => Promise.reject(atCallSite(error, site)));
    const report = await run(project, plan).catch((error: unknown) => Promise.reject(atCallSite(error, site, project)));
    if (report.status === "passed") return report;
    let text = "";
    const write = (more: string) => {
      text += more;
    };
    terminalReporter({ write, color: false }, { verbosity: 0, command: report.command }).finish(report);
    throw Object.assign(site.error(`${what} did not pass\n\n${text.trimEnd()}`), { report });
  });
}

async function run(project: Project, plan: Planner): Promise<Report> {
  const { groups, global } = await plan(project);
  const planned = countTests(groups);
  const running = new Run(runOptionsOf(project), planned);
  await running.groups(groups, { workers: 1 }).finally(() => global.close());
  return running.finish();
}
