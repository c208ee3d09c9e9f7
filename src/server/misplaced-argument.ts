import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Finding } from "../core/finding.js";
import { portablePath } from "../core/portable-path.js";
import type { TestEnvironment } from "./test-environment.js";

/** With a template, the server runs in the workspace. If it crashes at start, its script may have been left behind in the project. */
export function explainMisplacedArgument(fault: Finding, { settings, workspace, project }: TestEnvironment): Finding {
  const { command = [], origin, cwd } = settings.server;
  if (fault.rule !== "process-crash" || fault.subject !== "start-up" || !settings.template || cwd || !origin)
    return fault;
  const word = command
    .slice(1)
    .find((each) => existsSync(resolve(origin.folder, each)) && !existsSync(resolve(workspace.path, each)));
  if (word === undefined) return fault;
  const fromRoot = portablePath(project.root, resolve(origin.folder, word));
  return {
    ...fault,
    fix: `The server runs in a copy of the template, which has no ${word}. In its command, write \${root}/${fromRoot}.`,
  };
}
