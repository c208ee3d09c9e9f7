import { resolve } from "node:path";
import type { Project } from "../config/project.js";
import { type Layer, mergeLayers } from "../config/settings.js";
import { openSuiteFile, type SuiteFile } from "../init/suite-file.js";

/**
 * Checks the file of `--save`. `over` are the settings to make the calls with. Unless the command line names the server, they
 * include the suite's own, so that the calls are made where their test will run.
 */
export async function openSaveFile(
  path: string,
  typed: Layer[],
  project: Project,
): Promise<{ file: SuiteFile; over: Layer[] }> {
  const file = await openSuiteFile(resolve(project.cwd, path), project);
  return { file, over: file.layer && !mergeLayers(typed).server.origin ? [file.layer, ...typed] : typed };
}
