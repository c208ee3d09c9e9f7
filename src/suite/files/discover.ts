import { readdirSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { InvalidInput } from "../../core/errors.js";
import { nearest } from "../../core/nearest.js";
import { hasProgram } from "../../environment/find-program.js";

export const SUITE_PATTERN = "*.mcp.{yaml,yml,json,ts,js,mjs}";

/** The suite files that paths name, in order, each with the lines that were asked for. No lines means all its tests. */
export async function discoverSuites(paths: string[], root: string, cwd: string): Promise<Map<string, number[]>> {
  const found = new Map<string, number[]>();
  const whole = new Set<string>();
  for (const path of paths.length > 0 ? paths : [root]) {
    const [, name = path, line] = (!statOf(resolve(cwd, path)) && /^(.+?):(\d+)(?::\d+)?$/.exec(path)) || [];
    const absolute = resolve(cwd, name);
    const stats = statOf(absolute);
    if (!stats) throw new InvalidInput({ message: `there is no file or folder ${name}`, fix: suggest(absolute, cwd) });
    for (const file of stats.isDirectory() ? await suitesBelow(absolute) : [absolute]) {
      if (line === undefined) whole.add(file);
      found.set(file, whole.has(file) ? [] : [...(found.get(file) ?? []), Number(line)]);
    }
  }
  return found;
}

async function suitesBelow(folder: string): Promise<string[]> {
  const { globSync } = await import("tinyglobby");
  const files = globSync(`**/${SUITE_PATTERN}`, { cwd: folder, ignore: ["**/node_modules/**", "**/.*/**"] });
  return files.sort().map((file) => resolve(folder, file));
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
  const siblings = statOf(folder)?.isDirectory() ? readdirSync(folder).filter((name) => name.includes(".mcp.")) : [];
  return (
    nearest(
      relative(cwd, missing),
      siblings.map((name) => relative(cwd, resolve(folder, name))),
    ) || undefined
  );
}
