import { NoVerdict, Skipped } from "../core/errors.js";
import { hasProgram } from "../environment/find-program.js";
import { isListening } from "../environment/ports.js";
import type { Scope } from "./scope.js";
import type { Layer, Settings } from "./settings.js";

/** Whether a variable that `requires` names is not set. Such a test never runs, so nothing else has to be set for it. */
export function lacksVariable({ layers }: Settings, env: Scope["bindings"]["env"]): boolean {
  return layers.some(({ values }) =>
    values.requires?.some((each) => typeof each === "object" && each.env !== undefined && !env[each.env]),
  );
}

/** Throws if something that the layers require is missing: `Skipped`, or under `--strict` `NoVerdict`. */
export async function requireAll(layers: Layer[], settings: Settings, scope: Scope, strict: boolean): Promise<void> {
  for (const { values, folder, place } of layers) {
    for (const [index, each] of (values.requires ?? []).entries()) {
      let missing: string | false;
      if (typeof each === "string") {
        const program = scope.text(each);
        const env = { ...scope.bindings.env, ...scope.texts({ PATH: settings.env.PATH }) };
        missing = !hasProgram(program, folder, env) && `the program ${program}, which was not found`;
      } else if (each.env !== undefined)
        missing = !scope.bindings.env[each.env] && `the environment variable ${each.env}, which is not set`;
      else {
        const port = scope.text(each.port ?? "");
        if (!isPortNumber(port))
          throw new NoVerdict(`"${port}" is no port`, { location: place.below("requires", index).locate() });
        missing = !(await isListening(Number(port))) && `port ${port}, on which nothing listens`;
      }
      if (!missing) continue;
      if (!strict) throw new Skipped(`it requires ${missing}`);
      throw new NoVerdict(`it requires ${missing}`, {
        location: place.below("requires", index).locate(),
        fix: "Under --strict, a missing requirement is no skip.",
      });
    }
  }
}

export const isPortNumber = (text: string) => /^[1-9]\d*$/.test(text) && Number(text) < 2 ** 16;
