import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Whether a program can be run: a path from `folder`, or else a name on the `PATH` of an environment. */
export function hasProgram(program: string, folder: string, env: NodeJS.ProcessEnv): boolean {
  const folders = /[\\/]/.test(program) ? [folder] : variableOf(env, "PATH").split(delimiter);
  return folders.some((each) =>
    ["", ...variableOf(env, "PATHEXT").split(";")].some((extension) =>
      isExecutable(resolve(each, program + extension)),
    ),
  );
}

/** Windows writes `Path`, and a copy of its environment no longer ignores case. */
function variableOf(env: NodeJS.ProcessEnv, name: string): string {
  const spelt = process.platform === "win32" ? Object.keys(env).find((key) => key.toUpperCase() === name) : undefined;
  return env[name] ?? env[spelt ?? name] ?? "";
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
