import { accessSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { readSource } from "../config/files/read-source.js";
import type { Project } from "../config/project.js";
import { registerUncheckedSecrets } from "../config/register-secrets.js";
import type { Config } from "../config/schema.js";
import type { Layer } from "../config/settings.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import { describeFileError, isSystemError } from "../environment/file-error.js";
import { nearestExisting } from "../environment/real-paths.js";
import { parseSuite } from "../suite/parse-suite.js";
import { findSlot, hasNoData } from "./test-slot.js";

/** A file that `--save` adds tests to. It need not exist. */
export interface SuiteFile {
  path: string;
  shown: string;
  /** The settings that the suite has for all its tests. */
  layer?: Layer;
}

/** Checks that tests can be added to a file, so that a mistake shows before anything is sent. Changes nothing. */
export async function openSuiteFile(path: string, project: Project): Promise<SuiteFile> {
  const shown = relative(project.cwd, path);
  if (!/\.ya?ml$/i.test(path))
    throw new InvalidInput({ message: `--save: ${shown} is not named as YAML`, fix: "End its name in .mcp.yaml." });
  try {
    const folder = nearestExisting(dirname(path));
    if (!statSync(folder).isDirectory())
      throw new InvalidInput(`--save: ${relative(project.cwd, folder)} is not a folder`);
    accessSync(folder, constants.W_OK);
    if (!existsSync(path)) return { path, shown };
    if (!statSync(path).isFile()) throw new InvalidInput(`--save: ${shown} is not a file`);
    accessSync(path, constants.W_OK);
  } catch (error) {
    throw isSystemError(error) ? new InvalidInput(`--save: cannot write ${shown}: ${describeFileError(error)}`) : error;
  }
  const place = await readSource(path, project);
  const text = readFileSync(path, "utf8");
  if (hasNoData(text)) return { path, shown };
  const problems: Problem[] = [];
  registerUncheckedSecrets(place.value, project.redactor);
  const { layer } = parseSuite(place, project.cwd, problems);
  if (problems.length > 0)
    throw new InvalidInput(
      { message: `--save: ${shown} is not a suite`, fix: "Mend it, or name another file." },
      ...problems,
    );
  if (!findSlot(text))
    throw new InvalidInput({
      message: `--save: the \`tests\` of ${shown} are an alias`,
      fix: "Write the list itself there.",
    });
  const { $schema, name, tests, ...values } = layer.values as Record<string, unknown>;
  return { path, shown, layer: { ...layer, values: values as Config } };
}
