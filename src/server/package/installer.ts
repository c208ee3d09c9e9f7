import { stripVTControlCharacters } from "node:util";
import type { Project } from "../../config/project.js";
import type { EnvVars } from "../../config/variables.js";
import { Deadline } from "../../core/deadline.js";
import { describeExit } from "../../core/describe-exit.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict } from "../../core/errors.js";
import { lastLines } from "../../core/text.js";
import { runToEnd } from "../../environment/run-to-end.js";

const COMMAND_MS = 15 * 60_000;
const SHOWN_LINES = 20;

/** Set for builds and installers, so that a script of theirs that runs wiretrial does not build again without end. */
export const BUILDING_VARIABLE = "WIRETRIAL_INSTALLING_PACKAGE";

/** What one install works with. */
export interface InstallJob {
  project: Pick<Project, "cwd" | "root" | "out" | "env" | "limits">;
  /** An empty folder outside the project. Node would find the project's `node_modules` from any folder inside. */
  folder: string;
  signal: AbortSignal;
}

interface Task {
  /** Such as `npm pack`. */
  name: string;
  command: string[];
  cwd: string;
  env?: EnvVars;
  fix?: string;
}

/** Runs a command of a build or an install, and returns its stdout. If it fails, the error has its last lines. */
export async function runInstaller({ project, signal }: InstallJob, task: Task): Promise<string> {
  const { name, command, cwd, env = project.env, fix } = task;
  const launch = { command, cwd, env: { ...env, PWD: cwd, [BUILDING_VARIABLE]: "1" } };
  const { exit, stdout, stderr } = await runToEnd(launch, new Deadline(COMMAND_MS, signal), { limits: project.limits });
  if (exit?.code === 0) return stdout;
  // Compilers write their errors to stdout, and npm then adds its own to stderr.
  const outputs = [stdout, stderr].map((text) =>
    stripVTControlCharacters(text)
      .replace(/^\s*\n/gm, "")
      .trimEnd(),
  );
  const evidence = outputs.flatMap((text) => (text ? lastLines(text, SHOWN_LINES) : [])).join("\n");
  const outcome = exit ? describeExit(exit) : `did not end within ${formatDuration(COMMAND_MS)}`;
  throw new NoVerdict(`the package was not installed: ${name} ${outcome}`, { evidence: evidence || undefined, fix });
}

export const withoutVariables = (env: EnvVars, names: RegExp): EnvVars =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
