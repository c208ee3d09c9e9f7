import { once } from "node:events";
import { resolve } from "node:path";
import { isArchive, parsePackageSource } from "../../config/package-source.js";
import { earlyVariables } from "../../config/project.js";
import { layersOf } from "../flags.js";
import type { Invocation, RunFlags } from "../invocation.js";
import { runCommand } from "../run.js";
import type { FileDependency, WatchRun, WatchRunRequest } from "./watch-run.js";

/** One run of --watch, in the process that `startWatchRun` made for it. */
export async function watchedRunCommand(paths: string[], flags: RunFlags, invocation: Invocation): Promise<number> {
  const [request] = (await once(process, "message")) as [WatchRunRequest];
  // If the watcher has exited, nobody waits for this run.
  process.once("disconnect", () => process.kill(process.pid, "SIGINT")).channel?.unref();
  const tell = (use: FileDependency) => void process.send?.(use, () => {});
  const uses: WatchRun["uses"] = (suite, { template, server, vars }, project) => {
    const variables = earlyVariables(project, vars);
    if (template) tell({ suite, path: resolve(template.folder, variables.text(template.path)) });
    // An archive is usually where git ignores it.
    const source =
      server.package && parsePackageSource(variables.text(server.package.path), server.package.folder).source;
    if (source?.kind === "path" && isArchive(source.path)) tell({ suite, path: source.path });
  };
  // Report the `envFile` before the run, so that it is watched even if it is missing and stops the run.
  await layersOf(flags, invocation, (path) => tell({ path }));
  return runCommand(paths, { ...flags, lastFailed: flags.lastFailed && request.first }, invocation, "run", {
    ...request,
    uses,
  });
}
