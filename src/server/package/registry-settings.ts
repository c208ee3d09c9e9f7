// An install runs outside the project, and still has to reach the project's registries. Of the project's settings it gets only
// those. Others, such as overrides or a cut-off date, would hide what users get. The installers read the user's own files anyway.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { at, isObject, type Json, type JsonObject, objectAt, partsOf } from "../../core/json.js";
import { dataOf } from "./project-files.js";

/** A key that starts with `//` has the credentials of one registry. `ignore-scripts` is kept because it protects the machine. */
const NPM_KEYS =
  /^\s*(\/\/\S+?|(@\S+:)?registry|(https-|no)?proxy|ca(file|\[\])?|cert|key|strict-ssl|fetch-[\w-]+|offline|ignore-scripts)\s*=/;

const UV_KEYS =
  /^(index|(extra-)?index-url|find-links|no-index|index-strategy|keyring-provider|native-tls|system-certs|allow-insecure-host|offline|(https?|no)-proxy)$/;

/** An `.npmrc` for the folder of the install. */
export function npmSettings(project: string): string {
  const file = join(project, ".npmrc");
  const lines = existsSync(file) ? new TextDecoder().decode(readFileSync(file)).split(/\r?\n/) : [];
  return lines.flatMap((line) => (NPM_KEYS.test(line) ? `${line}\n` : [])).join("");
}

/** A `uv.toml` for the folder of the install. As for uv itself, the project's `uv.toml` wins over its `pyproject.toml`. */
export function uvSettings(project: string): string {
  const own = join(project, "uv.toml");
  const all = existsSync(own) ? dataOf(own) : objectAt(dataOf(join(project, "pyproject.toml")), "tool", "uv");
  const kept = (table: Json | undefined): JsonObject =>
    Object.fromEntries(partsOf(table).filter(([key]) => UV_KEYS.test(`${key}`)));

  function toml(value: Json, key: string | number): string {
    if (Array.isArray(value)) return `[${value.map((item) => toml(item, key)).join(", ")}]`;
    if (isObject(value)) return `{ ${entries(value).join(", ")} }`;
    const isPath = typeof value === "string" && /(url|links)$/.test(`${key}`) && !value.includes("://");
    return JSON.stringify(isPath ? resolve(project, value) : value);
  }
  const entries = (table: JsonObject) =>
    partsOf(table).map(([key, part]) => `${JSON.stringify(key)} = ${toml(part, key)}`);

  return entries({ ...kept(all), pip: kept(at(all, "pip")) }).join("\n");
}
