import { placeWithoutFile } from "../config/files/located-value.js";
import { locateProject, type ProjectOptions, readDotEnv } from "../config/project.js";
import type { Config } from "../config/schema.js";
import type { Layer } from "../config/settings.js";
import { InvalidInput } from "../core/errors.js";
import { groupBy } from "../core/group-by.js";
import type { JsonObject, Path } from "../core/json.js";
import type { Invocation, SharedFlags } from "./invocation.js";

const FLAG_NAMES: Record<string, string> = {
  command: "the command after --",
  args: "the arguments after --",
  userConfig: "--user-config",
  headers: "--header",
  rules: "--rule",
  hosts: "--host",
};

function pairs(flag: string, separator: string, form: string, values: string[] = []): Record<string, string> {
  const entries = values.map((text) => {
    const split = text.indexOf(separator);
    // The message leaves out the value, since it may be a secret.
    if (split < 1) throw new InvalidInput(`${flag} takes ${form}, but one has no name before a "${separator}"`);
    return [text.slice(0, split).trim(), separator === ":" ? text.slice(split + 1).trim() : text.slice(split + 1)];
  });
  return Object.fromEntries(entries);
}

/** A setting that is given several times gets the list of its values. */
function userConfigOf(given: string[]): Record<string, string | string[]> {
  const entries = given.flatMap((text) => Object.entries(pairs("--user-config", "=", "NAME=VALUE", [text])));
  return Object.fromEntries(
    groupBy(entries, ([name]) => name).map((same) => {
      const [[name, only]] = same;
      return [name, same.length > 1 ? same.map(([, value]) => value) : only];
    }),
  );
}

/** The settings that name a package. The command line is logged before any install, so its secrets must be known now. */
async function packageSettings(
  { package: source, userConfig: given }: SharedFlags,
  { command, cwd, limits }: Invocation,
) {
  if (source === undefined && given)
    throw new InvalidInput({
      message: "--user-config needs --package",
      fix: "Name the bundle on this line too, or set `server.userConfig` beside `server.package`.",
    });
  if (source === undefined) return { server: { command } };
  const server = { package: source, args: command };
  if (!given) return { server };
  const userConfig = userConfigOf(given);
  const { secretValuesFor } = await import("../server/package/user-config.js");
  return { server: { ...server, userConfig }, secrets: await secretValuesFor(source, userConfig, cwd, limits) };
}

/** The settings on the command line, as layers that override all files. They are validated like any other layer. */
export async function layersOf(
  flags: SharedFlags & ProjectOptions,
  invocation: Invocation,
  onEnvFile?: (file: string) => void,
): Promise<Layer[]> {
  const { command, cwd, env: inherited } = invocation;
  const { url, from, protocol, timeout } = flags;
  if (from !== undefined && (command || (url ?? flags.package) !== undefined))
    throw new InvalidInput("--from names the server, so leave out --package, --url and --");
  const env = pairs("--env", "=", "NAME=VALUE", flags.env);
  const headers = pairs("--header", ":", "'Name: value'", flags.header);
  const rules = pairs("--rule", "=", "ID=SEVERITY", flags.rule);
  const { server, secrets } = await packageSettings(flags, invocation);
  const values: JsonObject = {
    server: { ...server, url, env, headers },
    secrets,
    env,
    protocol,
    timeout,
    rules,
    workspace: flags.workspace,
    hosts: flags.host,
  };
  const nameOf = ([first, second]: Path) => {
    const key = `${first === "server" ? second : first}`;
    return FLAG_NAMES[key] ?? `--${key}`;
  };
  const typed = {
    values: values as Config,
    folder: cwd,
    place: placeWithoutFile(values, nameOf),
    fromCommandLine: true,
    defaultCaller: flags.as,
  };
  if (from === undefined) return [typed];
  const { readHostConfig } = await import("../config/host-config/read.js");
  const { root } = locateProject(cwd, flags);
  const replaced = { env: Object.keys(env), headers: Object.keys(headers) };
  const environment = { ...(await readDotEnv(root, cwd)), ...inherited };
  return [await readHostConfig(from, { cwd, root, env: environment, replaced, onEnvFile }), typed];
}

/** The command that runs `words` again with the same server and the same rules. */
export function rerunCommand(
  words: string[],
  flags: SharedFlags,
  { command }: Invocation,
  revision?: string,
): string[] {
  const { config, url, from, workspace, env, header, as, timeout, rule, host, strict } = flags;
  const protocol = flags.protocol && revision;
  const repeated = flagWords({ config, from, url, workspace, env, header, as, protocol, timeout, rule, host, strict });
  const packaged = flagWords({ package: flags.package, "user-config": flags.userConfig });
  return ["wiretrial", ...words, ...packaged, ...repeated, ...(command ? ["--", ...command] : [])];
}

/** Turns the flags that are set into command-line words. */
export function flagWords(flags: Record<string, string | string[] | boolean | undefined>): string[] {
  return Object.entries(flags).flatMap(([name, values]) => {
    if (typeof values === "boolean") return values ? [`--${name}`] : [];
    return [values ?? []].flat().flatMap((value) => [`--${name}`, value]);
  });
}
