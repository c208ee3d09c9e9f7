import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { InvalidInput } from "../../core/errors.js";
import { at } from "../../core/json.js";
import type { LocatedValue } from "../files/located-value.js";
import { isBuiltIn } from "../variable-check.js";
import { literal } from "../variable-syntax.js";
import type { EnvVars } from "../variables.js";
import type { Entry, Host } from "./entry.js";

/** `$${`, `${…}` with at most one level of braces inside, a `${` that is never closed, `$NAME`, or `{kind:…}`. */
const VARIABLE = /\$\$\{|\$\{((?:[^{}]|\{[^{}]*\})*)\}|\$\{|(?<!\$)\$(\w+)|\{(env|file):([^{}]+)\}/g;
const ENVIRONMENT = /^(?:env:([^\s:{}]+)|([A-Za-z_]\w*))(?::-(.*))?$/s;
/** Variables that only a running host can fill in: its settings, its open file, its secrets. */
const OF_THE_HOST =
  /^(\w+:(?!-).*|user_config\..*|(file|relativeFile)([A-Z]\w*)?|(line|column)Number|selectedText|execPath|defaultBuildTask)$/s;

/** These hosts pass `${…}` on as it is. */
const WITHOUT_BRACES: Host[] = ["claude-desktop", "codex", "opencode"];

/** Translates a string of a host's config into one of our templates. The string may also use our own variables. */
export function translate(text: string, place: LocatedValue, entry: Entry, env: EnvVars): string {
  const { host, folder } = entry;
  const key = place.path[entry.place.path.length];
  /** A program such as `sh` or `mcp-remote` fills in its arguments from the `env` that the entry gives it. */
  const isForProgram = (name: string) => key === "args" && at(entry.place.value, "env", name) !== undefined;
  // A message never quotes the text, which may be part of a secret.
  const refuse = (message: string) => {
    const fix = "Read it from the environment instead, or replace the value with --env or --header.";
    return new InvalidInput(place.problem({ message, fix }));
  };

  function braced(written: string, inside: string): string {
    if (isBuiltIn(inside) || inside.startsWith("env.")) return written;
    if (WITHOUT_BRACES.includes(host)) return literal(written);
    const [, prefixed, bare, fallback] = ENVIRONMENT.exec(inside) ?? [];
    const known = pathVariables(folder, env).get(bare ?? inside);
    if (known !== undefined) return literal(known);
    if (inside.startsWith("input:")) throw refuse("${input:…} prompts the user for a value, which a test cannot do");
    const name = prefixed ?? bare;
    if (prefixed === undefined && OF_THE_HOST.test(inside)) throw refuse("only the host can fill in this variable");
    if (name === undefined) return literal(written);
    const hostFillsIn =
      prefixed !== undefined || fallback !== undefined || (host !== "vscode" && env[name] !== undefined);
    if (isForProgram(name) && !hostFillsIn) return literal(written);
    return `\${env.${name}${fallback === undefined ? "" : `:-${translate(fallback, place, entry, env)}`}}`;
  }

  /** An unset upper-case name stops the run, like any unset variable. Other unset names are handled as Gemini CLI does. */
  function unbraced(written: string, name: string): string {
    if (env[name] !== undefined || (/^[A-Z][A-Z\d_]*$/.test(name) && !isForProgram(name))) return `\${env.${name}}`;
    return key === "env" || key === "headers" ? "" : written;
  }

  return text.replace(VARIABLE, (written, inside?: string, name?: string, kind?: string, argument?: string) => {
    if (inside !== undefined) return braced(written, inside);
    if (name !== undefined) return host === "gemini" ? unbraced(written, name) : written;
    if (kind === undefined) return written === "$${" && !WITHOUT_BRACES.includes(host) ? written : literal(written);
    if (host !== "opencode") return written;
    if (kind === "file") throw refuse("only the host can fill in {file:…}");
    return `\${env.${argument}}`;
  });
}

function pathVariables(folder: string, env: EnvVars): Map<string, string> {
  const folders = ["workspaceFolder", "workspaceRoot", "cwd", "workspacePath", "extensionPath", "CLAUDE_PROJECT_DIR"];
  return new Map([
    ...folders.map((name) => [name, folder] as const),
    ["CLAUDE_PLUGIN_ROOT", env.CLAUDE_PLUGIN_ROOT ?? folder],
    ["workspaceFolderBasename", basename(folder)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
}
