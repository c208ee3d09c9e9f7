// Explains a failure by what differs between the installed package and its checkout.

import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { portablePath } from "../../core/portable-path.js";
import { escapeRegExp, shortList } from "../../core/text.js";
import type { Dependency, ReadyInstallation } from "./installation.js";
import { normalName } from "./project-files.js";

/** A difference that an error points to. */
export interface LikelyCause {
  message: string;
  fix: string;
}

/** What an import may leave off a file's name. */
const ENDINGS = ["", ".js", ".cjs", ".mjs", ".json", ".node", ".py", "/index.js", "/__init__.py"];
const CODE = /\.([cm]?js|py)$/;
const LARGEST_SEARCHED_FILE = 2 ** 21;

const groupsOf = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, ...groups]) => groups as string[]);

export class PackageDifferences {
  private summary?: string[];

  constructor(private readonly installation: ReadyInstallation) {}

  /** `output` is all that is known of a failure: its message, the server's reply and the end of its log. */
  causeOf(output: string): LikelyCause | undefined {
    return (
      this.missingFile(output) ?? this.undeclared(output) ?? this.relativePath(output) ?? this.changedDependency(output)
    );
  }

  /** The differences that may matter, for a failure that points to none. */
  describe(): string[] {
    const lockfile = this.installation.checkout?.lockfile;
    const changed = this.changed().map(
      ({ name, version }) => `${name} ${version} (${this.lockedOf(name)?.join(" and ")})`,
    );
    const named = this.summary ? [] : this.namedButLeftOut();
    this.summary ??= [
      ...(changed.length > 0 ? [`installed in another version than in ${lockfile}: ${shortList(changed, 8)}`] : []),
      ...(named.length > 0 ? [`named in the package's code, but only in the checkout: ${shortList(named, 8)}`] : []),
    ];
    return this.summary;
  }

  /** Says that the package lacks a path, if it does. */
  lacking(path: string): LikelyCause | undefined {
    const { checkout, root } = this.installation;
    if (ENDINGS.some((ending) => existsSync(join(root, path + ending)))) return undefined;
    const file = this.inCheckout(path);
    if (!file) return checkout ? undefined : { message: `the package lacks ${path}`, fix: this.howToInclude() };
    return { message: `the package lacks ${file}, which the checkout has`, fix: this.howToInclude() };
  }

  private howToInclude(): string {
    const { manifest, root } = this.installation;
    if (manifest) return "Put it in the folder that is packed, and take it out of .mcpbignore.";
    return existsSync(join(root, "package.json"))
      ? "Add it to `files` in package.json. Without `files`, .npmignore or else .gitignore decides what is left out."
      : "Include it in the build settings of pyproject.toml, for both the source distribution and the wheel.";
  }

  /** The file or folder of the checkout that a path of the package comes from. Python code often lies below `src/`. */
  private inCheckout(path: string): string | undefined {
    const { files = [], ecosystem } = this.installation.checkout ?? {};
    for (const start of ecosystem === "python" ? [path, `src/${path}`, `lib/${path}`] : [path]) {
      const file = ENDINGS.map((ending) => start + ending).find((each) => files.includes(each));
      if (file) return file;
      if (files.some((each) => each.startsWith(`${start}/`))) return `${start}/`;
    }
    return undefined;
  }

  private missingFile(output: string): LikelyCause | undefined {
    const { root, files, checkout } = this.installation;
    const roots = [root, pathToFileURL(root).href].map(escapeRegExp).join("|");
    // A path that is in quotes may have spaces.
    const absolute = groupsOf(
      output,
      new RegExp(`'(?:${roots})[\\\\/]([^'\\n]+)'|(?:${roots})[\\\\/]([^\\s'":,)]+)`, "g"),
    );
    const required = groupsOf(output, /Cannot find module '(\.[^']*)'\s+Require stack:\s+- (.+)/g);
    const modules = [
      ...groupsOf(output, /No module named '([\w.]+)'/g).map(([name = ""]) => name),
      ...groupsOf(output, /cannot import name '(\w+)' from (?:partially initialized module )?'([\w.]+)'/g).map(
        ([name, from]) => `${from}.${name}`,
      ),
    ].map((name) => name.replaceAll(".", "/"));
    const paths = [
      ...required.map(([path = "", from = ""]) => portablePath(root, resolve(dirname(from), path))),
      ...absolute.map(([quoted, bare]) => posix.normalize((quoted ?? bare ?? "").replace(/\\+/g, "/"))),
    ];
    // Without a checkout to look in, a path is the package's own only if it lies beside the package's files.
    const topOf = (path: string) => path.split("/")[0];
    const isOwn = (path: string) =>
      checkout ?? (files.includes("package.json") || files.some((file) => topOf(file) === topOf(path)));
    const saysMissing = /ENOENT|No such file|Cannot find|No module named|not found|does not exist/i.test(output);
    const candidates = checkout ? [...paths, ...modules] : saysMissing ? paths : [];
    return candidates.flatMap(
      (path) => (isOwn(path) && !/^\.\.|node_modules\//.test(path) && this.lacking(path)) || [],
    )[0];
  }

