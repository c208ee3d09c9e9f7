import type { SpawnOptions } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { findProgram, hasProgram } from "../find-program.js";
import { withLastSpellings } from "../variable-names.js";

export { jobOf } from "./job.js";

export function spawnOptions(program: string, place: { cwd: string; env: NodeJS.ProcessEnv }): SpawnOptions {
  const [cwd, env] = [place.cwd, withLastSpellings(place.env)];
  requireProgram(program, cwd, env);
  // This gives the process a console of its own. In ours, Ctrl-C would end the server before the teardown has used it.
  return { cwd, env, windowsHide: true };
}

/**
 * Throws what `spawn` does on other systems. cross-spawn would hand the name to cmd.exe, which opens a document in its editor,
 * and whose own failure looks like a crash of the server.
 */
function requireProgram(program: string, cwd: string, env: NodeJS.ProcessEnv): void {
  // Windows looks in the working folder too.
  const here = resolve(cwd, program);
  if (hasProgram(program, cwd, env) || findProgram(here, env)) return;
  const interpreter = interpreterOf(here);
  if (interpreter && findProgram(interpreter, env)) return;
  const code = !interpreter && existsSync(here) ? "EACCES" : "ENOENT";
  throw Object.assign(new Error(`${program} cannot be run`), { code });
}

/** cross-spawn runs a script that starts with `#!/bin/sh` or `#!/usr/bin/env sh` with the `sh` on PATH. */
function interpreterOf(file: string): string | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  return /^#! ?(?:\S*\/)?(?:env )?(\S+)/.exec(readFileSync(file).toString("utf8", 0, 150))?.[1];
}
