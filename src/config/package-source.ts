import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { show } from "../core/text.js";
import { hasVariables } from "./variable-syntax.js";

/** What `server.package` names. */
export type PackageSource =
  /** `spec` is what the installer takes, such as `orders@1.4.0` or `orders[cli]==1.4.0`. */
  | { kind: "npm" | "pypi"; name: string; spec: string }
  /** `extras` are the optional parts of a Python package, with their brackets. */
  | { kind: "path"; path: string; extras: string };

const REGISTRY = /^(npm|pypi):/i;
/** Neither form can start with a dash or hold a slash after the name, so an installer cannot take it for a flag, a path or a URL. */
const NPM = /^((?:@\w[\w.-]*\/)?\w[\w.-]*)(@[\w.+~^<>=|* -]+)?$/;
const PYPI = /^(\w[\w.-]*)(\[[\w., -]+\])?(?:@([\w.+!*]+)|( ?[<>=!~][\w.+!*<>=~, ]+))?$/;
const PROGRAM = /#([^#/\\]+)$/;
const EXTRAS = /\[[\w., -]+\]$/;

export const isRegistrySource = (text: string) => REGISTRY.test(text);

export const isArchive = (path: string) => /\.(tgz|whl|mcpb)$/i.test(path);

export function packageSourceProblem(text: string): string | undefined {
  if (hasVariables(text)) return undefined;
  if (/^[\w+]+:\/\//.test(text)) return "a package cannot be a URL. Download or clone it, and give the path.";
  if (!isRegistrySource(text) || registrySource(text.replace(PROGRAM, ""))) return undefined;
  return `expected npm:NAME, npm:NAME@VERSION, pypi:NAME or pypi:NAME==VERSION, got ${show(text)}`;
}

function registrySource(text: string): PackageSource | undefined {
  const spec = text.replace(REGISTRY, "");
  if (/^npm:/i.test(text)) {
    const [, name, version = "@latest"] = NPM.exec(spec) ?? [];
    return name ? { kind: "npm", name, spec: name + version } : undefined;
  }
  const [, name, extras = "", version = "latest", range = ""] = PYPI.exec(spec) ?? [];
  return name
    ? { kind: "pypi", name, spec: name + extras + (version === "latest" ? range : `==${version}`) }
    : undefined;
}

/** Splits `SOURCE[#PROGRAM]`. A path that exists is taken whole, even if it has a `#` or ends in brackets. */
export function parsePackageSource(text: string, folder: string): { source: PackageSource; program?: string } {
  const exists = (path: string) => existsSync(resolve(folder, path));
  const program = exists(text) ? undefined : PROGRAM.exec(text)?.[1];
  const rest = program === undefined ? text : text.replace(PROGRAM, "");
  const published = isRegistrySource(rest) ? registrySource(rest) : undefined;
  if (published) return { source: published, program };
  const extras = exists(rest) ? "" : (EXTRAS.exec(rest)?.[0] ?? "");
  const path = resolve(folder, rest.slice(0, rest.length - extras.length));
  return { source: { kind: "path", path, extras }, program };
}
