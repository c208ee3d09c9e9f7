import { accessSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { readSource } from "../config/files/read-source.js";
import type { Project } from "../config/project.js";
import { registerUncheckedSecrets } from "../config/register-secrets.js";
import type { Config } from "../config/schema.js";
import type { Layer } from "../config/settings.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import { describeFileError } from "../environment/file-error.js";
import { nearestExisting } from "../environment/real-paths.js";
import { parseSuite } from "../suite/parse-suite.js";
import { findSlot, hasNoData } from "./test-slot.js";

/** A file that `--save` adds tests to. It need not exist. */
export interface SuiteFile {
  path: string;
  shown: string;
  /** Why nothing can be saved there, if that is already clear. */
  obstacle?: string;
  /** The settings that the suite has for all its tests. */
  layer?: Layer;
}

/** Checks that a file is a suite, so that a mistake shows before anything is sent. Changes nothing. */
export async function openSuiteFile(path: string, project: Project): Promise<SuiteFile> {
  const shown = relative(project.cwd, path);
  if (!/\.ya?ml$/i.test(path))
    throw new InvalidInput({
      message: `--save: ${shown} is not a YAML file name`,
      fix: "Use a file name that ends in .mcp.yaml.",
    });
  const reason = whyReadOnly(path);
  const obstacle = reason && `cannot write ${shown}: ${reason}`;
  if (!existsSync(path) || !statSync(path).isFile()) return { path, shown, obstacle };
  const place = await readSource(path, project);
  const text = readFileSync(path, "utf8");
  if (hasNoData(text)) return { path, shown, obstacle };
  const problems: Problem[] = [];
  registerUncheckedSecrets(place.value, project.redactor);
  const { layer } = parseSuite(place, project.cwd, problems);
  if (problems.length > 0)
    throw new InvalidInput(
      { message: `--save: ${shown} is not a suite`, fix: "Fix it, or name another file." },
      ...problems,
    );
  if (!findSlot(text))
    throw new InvalidInput({
      message: `--save: the \`tests\` of ${shown} are an alias`,
      fix: "Replace the YAML alias with the list of tests.",
    });
  const { $schema, name, tests, ...values } = layer.values as Record<string, unknown>;
  return { path, shown, obstacle, layer: { ...layer, values: values as Config } };
}

function whyReadOnly(path: string): string | undefined {
  try {
    const folder = nearestExisting(dirname(path));
    if (!statSync(folder).isDirectory()) return `${folder} is not a folder`;
    for (const each of new Set([folder, nearestExisting(path)])) accessSync(each, constants.W_OK);
    return existsSync(path) && !statSync(path).isFile() ? "it is not a file" : undefined;
  } catch (error) {
    return describeFileError(error);
  }
}
