// Finds a host's program, and gives it a home and an environment in which it can reach nothing of the user's.

import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { Project } from "../config/project.js";
import type { EnvVars } from "../config/variables.js";
import { Deadline } from "../core/deadline.js";
import { asText } from "../core/text.js";
import type { Launch } from "../environment/child-process-group.js";
import { findProgram } from "../environment/find-program.js";
import { allSetTo, proxyVariables } from "../environment/proxy-variables.js";
import { foldersAbove } from "../environment/real-paths.js";
import { runToEnd } from "../environment/run-to-end.js";
import { variableOf } from "../environment/variable-names.js";
import { removeFolder } from "../environment/workspace.js";
import type { HostAdapter, HostSetup } from "./adapters/adapter.js";

/** All that a host gets of the user's environment. */
const INHERITED = /^(LANG|LC_ALL|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|COMSPEC|WINDIR)$/i;
const VERSION_MS = 60_000;

export interface InstalledHost {
  adapter: HostAdapter;
  /** The path of its program. */
  program: string;
}

/** The project's own install of a host comes first, as it does in an npm script. */
export function findHost(adapter: HostAdapter, { cwd, root, env }: Project): string | undefined {
  const folders = [cwd, root].flatMap(foldersAbove).map((folder) => join(folder, "node_modules", ".bin"));
  return findProgram(adapter.program, { ...env, PATH: [...folders, variableOf(env, "PATH")].join(delimiter) });
}

/**
 * It lies outside the project, since hosts read settings from the folders above the one that they run in. The temporary folder may
 * still lie in the user's home, so each adapter also turns that off.
 */
export const makeScratchHome = () => realpathSync(mkdtempSync(join(tmpdir(), "wiretrial-host-")));

/** Writes the host's settings into its home. All its HTTP traffic but that to loopback goes to the scripted model, which refuses it. */
export function launchOf({ adapter, program }: InstalledHost, setup: HostSetup, userEnv: EnvVars): Launch {
  const { home, modelUrl } = setup;
  const { args, env, files } = adapter.launch(setup);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), asText(content));
  }
  const [cwd, temporary] = [join(home, "project"), join(home, "tmp")];
  for (const folder of [cwd, temporary]) mkdirSync(folder, { recursive: true });
  return {
    command: [program, ...args],
    cwd,
    env: {
      ...Object.fromEntries(Object.entries(userEnv).filter(([name]) => INHERITED.test(name))),
      // A version manager's `node` on the PATH may need the real home folder.
      PATH: [dirname(process.execPath), variableOf(userEnv, "PATH")].join(delimiter),
      ...allSetTo(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"], home),
      ...allSetTo(["TMPDIR", "TEMP", "TMP"], temporary),
      ...proxyVariables(modelUrl, ["127.0.0.1"]),
      NO_COLOR: "1",
      ...env,
    },
  };
}

/** Even `--version` may write to a host's home folder, so it gets a scratch one too. */
export async function versionOf(
  host: InstalledHost,
  { env, limits }: Project,
  signal: AbortSignal,
): Promise<string | undefined> {
  const home = makeScratchHome();
  // Nothing listens on port 1.
  const nowhere = "http://127.0.0.1:1";
  try {
    const launch = launchOf(host, { home, modelUrl: nowhere, server: { url: nowhere, transport: "http" } }, env);
    const { stdout } = await runToEnd(
      { ...launch, command: [host.program, "--version"] },
      new Deadline(VERSION_MS, signal),
      { limits },
    );
    return /\d+\.\d+\.\d+[\w.-]*/.exec(stdout)?.[0];
  } finally {
    removeFolder(home);
  }
}
