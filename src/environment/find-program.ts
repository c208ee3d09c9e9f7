import { resolve } from "node:path";
import which from "which";
import { variableOf } from "./variable-names.js";

/** The path of a program on the `PATH` of an environment. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const options = { path: variableOf(env, "PATH") ?? "", pathExt: variableOf(env, "PATHEXT") };
  return which.sync(name, { ...options, nothrow: true }) ?? undefined;
}

/** Whether a program can be run: a path from `folder`, or else a name on the `PATH` of an environment. */
export function hasProgram(program: string, folder: string, env: NodeJS.ProcessEnv): boolean {
  return findProgram(/[\\/]/.test(program) ? resolve(folder, program) : program, env) !== undefined;
}
