import { InvalidInput, type Problem } from "../core/errors.js";
import { formatPath, type Json, type Path } from "../core/json.js";
import { formatProblem } from "../report/explain.js";
import { checkGlobalUses, checkUses } from "../suite/check-uses.js";
import { type Place, unfiled } from "../suite/files/place.js";
import { requireData } from "../suite/files/read-source.js";
import { GlobalSetup } from "../suite/global-setup.js";
import { parseHooks } from "../suite/hooks.js";
import { layerProblems } from "../suite/parse-suite.js";
import { earlyScope, type Project } from "../suite/project.js";
import { type Config, settingsSchema } from "../suite/schema.js";
import { registerSecrets } from "../suite/secrets.js";
import type { Surroundings } from "../suite/session.js";
import { type Layer, mergeLayers, type Settings } from "../suite/settings.js";
import { flawsOf } from "../suite/validate.js";
import type { CallSite } from "./call-site.js";

export interface CodePlan extends Surroundings {
  settings: Settings;
}

/** Data from code, whose problems are named by their path from `name`. */
export function placeOf(name: string, data: unknown): Place {
  return requireData(unfiled(data as Json, (path: Path) => formatPath([name, ...path])));
}

/** Validates a config from code. Its relative paths start at the root. */
export function layerOf(config: unknown, folder: string, name = "config"): Layer {
  const place = placeOf(name, config);
  const layer = { values: config as Config, folder, place };
  const problems = flawsOf(settingsSchema, place.value).map((flaw) => place.problem(flaw));
  if (problems.length === 0) parseHooks(layer, problems);
  refuse(problems);
  return layer;
}

/** Validates `wiretrial.yaml`, which lies beneath every config from code. */
export function surroundingsOf(project: Project): Surroundings {
  refuse(layerProblems(project.config, project.redactor));
  const strict = project.env.WIRETRIAL_STRICT === "1";
  const global = new GlobalSetup(project, [], strict);
  refuse(checkGlobalUses(project, global));
  return { project, global, strict };
}

export function planOf(surroundings: Surroundings, layer: Layer): CodePlan {
  const { project } = surroundings;
  const settings = mergeLayers([...project.config, layer]);
  refuse(checkUses(settings, [], true, project, surroundings.global));
  if (!settings.server.origin)
    throw new InvalidInput("no server is named: give `server.create`, `server.command` or `server.url`");
  registerSecrets(settings, earlyScope(project, settings.vars), project.redactor);
  return { ...surroundings, settings };
}

export function refuse(problems: Problem[]): void {
  if (problems.length > 0) throw new InvalidInput(...problems);
}

/** What is thrown for bad input points at the user's line. Anything else is passed on. */
export function atCallSite(error: unknown, site: CallSite, project?: Project): unknown {
  if (!(error instanceof InvalidInput)) return error;
  const text = [...new Set(error.problems.map(formatProblem))].join("\n");
  return site.error(project?.redactor.text(text) ?? text);
}
