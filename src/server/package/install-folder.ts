// Where an install lives, and for how long.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isArchive, type PackageSource } from "../../config/package-source.js";
import { Deadline } from "../../core/deadline.js";
import { FORMAT_VERSION } from "../../core/events.js";
import { parseJson } from "../../core/json.js";
import { withLock } from "../../environment/file-lock.js";
import { identityOf, isRunning } from "../../environment/process-identity.js";
import { removeFolder } from "../../environment/workspace.js";
import type { ReadyInstallation } from "./installation.js";
import { filesOf } from "./project-files.js";

const POLL_MS = 100;

/** What a run of tests writes into a project. */
const TEST_OUTPUT = /^(coverage|test-results|playwright-report)\/|\.(snap|snap\.json|recording\.json|har|log)$/;

/** Waits for a process to end, and then removes some paths. The process need not be its parent, so it cannot wait on a pipe. */
const REMOVE_AFTER = `const [pid, ...paths] = process.argv.slice(1);
const timer = setInterval(() => {
  try {
    process.kill(Number(pid), 0);
  } catch {
    clearInterval(timer);
    for (const path of paths) require("node:fs").rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  }
}, 250);`;

export interface InstallFolder {
  path: string;
  remove(): void;
}

/** Makes a temporary folder. At the latest it goes when the process `owner` ends, however that happens. So do the paths in `also`. */
export function makeInstallFolder(parent: string, owner: number, also: string[] = []): InstallFolder {
  const path = realpathSync.native(mkdtempSync(join(parent, "wiretrial-package-")));
  const args = ["--eval", REMOVE_AFTER, `${owner}`, path, ...also];
  const watchdog = spawn(process.execPath, args, {
    cwd: parent,
    env: {},
    detached: true,
    stdio: "ignore",
    windowsHide: true,
  });
  watchdog.on("error", () => {}).unref();
  return {
    path,
    remove() {
      removeFolder(path);
      watchdog.kill();
    },
  };
}

/** What the workers of a test runner tell each other of one install. */
interface Claim {
  /** The process that installs. */
  worker: string;
  installation?: ReadyInstallation;
}

/**
 * Lets one of the processes of a run install a package, while the others wait for it. `runner` is the identity of the process
 * that they all belong to. `install` gets the file that must go with the install's folder.
 */
export async function shareInstall(
  source: PackageSource,
  { out, runner, signal }: { out: string; runner: string; signal: AbortSignal },
  install: (claimFile: string) => Promise<ReadyInstallation>,
): Promise<ReadyInstallation> {
  const key = createHash("sha256").update(JSON.stringify([runner, source, changeTimes(source)]));
  const file = join(out, "packages", `${key.digest("hex").slice(0, 16)}.json`);
  const locked = <T>(work: () => T) => withLock(`${file}.lock`, work);
  const write = (claim: Claim) => writeFileSync(file, JSON.stringify({ formatVersion: FORMAT_VERSION, ...claim }));
  const worker = identityOf(process.pid);
  for (;;) {
    const other = locked(() => {
      const claim = existsSync(file) ? (parseJson(readFileSync(file, "utf8")) as Claim | undefined) : undefined;
      if (claim && (claim.installation ? existsSync(claim.installation.root) : isRunning(claim.worker))) return claim;
      return void write({ worker });
    });
    if (!other) break;
    if (other.installation) return other.installation;
    await new Deadline(POLL_MS, signal).pause(POLL_MS);
  }
  try {
    const installation = await install(file);
    locked(() => write({ worker, installation }));
    return installation;
  } catch (error) {
    rmSync(file, { force: true });
    throw error;
  }
}

/** In watch mode one runner does many runs, and an install must not outlast a change to its source. */
function changeTimes(source: PackageSource): unknown {
  if (source.kind !== "path" || !existsSync(source.path)) return undefined;
  const timeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (isArchive(source.path)) return timeOf(source.path);
  const folder = statSync(source.path).isDirectory() ? source.path : dirname(source.path);
  return filesOf(folder)
    .filter((file) => !TEST_OUTPUT.test(file))
    .map((file) => [file, timeOf(join(folder, file))]);
}
