import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { EnvVars } from "./variables.js";

// Where `auth login` keeps its tokens: one file for each resource, since servers that share an origin may have tokens of their own.

function loginFolder({ WIRETRIAL_CONFIG_DIR, XDG_CONFIG_HOME = "", APPDATA }: EnvVars): string {
  const usual = (process.platform === "win32" && APPDATA) || join(homedir(), ".config");
  const ours = WIRETRIAL_CONFIG_DIR || join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : usual, "wiretrial");
  return join(ours, "logins");
}

/** The file for the tokens of a resource, which is a server's URL or a parent path of it. */
export function loginFileOf(env: EnvVars, { origin, host, pathname }: URL): string {
  const digest = createHash("sha256").update(origin + pathname.replace(/\/+$/, ""));
  return join(
    loginFolder(env),
    `${host.replace(/[^\w.-]/g, "_").slice(0, 100)}-${digest.digest("hex").slice(0, 16)}.json`,
  );
}

/** The stored logins that apply to a server, the one with the longest path first. */
export function loginFilesFor(env: EnvVars, { origin, pathname }: URL): string[] {
  const parts = pathname.split("/");
  const resources = parts.map((_, index) => new URL(origin + parts.slice(0, parts.length - index).join("/")));
  return [...new Set(resources.map((resource) => loginFileOf(env, resource)))].filter((file) => existsSync(file));
}
