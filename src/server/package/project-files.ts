// Reading an npm or Python project, without changing it.

import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readJson } from "../../config/files/json-source.js";
import { TextFile } from "../../config/files/text-file.js";
import { readToml } from "../../config/files/toml-source.js";
import { at, type JsonObject, objectAt, textAt } from "../../core/json.js";
import { foldersAbove } from "../../environment/real-paths.js";
import type { Ecosystem } from "./installation.js";

/** The data of a JSON or TOML file. A file that does not exist has none. */
export function dataOf(file: string): JsonObject {
  if (!existsSync(file)) return {};
  const text = new TextFile(file, file);
  return objectAt((file.endsWith(".json") ? readJson(text) : readToml(text)).data);
}

/** The top of the workspace that a project belongs to, which has its lockfile and its settings. Or else the project itself. */
export function workspaceTop(project: string, ecosystem: Ecosystem): string {
  const isTop = (folder: string) =>
    ecosystem === "npm"
      ? existsSync(join(folder, "pnpm-workspace.yaml")) || dataOf(join(folder, "package.json")).workspaces
      : at(dataOf(join(folder, "pyproject.toml")), "tool", "uv", "workspace");
  return foldersAbove(project).find(isTop) ?? project;
}

/** PyPI treats `My_Server` and `my-server` as one name. */
export const normalName = (name: string) => name.toLowerCase().replace(/[-_.]+/g, "-");

/** The nearest project at or above a folder that makes the package of this name. */
export function findProject(folder: string, name: string): { path: string; ecosystem: Ecosystem } | undefined {
  const isNamed = (file: string, ...path: string[]) =>
    normalName(textAt(dataOf(file), ...path) ?? "") === normalName(name);
  for (const path of foldersAbove(folder)) {
    const isBundle = isNamed(join(path, "manifest.json"), "name");
    const [npm, python] = [join(path, "package.json"), join(path, "pyproject.toml")];
    if (isNamed(python, "project", "name") || isNamed(python, "tool", "poetry", "name"))
      return { path, ecosystem: "python" };
    if (isNamed(npm, "name") || isBundle) return { path, ecosystem: isBundle && existsSync(python) ? "python" : "npm" };
  }
  return undefined;
}

/** Whether a folder holds a virtual environment, a cache or our own output. No build reads these. */
export const isScratch = (folder: string, name: string) =>
  [".git", ".wiretrial", "__pycache__"].includes(name) ||
  ["pyvenv.cfg", "CACHEDIR.TAG"].some((marker) => existsSync(join(folder, name, marker)));

/** A project may hold what no build can read either, such as a dangling link or the data folder of a container. */
export function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** A project's own files, relative to it and with forward slashes. */
export function filesOf(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const { name } = entry;
    if (!entry.isDirectory()) return [name];
    if (name === "node_modules" || isScratch(folder, name) || !isReadable(join(folder, name))) return [];
    return filesOf(join(folder, name)).map((path) => `${name}/${path}`);
  });
}
