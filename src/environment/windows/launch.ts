import type { SpawnOptions } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Launch } from "../child-process-group.js";
import { findProgram, hasProgram } from "../find-program.js";
import { withLastSpellings } from "../variable-names.js";

export { jobOf } from "./job.js";

/** Throws ENOENT for a missing program. cross-spawn would hand it to cmd.exe, whose failure looks like a crash of the server. */
export function spawnOptions(program: string, { cwd, env: spelt }: Pick<Launch, "cwd" | "env">): SpawnOptions {
  const env = withLastSpellings(spelt);
  // Windows looks in the working folder too. A file that has no extension may be a script that names its interpreter.
  const here = resolve(cwd, program);
  if (!hasProgram(program, cwd, env) && !findProgram(here, env) && !existsSync(here))
    throw Object.assign(new Error(`${program} was not found`), { code: "ENOENT" });
  // This gives the process a console of its own. In ours, Ctrl-C would end the server before the teardown has used it.
  return { cwd, env, windowsHide: true };
}
