import { InvalidInput } from "../core/errors.js";
import { checkGlobalUses, checkUses } from "../suite/check-uses.js";
import { GlobalSetup } from "../suite/global-setup.js";
import { layerProblems } from "../suite/parse-suite.js";
import { NO_SERVER } from "../suite/plan.js";
import { earlyScope, type Project } from "../suite/project.js";
import { registerSecrets } from "../suite/secrets.js";
import type { ServerPlan } from "../suite/session.js";
import { type Layer, mergeLayers } from "../suite/settings.js";
import { flagWords, rerunLine } from "./flags.js";
import type { Invocation, SharedFlags } from "./invocation.js";

type Given = [project: Project, over: Layer[], words: string[], flags: SharedFlags, invocation: Invocation];

/** Validates the config and the flags. `words` start the command's rerun line. */
function planOf(...[project, over, words, flags, invocation]: Given): ServerPlan {
  const layers = [...project.config, ...over];
  const problems = layerProblems(layers, project.redactor);
  if (problems.length > 0) throw new InvalidInput(...problems);
  const settings = mergeLayers(layers);
  const strict = flags.strict ?? false;
  const rerun: ServerPlan["rerun"] = (revision) => rerunLine(words, flags, invocation, revision);
  return { project, global: new GlobalSetup(project, over, strict), settings, strict, rerun };
}

function withSecrets(plan: ServerPlan): ServerPlan {
  const { project, settings } = plan;
  registerSecrets(settings, earlyScope(project, settings.vars), project.redactor);
  return plan;
}

/** For a command that starts no server, and so needs none of the variables that starting one would. */
export const planWithoutServer = (...given: Given) => withSecrets(planOf(...given));

/** For a command that has a server but no suite. */
export function planServer(...given: Given): ServerPlan {
  const plan = planOf(...given);
  const { project, global, settings } = plan;
  const problems = [
    ...checkGlobalUses(project, global),
    ...checkUses(settings, [], true, project, global),
    ...(settings.server.origin ? [] : [NO_SERVER]),
  ];
  if (problems.length > 0) throw new InvalidInput(...problems);
  return withSecrets(plan);
}

/** Where one run covers all revisions, its rerun line keeps each `--protocol`. */
export function planAllRevisions(...[project, over, words, flags, invocation]: Given): ServerPlan {
  return planServer(project, over, [...words, ...flagWords({ protocol: flags.protocol })], flags, invocation);
}
