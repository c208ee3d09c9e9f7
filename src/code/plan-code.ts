import { type LocatedValue, placeWithoutFile } from "../config/files/located-value.js";
import { requireData } from "../config/files/read-source.js";
import { earlyVariables, type Project } from "../config/project.js";
import { registerSecrets } from "../config/register-secrets.js";
import { type Config, settingsSchema } from "../config/schema.js";
import { type Layer, mergeLayers } from "../config/settings.js";
import { inputErrorsOf } from "../config/validate.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import { formatPath, type Json, type Path } from "../core/json.js";
import { formatProblem } from "../report/error-message.js";
import type { ServerPlan } from "../server/session.js";
import { parseHooks } from "../steps/parse-hooks.js";
import type { StepPlan } from "../steps/step-hooks.js";
import { StepHooks } from "../steps/step-hooks.js";
import { checkGlobalUses, checkUses } from "../suite/check-references.js";
import { layerProblems } from "../suite/parse-suite.js";
import type { CallSite } from "./call-site.js";

/** Wraps data from code as a `LocatedValue`. Its problems are named by their path, starting with `name`. */
export function placeOf(name: string, data: unknown, { limits }: Project): LocatedValue {
  return requireData(
    placeWithoutFile(data as Json, (path: Path) => formatPath([name, ...path])),
    limits,
  );
}

/** Validates a config from code. Its relative paths start at the root. */
export function layerOf(config: unknown, project: Project, name = "config"): Layer {
  const place = placeOf(name, config, project);
  const layer = { values: config as Config, folder: project.root, place };
  const problems = inputErrorsOf(settingsSchema, place.value).map((error) => place.problem(error));
  if (problems.length === 0) parseHooks(layer, problems);
  refuse(problems);
  return layer;
}

/** Validates `wiretrial.yaml`, the base layer under every config from code. */
export function runPlanOf(project: Project): StepPlan {
  refuse(layerProblems(project.config, project.redactor));
  const strict = project.env.WIRETRIAL_STRICT === "1";
  const hooks = new StepHooks(project, [], strict);
  refuse(checkGlobalUses(project, hooks));
  return { project, hooks, strict };
}

export function planOf(runPlan: StepPlan, ...layers: Layer[]): ServerPlan {
  const { project } = runPlan;
  const settings = mergeLayers([...project.config, ...layers]);
  refuse(checkUses(settings, [], true, project, runPlan.hooks));
  if (!settings.server.origin)
    throw new InvalidInput("no server is named: give `server.create`, `server.command` or `server.url`");
  registerSecrets(settings, earlyVariables(project, settings.vars), project.redactor);
  return { ...runPlan, settings };
}

export function refuse(problems: Problem[]): void {
  if (problems.length > 0) throw new InvalidInput(...problems);
}

/** The errors that say that the API was used wrongly, and not that the server failed. */
export const usageErrors = new WeakSet<Error>();

/** Turns `InvalidInput` into an error at the user's line. Other errors are returned unchanged. */
export function atCallSite(error: unknown, callSite: CallSite, project?: Project): unknown {
  if (!(error instanceof InvalidInput)) return error;
  const text = [...new Set(error.problems.map(formatProblem))].join("\n");
  const usageError = callSite.error(project?.redactor.text(text) ?? text);
  usageErrors.add(usageError);
  return usageError;
}
