import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Whether a program can be run: a path from `folder`, or else a name on the `PATH` of an environment. */
export function hasProgram(program: string, folder: string, { PATH = "", PATHEXT = "" }: NodeJS.ProcessEnv): boolean {
  const folders = /[\\/]/.test(program) ? [folder] : PATH.split(delimiter);
  return folders.some((each) =>
    ["", ...PATHEXT.split(";")].some((extension) => isExecutable(resolve(each, program + extension))),
  );
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
