import { planMatrix } from "../auth/matrix/matrix.js";
import { type AuthOptions, ownSource } from "../auth/matrix/own-source.js";
import type { Report } from "../core/summary.js";
import type { CallSite } from "./call-site.js";
import { layerOf, planOf, surroundingsOf } from "./plan-code.js";
import { runToReport } from "./run-to-report.js";

/** `wiretrial.yaml` describes another way to get a server and its credentials, so it has no say here. */
export function runMatrix(options: AuthOptions, site: CallSite): Promise<Report> {
  return runToReport("the credential matrix", site, async (configured) => {
    const project = { ...configured, config: [] };
    const source = ownSource(options, project.redactor);
    const layer = layerOf({ server: { url: `${options.url}` }, protocol: options.protocol }, project.root, "options");
    const plan = planOf(surroundingsOf(project), layer);
    return { groups: planMatrix(plan, options.kind, () => source, options.supports), global: plan.global };
  });
}
