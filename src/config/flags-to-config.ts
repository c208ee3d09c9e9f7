import { isAbsolute, resolve } from "node:path";
import { type JsonObject, partsOf } from "../core/json.js";
import { portablePath } from "../core/portable-path.js";
import { isRegistrySource } from "./package-source.js";
import { type Layer, mergeLayers } from "./settings.js";

/** Converts the command line's settings for a config file in `folder`, and adjusts their relative paths to that folder. */
export function writtenSettings(flagLayers: Layer[], folder: string): JsonObject {
  const { server, env, template, timeout } = mergeLayers(flagLayers);
  const from = (start: string, path: string) =>
    isAbsolute(path) || path.startsWith("${") ? path : portablePath(folder, resolve(start, path)) || ".";
  const start = server.origin?.folder ?? folder;
  const [program, ...words] = server.package ? [] : (server.command ?? []);
  const source = server.package?.path;
  const filled = (map: JsonObject) => (partsOf(map).length > 0 ? map : undefined);
  const cwd = server.cwd ? from(server.cwd.folder, server.cwd.path) : undefined;
  const own = {
    command: program && [
      /[\\/]/.test(program) ? from(start, program).replace(/^(?=[^/$]+$)/, "./") : program,
      ...words,
    ],
    package: source && (isRegistrySource(source) ? source : from(start, source)),
    args: source && server.command?.length ? server.command : undefined,
    userConfig: filled(server.userConfig),
    url: server.url,
    transport: server.transport,
    cwd: cwd ?? (program && !template && start !== folder ? from(start, ".") : undefined),
    env: filled(server.env),
    inheritEnv: server.inheritEnv || source ? undefined : false,
    headers: filled(server.headers),
    startTimeout: server.startTimeout,
  };
  return {
    server: filled(own),
    env: filled(env),
    workspace: template && from(template.folder, template.path),
    timeout,
  };
}
