import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { NoVerdict } from "../../core/errors.js";
import { shellLine } from "../../core/text.js";
import type { Launch } from "../child-process-group.js";
import { findProgram } from "../find-program.js";
import { variableOf } from "../variable-names.js";

/** Git's installer puts only `git` on the PATH, in `cmd` or in `mingw64\bin`. Its shell and tools are in `usr\bin`. */
function findShell(env: NodeJS.ProcessEnv): string | undefined {
  const below = (folder: string | undefined, ...paths: string[]) =>
    folder ? paths.map((path) => join(folder, path, "usr/bin/sh.exe")) : [];
  const candidates = [
    ...below(findProgram("git", env), "../..", "../../.."),
    ...below(variableOf(env, "ProgramFiles"), "Git"),
    ...below(variableOf(env, "LocalAppData"), "Programs/Git"),
  ];
  return findProgram("sh", env) ?? candidates.find((path) => existsSync(path));
}

/** How to run a script with `sh -e`, with some variables added to its environment. */
export function shellLaunch(script: string, variables: Record<string, string>, { cwd, env }: Launch): Launch {
  const shell = findShell(env);
  if (!shell)
    throw new NoVerdict("a `shell` step needs `sh`, and there is none on PATH or in Git for Windows", {
      fix: "Install Git for Windows (winget install Git.Git), or use a `run` step, which needs no shell.",
    });
  // One environment cannot hold both `path` and `Path` here, so the script itself sets such a variable.
  const names = [...Object.keys(env), ...Object.keys(variables), "PATH"];
  const clashes = ([name]: [string, string]) =>
    names.some((other) => other !== name && other.toUpperCase() === name.toUpperCase());
  const entries = Object.entries(variables);
  const assignments = entries.filter(clashes).map(([name, value]) => `${name}=${shellLine([value])}; `);
  return {
    // Git's shell splits its command line by rules of its own, which drop backslashes. The environment reaches it unchanged.
    command: [shell, "-ec", 'eval "$WIRETRIAL_SCRIPT"'],
    cwd,
    env: {
      ...env,
      ...Object.fromEntries(entries.filter((entry) => !clashes(entry))),
      // Windows has a `find` and a `sort` of its own, so the shell's come first.
      PATH: [dirname(shell), variableOf(env, "PATH")].join(delimiter),
      WIRETRIAL_SCRIPT: assignments.join("") + script,
    },
  };
}
