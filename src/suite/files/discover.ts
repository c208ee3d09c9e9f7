import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { InvalidInput } from "../../core/errors.js";
import { nearest } from "../../core/nearest.js";
import { hasProgram } from "../../environment/find-program.js";

const ENDINGS = ["yaml", "yml", "json", "ts", "js", "mjs"];
export const SUITE_PATTERN = `*.mcp.{${ENDINGS.join()}}`;

/** The suite files that paths name, in order, each with the lines that were asked for. No lines means all its tests. */
export function discoverSuites(paths: string[], root: string, cwd: string): Map<string, number[]> {
  const found = new Map<string, number[]>();
  const whole = new Set<string>();
  for (const path of paths.length > 0 ? paths : [root]) {
    const [, name = path, line] = (!statOf(resolve(cwd, path)) && /^(.+?):(\d+)(?::\d+)?$/.exec(path)) || [];
    const absolute = resolve(cwd, name);
    const stats = statOf(absolute);
    if (!stats) throw new InvalidInput({ message: `there is no file or folder ${name}`, fix: suggest(absolute, cwd) });
    for (const file of stats.isDirectory() ? suitesBelow(absolute).sort() : [absolute]) {
      if (line === undefined) whole.add(file);
      found.set(file, whole.has(file) ? [] : [...(found.get(file) ?? []), Number(line)]);
    }
  }
  return found;
}

/**
 * Follows links, except those back to a folder `above`. A glob library would run a circle's suites twice, and loading
 * one would keep the server waiting for 20 ms.
 */
function suitesBelow(folder: string, above: string[] = []): string[] {
  const real = realpathSync.native(folder);
  if (above.includes(real)) return [];
  return entriesOf(folder).flatMap((entry) => {
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    const path = join(folder, entry.name);
    const kind = entry.isSymbolicLink() ? statOf(path) : entry;
    if (kind?.isDirectory()) return suitesBelow(path, [...above, real]);
    return kind?.isFile() && ENDINGS.some((ending) => path.endsWith(`.mcp.${ending}`)) ? path : [];
  });
}

/** A project may hold folders that are closed to us, such as a container's volume. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function statOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function suggest(missing: string, cwd: string): string | undefined {
  if (hasProgram(relative(cwd, missing), cwd, process.env)) return "If that is the server's command, put -- before it.";
  const folder = resolve(missing, "..");
  const siblings = entriesOf(folder).flatMap(({ name }) => (name.includes(".mcp.") ? name : []));
  return (
    nearest(
      relative(cwd, missing),
      siblings.map((name) => relative(cwd, resolve(folder, name))),
    ) || undefined
  );
}
