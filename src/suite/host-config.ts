import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { InvalidInput } from "../core/errors.js";
import { at, isObject, type Json, type JsonObject, listAt, mapScalars } from "../core/json.js";
import { nearest } from "../core/nearest.js";
import { some } from "../core/text.js";
import type { Place } from "./files/place.js";
import { readSource } from "./files/read-source.js";
import type { Config } from "./schema.js";
import type { Layer } from "./settings.js";
import { fill } from "./template.js";
import { isBuiltIn } from "./variable-check.js";

const LISTS = [["mcpServers"], ["servers"], ["mcp", "servers"]];

/** The server that `FILE[#NAME]` names in a host's own JSON config. */
export async function readHostConfig(from: string, cwd: string): Promise<Layer> {
  const split = existsSync(resolve(cwd, from)) ? -1 : from.lastIndexOf("#");
  const file = resolve(cwd, split < 0 ? from : from.slice(0, split));
  const place = findEntry(await readSource(file, cwd, "json"), split < 0 ? undefined : from.slice(split + 1));
  // Editors keep the file in a dot folder of the project, and start servers in the project itself.
  const folder = basename(dirname(file)).startsWith(".") ? dirname(dirname(file)) : dirname(file);
  const entry = mapScalars(place.value ?? null, (each) =>
    typeof each === "string" ? translate(each, folder, place) : each,
  );
  const { command, url, serverUrl, httpUrl, env, headers, cwd: workFolder, type } = entry as JsonObject;
  const server = {
    command: command === undefined ? undefined : [command, ...listAt(entry, "args")],
    url: url ?? serverUrl ?? httpUrl,
    transport: type === "sse" ? type : undefined,
    cwd: workFolder,
    env,
    headers,
  };
  if ((server.command ?? server.url) === undefined) {
    throw new InvalidInput(place.problem({ message: "this server has neither a command nor a url", onKey: true }));
  }
  return { values: { server } as Config, folder, place, typed: true };
}

function findEntry(file: Place, name: string | undefined): Place {
  const path = LISTS.find((each) => isObject(at(file.value, ...each)));
  const list = file.below(...(path ?? []));
  const names = path ? Object.keys(list.value as JsonObject) : [];
  const refuse = (message: string, fix?: string) => new InvalidInput(list.problem({ message, fix, onKey: true }));
  if (names.length === 0) throw refuse('there is no server under "mcpServers" or "servers"');
  if (name === undefined && names.length > 1) {
    throw refuse(
      `there are several servers: ${some(names, 20)}`,
      `Name one, as in --from '${file.source.shown}#${names[0]}'.`,
    );
  }
  const chosen = name ?? names[0] ?? "";
  if (!names.includes(chosen)) throw refuse(`there is no server "${chosen}"`, nearest(chosen, names));
  if (!isObject(at(list.value, chosen))) throw refuse(`the server "${chosen}" is not a map of keys`);
  return list.below(chosen);
}

/** Hosts write `${NAME}` or `${env:NAME}` for the environment. Our own variables work too. */
function translate(text: string, folder: string, entry: Place): Json {
  const paths = new Map([
    ["workspaceFolder", folder],
    ["userHome", homedir()],
  ]);
  return fill(
    text,
    ({ name, text: written }) => {
      if (isBuiltIn(name) || name.startsWith("env.")) return written;
      if (!name.startsWith("input:")) return paths.get(name) ?? `\${env.${name.replace(/^env:/, "")}}`;
      const fix = "Read it from the environment instead, as ${env:NAME}.";
      throw new InvalidInput(
        (entry.find(written) ?? entry).problem({ message: `${written} asks a person, and a test cannot`, fix }),
      );
    },
    "$${",
  );
}