  /** An import of a package that the checkout has, and that users do not get. */
  private undeclared(output: string): LikelyCause | undefined {
    const { checkout, dependencies, manifest } = this.installation;
    const names = [
      ...groupsOf(output, /Cannot find (?:package|module) '((?:@[\w.-]+\/)?\w[\w.-]*)['/]/g).map(([name = ""]) => name),
      ...groupsOf(output, /No module named '(\w+)'/g).map(([name = ""]) => normalName(name)),
    ];
    const name = names.find(
      (each) => this.lockedOf(each) && !dependencies.some((installed) => installed.name === each),
    );
    if (name === undefined) return undefined;
    const file = checkout?.ecosystem === "npm" ? "package.json" : "pyproject.toml";
    return {
      message: `${name} is not installed with the package, while ${checkout?.lockfile} has ${this.lockedOf(name)?.join(" and ")}`,
      fix: manifest
        ? "Put it in the bundle."
        : `Add it to \`dependencies\` in ${file}. Users get no development dependencies.`,
    };
  }

  /** A file that is opened by a path that works only from the checkout's folder. */
  private relativePath(output: string): LikelyCause | undefined {
    const paths = groupsOf(output, /no such file or directory(?:, \w+|:) '([^']+)'/gi).map(([path = ""]) => path);
    const { cwd } = this.installation;
    const file = paths.map((path) => this.inCheckout(portablePath(cwd, resolve(cwd, path)))).find(Boolean);
    if (file === undefined) return undefined;
    return {
      message: `the server looks for ${file} in its current folder, which is not the checkout`,
      fix: "Hosts start a server in any folder. Find the file from the code's own location, and put it in the package.",
    };
  }

  private changedDependency(output: string): LikelyCause | undefined {
    const mentionOf = (pattern: (name: string) => string) => (dependency: Dependency) =>
      dependency.modules.some((name) => new RegExp(pattern(escapeRegExp(name))).test(output));
    const imported = mentionOf((name) => `(?:module|named|from|package) '${name}['./]`);
    const inTrace = mentionOf((name) => `(?:node_modules|site-packages)[\\\\/]+${name}(?:[\\\\/]|\\.py)`);
    const changed = this.changed();
    // Most traces pass through a framework, so a small update of one is no evidence.
    const found = changed.find(imported) ?? changed.find((each) => this.isMajor(each) && inTrace(each));
    if (!found) return undefined;
    const { name, version } = found;
    return {
      message: `${name} resolved to ${version}, while ${this.installation.checkout?.lockfile} has ${this.lockedOf(name)?.join(" and ")}`,
      fix: `Users get no lockfile. Give ${name} an upper bound, or make the server work with ${version}.`,
    };
  }

  private lockedOf(name: string): string[] | undefined {
    const { versions = {} } = this.installation.checkout ?? {};
    return Object.hasOwn(versions, name) ? versions[name] : undefined;
  }

  /** The dependencies whose version the checkout does not have, those with a new major version first. */
  private changed(): Dependency[] {
    const changed = this.installation.dependencies.filter(
      ({ name, version }) => this.lockedOf(name)?.includes(version) === false,
    );
    return changed.sort((a, b) => Number(this.isMajor(b)) - Number(this.isMajor(a)));
  }

  /** Below 1.0, the second number counts as the major version. */
  private isMajor({ name, version }: Dependency): boolean {
    const majorOf = (text: string) => /^(0\.)?\d+/.exec(text)?.[0];
    return !this.lockedOf(name)?.some((locked) => majorOf(locked) === majorOf(version));
  }

  /** The files of the checkout that the package lacks, and whose names end a string in its code. */
  private namedButLeftOut(): string[] {
    const { root, files, checkout } = this.installation;
    const shipped = new Set(files.map((file) => posix.basename(file)));
    const leftOut = checkout?.files.filter((file) => !shipped.has(posix.basename(file))) ?? [];
    const code = files.filter((file) => leftOut.length > 0 && CODE.test(file) && !file.includes("node_modules/"));
    const named = code.flatMap((file) => {
      const { size = Infinity } = statSync(join(root, file), { throwIfNoEntry: false }) ?? {};
      if (size > LARGEST_SEARCHED_FILE) return [];
      return groupsOf(
        readFileSync(join(root, file), "utf8"),
        /["'`/]([\w-]{0,99}(?:\.[\w-]{1,30}){1,3})(?=["'`])/g,
      ).flat();
    });
    const names = new Set(named);
    return leftOut.filter((file) => names.has(posix.basename(file)));
  }
}
