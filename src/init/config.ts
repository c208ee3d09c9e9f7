import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { writtenSettings } from "../config/flags-to-config.js";
import type { Project } from "../config/project.js";
import { type SecretVariable, withSecretsAsVariables } from "../config/secrets-to-variables.js";
import { type Layer, mergeLayers } from "../config/settings.js";
import { type Json, type JsonObject, listAt, mapScalars, objectAt, partsOf } from "../core/json.js";
import { escapeRegExp } from "../core/text.js";

export interface NewConfig {
  values: JsonObject;
  secrets: SecretVariable[];
}

/** A config with the settings of the command line, without their secrets and the paths of this machine. */
export function configOf(typed: Layer[], { root, env }: Project): NewConfig {
  const { protocol, rules, server: given, secrets: declared } = mergeLayers(typed);
  const written = objectAt(mapScalars(writtenSettings(typed, root), (each) => withoutOwnPaths(each, root, env.HOME)));
  const { server, secrets, listed } = withSecretsAsVariables(objectAt(written.server), env, declared);
  // A host's config may lie anywhere on this machine, and its folder matters only if the command names a file there.
  const isIn = (word: string) => !isAbsolute(word) && existsSync(resolve(given.origin?.folder ?? root, word));
  const needsFolder = given.cwd !== undefined || given.command?.slice(1).some(isIn);
  const words = listAt(server.command).map(String);
  const plain = words.every((word) => /^([\w@%+=:,./-]|\$\{[\w.]+\})+$/.test(word)) && !words[0]?.includes("=");
  const values = {
    server: {
      ...server,
      command: server.command && (plain ? words.join(" ") : words),
      cwd: needsFolder ? server.cwd : undefined,
    },
    workspace: written.workspace,
    protocol: protocol?.length === 1 ? protocol[0] : protocol,
    timeout: written.timeout,
    rules: partsOf(rules).length > 0 ? rules : undefined,
    secrets: listed,
  };
  return { values, secrets };
}

function withoutOwnPaths(value: Json, root: string, home: string | undefined): Json {
  if (typeof value !== "string") return value;
  const put = (text: string, folder: string, variable: string) =>
    folder.length > 1
      ? text.replace(new RegExp(`(?<=^|[=:,;]|file://)${escapeRegExp(folder)}(?=$|[\\\\/:,;])`, "g"), () => variable)
      : text;
  return put(put(value, root, "${root}"), home === homedir() ? home : "", "${env.HOME}");
}
