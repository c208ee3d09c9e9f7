import type { Layer, Settings } from "../config/settings.js";
import type { Variables } from "../config/variables.js";
import { NoVerdict, TestSkipped } from "../core/errors.js";
import { hasProgram } from "../environment/find-program.js";
import { isListening, isPortNumber } from "../environment/ports.js";
import { variableOf } from "../environment/variable-names.js";

/** Whether a variable that `requires` names is unset. Such a test never runs, so its other variables need not be set. */
export function lacksVariable({ layers }: Settings, env: Variables["bindings"]["env"]): boolean {
  return layers.some(({ values }) =>
    values.requires?.some((each) => typeof each === "object" && each.env !== undefined && !variableOf(env, each.env)),
  );
}

/** Throws if something that the layers require is missing: `TestSkipped`, or under `--strict` `NoVerdict`. */
export async function requireAll(
  layers: Layer[],
  settings: Settings,
  variables: Variables,
  strict: boolean,
): Promise<void> {
  for (const { values, folder, place } of layers) {
    for (const [index, each] of (values.requires ?? []).entries()) {
      let missing: string | false;
      if (typeof each === "string") {
        const program = variables.text(each);
        const env = { ...variables.bindings.env, ...variables.texts({ PATH: settings.env.PATH }) };
        missing = !hasProgram(program, folder, env) && `the program ${program}, which was not found`;
      } else if (each.env !== undefined)
        missing =
          !variableOf(variables.bindings.env, each.env) && `the environment variable ${each.env}, which is not set`;
      else {
        const port = variables.text(each.port ?? "");
        if (!isPortNumber(port))
          throw new NoVerdict(`"${port}" is not a port`, { location: place.below("requires", index).locate() });
        missing = !(await isListening(Number(port))) && `port ${port}, on which nothing listens`;
      }
      if (!missing) continue;
      if (!strict) throw new TestSkipped(`it requires ${missing}`);
      throw new NoVerdict(`it requires ${missing}`, {
        location: place.below("requires", index).locate(),
        fix: "Provide the missing requirement. Under --strict, it is an error and the test is not skipped.",
      });
    }
  }
}
