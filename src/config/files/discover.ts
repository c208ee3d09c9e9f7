import { type Dirent, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, join, normalize, relative, resolve, sep } from "node:path";
import { InvalidInput, type Problem } from "../../core/errors.js";
import { nearest } from "../../core/nearest-name.js";
import { hasProgram } from "../../environment/find-program.js";
import { gitIgnores } from "../../environment/git-ignores.js";
import { isInside } from "../../environment/real-paths.js";
import type { EnvVars } from "../variables.js";
import { isSuiteName, pathExists, SUITE_ENDINGS, whyUnreadable } from "./file-names.js";

export const SUITE_PATTERN = `*.mcp.{${SUITE_ENDINGS.join()}}`;

const NOT_SEARCHED = /^(\.|node_modules$|lost\+found$)/;
/** A dangling link with one of these endings pointed to a file. A dot alone is not enough: `orders.v2` may have been a folder. */
const FILE_NAME =
  /\.(md|rst|txt|log|lock|pid|sock|json|ya?ml|toml|ini|cfg|conf|env|xml|csv|html|css|[cm]?[jt]s|py|rb|sh|[ch](pp)?|so(\.\d+)*|dylib|dll|exe|jar|pem|crt|key|db|sqlite|png|jpe?g|svg|pdf|zip|gz)$/i;

export interface Discovery {
  /** The suite files, in order, each with the lines that were asked for. No lines means all its tests. */
  files: Map<string, number[]>;
  /** The dangling links that may have pointed to folders, and that git does not ignore. */
  danglingLinks: { path: string; problem: Problem }[];
}

/** A suite file. With `error`, a folder or a link that could not be read. */
interface Found {
  path: string;
  error?: unknown;
  isLink?: boolean;
}

export function discoverSuites(
  paths: string[],
  { root, cwd, env }: { root: string; cwd: string; env: EnvVars },
): Discovery {
  const found = new Map<string, number[]>();
  const whole = new Set<string>();
  const danglingLinks: Discovery["danglingLinks"] = [];
  for (const path of paths.length > 0 ? paths : [root]) {
    const [, name = path, line] = (!pathExists(resolve(cwd, path)) && /^(.+?):(\d+)(?::\d+)?$/.exec(path)) || [];
    const absolute = resolve(cwd, name);
    const below = statNamed(name, cwd, env).isDirectory() ? suitesIn(absolute, root, cwd) : undefined;
    danglingLinks.push(...(below?.danglingLinks ?? []));
    for (const file of below?.suites ?? [absolute]) {
      if (line === undefined) whole.add(file);
      found.set(file, whole.has(file) ? [] : [...(found.get(file) ?? []), Number(line)]);
    }
  }
  return { files: found, danglingLinks };
}

function statNamed(name: string, cwd: string, env: EnvVars): Stats {
  const path = resolve(cwd, name);
  try {
    return statSync(path);
  } catch (error) {
    if (pathExists(path) || (error as NodeJS.ErrnoException).code === "EACCES")
      throw new InvalidInput(`cannot read ${name}: ${whyUnreadable(path, error)}`);
    throw new InvalidInput({ message: `there is no file or folder ${name}`, fix: suggest(path, cwd, env) });
  }
}

/** Finds the suites in a folder. Throws if an unreadable folder may hide suites, since the run would pass without them. */
function suitesIn(folder: string, root: string, cwd: string) {
  const found = search(folder);
  let ignores: ReturnType<typeof gitIgnores> | undefined;
  // Ask git about suite files inside the folder, which covers both `data/` and `data/*` in .gitignore.
  const isIgnored = (path: string) => {
    ignores ??= gitIgnores(isInside(root, folder) ? root : folder);
    return SUITE_ENDINGS.every((ending) => ignores?.(join(path, `a.mcp.${ending}`), false));
  };
  const unread = found.flatMap(({ path, error, isLink }) => {
    if (!error) return [];
    const message = `cannot read ${relative(cwd, path) || "."}: ${whyUnreadable(path, error)}`;
    if (path === folder || isSuiteName(path)) return { path, problem: { message }, isLink: false };
    const fix = "The folder may contain suites. If it does not, add it to .gitignore, or name the folders to run.";
    return isIgnored(path) ? [] : { path, problem: { message, fix }, isLink };
  });
  const problems = unread.flatMap(({ problem, isLink }) => (isLink ? [] : problem));
  if (problems.length > 0) throw new InvalidInput(...problems.slice(0, 100));
  // Sorted with forward slashes, so that the order is the same on every system.
  const suites = found.flatMap(({ path, error }) => (error ? [] : path.replaceAll(sep, "/")));
  return { suites: suites.sort().map(normalize), danglingLinks: unread };
}

/**
 * Follows links, except those back to a folder in `ancestors`. A glob library would find the suites in such a cycle twice,
 * and loading one would delay the server's start by 20 ms.
 */
function search(folder: string, ancestors: string[] = []): Found[] {
  let real: string;
  let entries: Dirent[];
  try {
    real = realpathSync.native(folder);
    if (ancestors.includes(real)) return [];
    entries = readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    // Another program, such as a build, may just have removed it.
    return (error as NodeJS.ErrnoException).code === "ENOENT" ? [] : [{ path: folder, error }];
  }
  return entries.flatMap((entry) => {
    if (NOT_SEARCHED.test(entry.name)) return [];
    const path = join(folder, entry.name);
    let kind: Dirent | Stats;
    try {
      kind = entry.isSymbolicLink() ? statSync(path) : entry;
    } catch (error) {
      return isSuiteName(entry.name) || !FILE_NAME.test(entry.name) ? { path, error, isLink: true } : [];
    }
    if (kind.isDirectory()) return search(path, [...ancestors, real]);
    return kind.isFile() && isSuiteName(entry.name) ? { path } : [];
  });
}

function suggest(missing: string, cwd: string, env: EnvVars): string | undefined {
  if (hasProgram(relative(cwd, missing), cwd, env)) return "If that is the server's command, put -- before it.";
  const folder = dirname(missing);
  try {
    const siblings = readdirSync(folder).filter(isSuiteName);
    const shown = siblings.map((name) => relative(cwd, join(folder, name)));
    return nearest(relative(cwd, missing), shown) || undefined;
  } catch {
    return undefined;
  }
}
