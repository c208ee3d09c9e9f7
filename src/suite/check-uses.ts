import type { Problem } from "../core/errors.js";
import type { Instance } from "./instances.js";
import type { Project } from "./project.js";
import { type Settings, stepTemplates, workspaceTemplates } from "./settings.js";
import { flatten, type Step, templatesOf } from "./step.js";
import { type Known, variableProblems } from "./variable-check.js";

const placesOf = ({ layers }: Settings) => layers.map(({ place }) => place).reverse();

/** The variables in the settings of one workspace that will have no value, and a server that is missing. */
export function settingsProblems(settings: Settings, project: Project, runs: boolean): Problem[] {
  const known: Known = {
    vars: settings.vars,
    env: runs ? project.env : undefined,
    isCaptured: () => false,
    captured: [],
  };
  return variableProblems(workspaceTemplates(settings), known, placesOf(settings));
}

/**
 * Follows captures through the tests of one workspace, in order. A variable that no earlier step gives is a problem, and
 * so is one whose step was not selected. A test that needs the capture of a skipped one is skipped too.
 */
export function checkUses(instances: Instance[], project: Project): Problem[] {
  const problems: Problem[] = [];
  const providers = new Map<string, Instance>();
  for (const instance of instances) {
    const { settings, definition } = instance;
    let step: Step;
    const known: Known = {
      vars: settings.vars,
      env: instance.selected && instance.skip === undefined ? project.env : undefined,
      captured: { [Symbol.iterator]: () => providers.keys() },
      isCaptured(name) {
        const provider = providers.get(name);
        if (provider?.skip !== undefined)
          instance.skip ??= `it needs \${${name}} from "${provider.name}", which is skipped`;
        if (provider && instance.selected && !provider.selected) {
          const message = `this needs \${${name}}, which "${provider.name}" captures, but that test was not selected`;
          problems.push(
            (step.place.find(`\${${name}}`) ?? step.place).problem({
              message,
              fix: "Select both, or run the whole file.",
            }),
          );
        }
        return provider !== undefined;
      },
    };
    for (step of definition.steps) {
      const all = flatten([step]);
      const own = all.pop() as Step;
      // Steps that run at once cannot use one another's captures.
      for (const group of [all, [own]]) {
        for (const each of group) {
          const places = [each.place, definition.place, ...placesOf(settings)];
          problems.push(...variableProblems([templatesOf(each), stepTemplates(settings)], known, places));
        }
        for (const { capture = {}, place } of group) {
          for (const name of Object.keys(capture)) {
            providers.set(name, instance);
            if (!Object.hasOwn(settings.vars, name)) continue;
            problems.push(
              place.problem({
                at: ["capture", name],
                onKey: true,
                message: `"${name}" is already the name of a variable`,
              }),
            );
          }
        }
      }
    }
  }
  return problems;
}
