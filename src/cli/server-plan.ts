import { InvalidInput } from "../core/errors.js";
import { checkGlobalUses, checkUses } from "../suite/check-uses.js";
import { GlobalSetup } from "../suite/global-setup.js";
import { layerProblems } from "../suite/parse-suite.js";
import { NO_SERVER } from "../suite/plan.js";
import { earlyScope, type Project } from "../suite/project.js";
import { registerSecrets } from "../suite/secrets.js";
import type { ServerPlan } from "../suite/session.js";
import { type Layer, mergeLayers, type Settings } from "../suite/settings.js";
import { rerunLine } from "./flags.js";
import type { Invocation, SharedFlags } from "./invocation.js";

/** The config with the flags over it, both validated. */
export function settingsOf(project: Project, over: Layer[]): Settings {
  const layers = [...project.config, ...over];
  const problems = layerProblems(layers, project.redactor);
  if (problems.length > 0) throw new InvalidInput(...problems);
  return mergeLayers(layers);
}

/** Validates the config and the flags for a command that has a server but no suite. `words` start its rerun line. */
export function planServer(
  project: Project,
  over: Layer[],
  words: string[],
  flags: SharedFlags,
  invocation: Invocation,
): ServerPlan {
  const settings = settingsOf(project, over);
  const strict = flags.strict ?? false;
  const global = new GlobalSetup(project, over, strict);
  const problems = [
    ...checkGlobalUses(project, global),
    ...checkUses(settings, [], true, project, global),
    ...(settings.server.origin ? [] : [NO_SERVER]),
  ];
  if (problems.length > 0) throw new InvalidInput(...problems);
  registerSecrets(settings, earlyScope(project, settings.vars), project.redactor);
  return {
    project,
    global,
    settings,
    strict,
    rerun: (revision) => rerunLine(words, flags, invocation, revision),
  };
}
