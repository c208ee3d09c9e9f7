// The user settings of a bundle, which a desktop host asks for in a form.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { replaceVariables } from "@anthropic-ai/mcpb/browser";
import { parsePackageSource } from "../../config/package-source.js";
import { NoVerdict } from "../../core/errors.js";
import { at, type Json, type JsonObject, mapScalars, parseJson, partsOf } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import { nearest } from "../../core/nearest-name.js";
import { asText, show } from "../../core/text.js";
import { readFromZip } from "./archives.js";
import type { Manifest, UserSetting } from "./manifest.js";

export type BundleVariables = Record<string, string | string[]>;

/** Fills in variables with the function that hosts use. */
export function fillBundleVariables<T extends Json>(template: T, variables: BundleVariables): T {
  const swap = (value: Json, from: string, to: string) =>
    mapScalars(value, (each) => (typeof each === "string" ? each.replaceAll(from, to) : each));
  // That function reads `$&` and `$$` in a value as patterns, which would change a password.
  const masked = swap(variables, "$", "\0") as BundleVariables;
  return swap(replaceVariables(template, masked) as Json, "\0", "$") as T;
}

/** The variables of a bundle for the values that the user gave. Relative paths among those start at `folder`. */
export function userVariables(
  manifest: Manifest,
  given: JsonObject,
  folder: string,
  home = homedir(),
): BundleVariables {
  const settings = manifest.user_config ?? {};
  const names = Object.keys(settings);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new NoVerdict(`the bundle has no user setting ${show(unknown)}`, {
      fix: nearest(unknown, names) || "The bundle has no user settings.",
    });
  const folders = {
    HOME: home,
    DESKTOP: join(home, "Desktop"),
    DOCUMENTS: join(home, "Documents"),
    DOWNLOADS: join(home, "Downloads"),
  };
  const variables = Object.entries(settings).flatMap(([name, setting]) => {
    const own = at(given, name);
    const values = [own ?? fillBundleVariables(setting.default ?? [], folders)].flat().map(asText);
    if (setting.required && !values.some(Boolean)) {
      throw new NoVerdict(`the bundle needs the user setting ${show(name)} (${setting.title})`, {
        fix: `Give --user-config ${name}=VALUE, or set it under \`server.userConfig\`.`,
      });
    }
    const wanted = own === undefined ? undefined : unmetNeed(setting, values);
    // The message leaves out the value, since it may be a secret.
    if (wanted) throw new NoVerdict(`the user setting ${show(name)} must be ${wanted}`);
    const isPath = own !== undefined && ["file", "directory"].includes(setting.type);
    const filled = isPath ? values.map((path) => path && resolve(folder, path)) : values;
    const isUnset = own === undefined && setting.default === undefined;
    return isUnset ? [] : [[`user_config.${name}`, filled.length === 1 ? filled[0] : filled]];
  });
  return { ...folders, ...Object.fromEntries(variables) };
}

/** What the values of a setting must be, if they are not. */
function unmetNeed(
  { type, multiple, min = -Infinity, max = Infinity }: UserSetting,
  values: string[],
): string | undefined {
  if (values.length > 1 && !multiple) return "one value";
  if (type === "boolean" && !values.every((value) => /^(true|false)$/.test(value))) return "true or false";
  if (type !== "number") return undefined;
  const numbers = values.map((value) => (value.trim() === "" ? Number.NaN : Number(value)));
  if (!numbers.every(Number.isFinite)) return "a number";
  if (numbers.some((number) => number < min)) return `at least ${min}`;
  return numbers.some((number) => number > max) ? `at most ${max}` : undefined;
}

/** The given values that a manifest's `settings` do not declare harmless. If the manifest cannot be read, that is all of them. */
export function secretValues(settings: Json | undefined, given: JsonObject): string[] {
  return partsOf(given).flatMap(([name, value]) => {
    const setting = at(settings, name);
    return setting === undefined || at(setting, "sensitive") ? [value].flat().map(asText) : [];
  });
}

/** `secretValues`, for a bundle that is not installed yet. The install reports what is wrong with it. */
export async function secretValuesFor(text: string, given: JsonObject, cwd: string, limits: Limits): Promise<string[]> {
  const { source } = parsePackageSource(text, cwd);
  const manifest =
    source.kind === "path" && (await readFromZip(source.path, /^manifest\.json$/, limits).catch(() => ""));
  return secretValues(at(parseJson(manifest || ""), "user_config"), given);
}
