// The versions that an install resolved, and those that a checkout has.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { TextFile } from "../../config/files/text-file.js";
import { groupBy } from "../../core/group-by.js";
import { listAt, partsOf, textAt } from "../../core/json.js";
import type { Checkout, Dependency, Ecosystem } from "./installation.js";
import { dataOf, normalName } from "./project-files.js";

type Locked = Pick<Dependency, "name" | "version">;

const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

/** The packages in a `package-lock.json`. */
export function npmLock(file: string): Dependency[] {
  return partsOf(dataOf(file).packages).flatMap(([path, entry]) => {
    const [name, version] = [/.*node_modules\/(.+)/.exec(`${path}`)?.[1], textAt(entry, "version")];
    return name && version ? { name, version, modules: [name] } : [];
  });
}

/** The packages at the top of a `node_modules`, whichever program installed them. */
export function nodeModules(folder: string): Dependency[] {
  const names = namesIn(folder).flatMap((name) =>
    name.startsWith("@") ? namesIn(join(folder, name)).map((each) => `${name}/${each}`) : name,
  );
  return names.flatMap((name) => {
    const version = textAt(dataOf(join(folder, name, "package.json")), "version");
    return version ? { name, version, modules: [name] } : [];
  });
}

export interface Distribution extends Dependency {
  /** Its `.dist-info` folder. */
  metadata: string;
  files: string[];
}

export function sitePackagesOf(environment: string): string {
  const lib = join(environment, "lib");
  const versioned = namesIn(lib).map((name) => join(lib, name, "site-packages"));
  return versioned.find(existsSync) ?? join(environment, "Lib", "site-packages");
}

/** The packages in a virtual environment. */
export function distributions(environment: string): Distribution[] {
  const site = sitePackagesOf(environment);
  return namesIn(site).flatMap((folder) => {
    const [, name, version] = /^(.+)-([^-]+)\.dist-info$/.exec(folder) ?? [];
    const record = join(site, folder, "RECORD");
    if (!name || !version || !existsSync(record)) return [];
    const paths = [...readFileSync(record, "utf8").matchAll(/^"?(.+?)"?,[^,]*,\d*\r?$/gm)].map(([, path = ""]) => path);
    const files = paths.filter((path) => !/^\.\.|\.dist-info\/|__pycache__\//.test(path));
    const modules = [...new Set(files.map((path) => path.replace(/[./].*/, "")))];
    return { name: normalName(name), version, modules, files, metadata: join(site, folder) };
  });
}

const matching = (pattern: RegExp) => (file: string) =>
  [...new TextFile(file, file).text.matchAll(pattern)].map(([, name = "", version = ""]) => ({ name, version }));

function tomlLock(file: string): Locked[] {
  const data = dataOf(file);
  return listAt(data.package ?? data.packages).flatMap((entry) => {
    const [name, version] = [textAt(entry, "name"), textAt(entry, "version")];
    return name && version ? { name, version } : [];
  });
}

/** Where a checkout's versions are, the best source first. */
const SOURCES: Record<Ecosystem, Record<string, (path: string) => Locked[]>> = {
  npm: {
    "npm-shrinkwrap.json": npmLock,
    "package-lock.json": npmLock,
    "pnpm-lock.yaml": matching(/^ {2}['/]?((?:@[^/\s]+\/)?[^@\s']+)@(\d[^:('\s]*)/gm),
    "yarn.lock": matching(/^"?((?:@[^/\s]+\/)?[^@\s"]+)@.*:\n {2}version:? "?([^"\s]+)/gm),
    node_modules: nodeModules,
  },
  python: {
    "uv.lock": tomlLock,
    "poetry.lock": tomlLock,
    "pdm.lock": tomlLock,
    "pylock.toml": tomlLock,
    "requirements.txt": matching(/^(\w[\w.-]*)(?:\[.*\])? *== *([\w.+!]+)(?![\w.+!*])/gm),
    ".venv": distributions,
  },
};

/** `folders` are the project and the top of its workspace. */
export function lockedVersions(folders: string[], ecosystem: Ecosystem): Pick<Checkout, "lockfile" | "versions"> {
  const nameOf = ({ name }: Locked) => (ecosystem === "python" ? normalName(name) : name);
  for (const [lockfile, read] of Object.entries(SOURCES[ecosystem])) {
    const path = folders.map((folder) => join(folder, lockfile)).find(existsSync);
    const byName = groupBy(path === undefined ? [] : read(path), nameOf);
    const versions = byName.map((same) => [nameOf(same[0]), [...new Set(same.map(({ version }) => version))]]);
    if (versions.length > 0) return { lockfile, versions: Object.fromEntries(versions) };
  }
  return { versions: {} };
}
