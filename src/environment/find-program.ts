import { resolve } from "node:path";
import which from "which";

/** The path of a program on the `PATH` of an environment. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  // Windows writes `Path` and `PathExt`, and a copy of its environment no longer ignores case.
  const options = { path: env.PATH ?? env.Path ?? "", pathExt: env.PATHEXT ?? env.PathExt };
  return which.sync(name, { ...options, nothrow: true }) ?? undefined;
}

/** Whether a program can be run: a path from `folder`, or else a name on the `PATH` of an environment. */
export function hasProgram(program: string, folder: string, env: NodeJS.ProcessEnv): boolean {
  return findProgram(/[\\/]/.test(program) ? resolve(folder, program) : program, env) !== undefined;
}
