import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type PackageSource, packageSourceProblem, parsePackageSource } from "../../config/package-source.js";
import type { Project } from "../../config/project.js";
import type { RelativePath } from "../../config/settings.js";
import { Deadline } from "../../core/deadline.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict } from "../../core/errors.js";
import { REMEMBERED_LINES } from "../../core/log-levels.js";
import type { RunContext, Scope } from "../../runner/scope.js";
import type { TestEnvironment } from "../test-environment.js";
import { install } from "./install.js";
import { makeInstallFolder, shareInstall } from "./install-folder.js";
import type { ReadyInstallation } from "./installation.js";
import { PackagedServer } from "./packaged-server.js";

/** By source. A failed install is kept too, so that each test gets its error without another try. */
const installs = new WeakMap<RunContext["log"], Map<string, Promise<ReadyInstallation>>>();

/** Makes a package the server of a workspace. It is installed when the first workspace of a run needs it. */
export async function usePackage(
  { path, folder }: RelativePath,
  scope: Scope,
  environment: TestEnvironment,
  signal: AbortSignal,
): Promise<void> {
  const { run } = scope;
  const { project, settings, variables, workspace } = environment;
  const written = variables.text(path);
  const problem = packageSourceProblem(written);
  if (problem) throw new NoVerdict(problem);
  const { source, program } = parsePackageSource(written, folder);
  const known = installs.get(run.log) ?? new Map<string, Promise<ReadyInstallation>>();
  const key = JSON.stringify(source);
  const installing = known.get(key) ?? installForRun(source, written, run, project, signal);
  installs.set(run.log, known.set(key, installing));
  // A command waits even after Ctrl-C, since the folder can go only once the installer has been stopped.
  const installation = await (run.sharedKey ? new Deadline(Infinity, signal).race(installing) : installing);
  if (!installation?.manifest && settings.server.origin?.values.server?.userConfig)
    throw new NoVerdict("only an .mcpb bundle has user settings", {
      fix: "Give this package its settings as arguments or in `env`.",
    });
  const packaged = new PackagedServer(installation as ReadyInstallation, { written, program });
  environment.packaged = packaged;
  const { explain } = scope;
  scope.explain = (fault) => packaged.explain(explain(fault), workspace.stderr.last(REMEMBERED_LINES));
}

function installForRun(
  source: PackageSource,
  written: string,
  run: RunContext,
  project: Project,
  interruption: AbortSignal,
): Promise<ReadyInstallation> {
  const { log, sharedKey: runner } = run;
  // In code, a signal belongs to one test. The install goes on for the others.
  const signal = runner ? new AbortController().signal : interruption;
  const say = (phase: string) => log.add({ type: "progress", phase, detail: "" });

  async function installHere(claimFile?: string): Promise<ReadyInstallation> {
    const startedAt = performance.now();
    say(`installing the package ${written}`);
    const owner = runner ? Number.parseInt(runner, 10) : process.pid;
    const folder = makeInstallFolder(
      resolve(project.cwd, project.env.TMPDIR || tmpdir()),
      owner,
      claimFile ? [claimFile] : [],
    );
    if (!runner) run.cleanups.push(folder.remove);
    const installation = await install(source, { project, folder: folder.path, signal });
    say(
      `installed ${installation.name} ${installation.version} in ${formatDuration(Math.round(performance.now() - startedAt))}`,
    );
    const cwd = join(folder.path, "cwd");
    mkdirSync(cwd);
    return { ...installation, cwd };
  }

  return runner ? shareInstall(source, { out: project.out, runner, signal }, installHere) : installHere();
}
