import { pathToFileURL } from "node:url";
import { type Json, mapScalars } from "../core/json.js";
import { insideJson } from "../core/secret-encodings.js";
import { escapeRegExp } from "../core/text.js";
import { withVariables } from "./values-to-variables.js";

const isWindowsPath = (value: Json): value is string =>
  process.platform === "win32" && typeof value === "string" && /^([a-z]:\\|\\\\)\S/i.test(value);

/** A Windows path in a form that can be put into any text, JSON included. Other values stay as they are. */
export const withForwardSlashes = (value: Json) => (isWindowsPath(value) ? value.replaceAll("\\", "/") : value);

/** The name of a file or folder. It may hold spaces, but does not end in one, nor run into the drive letter of another path. */
const NAME = String.raw`(?: *(?![a-z]:)[^\s\\/"<>|:*?])+`;

/** The ways in which a server writes a folder, each with the separator that follows it, and with what is written in its place. */
function spellingsOf(folder: string): { start: string; separator: string; usual: string }[] {
  const url = pathToFileURL(folder).href;
  return [
    { start: folder, separator: "\\", usual: folder },
    { start: folder.replaceAll("\\", "/"), separator: "/", usual: folder },
    { start: insideJson(folder), separator: "\\\\", usual: folder },
    ...[url, decodeURI(url)].map((start) => ({ start, separator: "/", usual: `file://${folder}` })),
  ];
}

/**
 * Like `withVariables`, for values that are stored and then compared on other systems. On Windows, a path below the folder of a
 * variable is written as it would be on Linux: `${workspace}/notes/a.txt`.
 */
export function withPortableVariables(value: Json, variables: Map<string, Json>): Json {
  const folders = [...variables.values()].filter(isWindowsPath);
  if (folders.length === 0) return withVariables(value, variables);
  const spellings = folders.sort((a, b) => b.length - a.length).flatMap(spellingsOf);
  const alternatives = spellings.map(
    ({ start, separator }) => `${escapeRegExp(start)}(?![\\w-])((?:(?:/|${escapeRegExp(separator)})${NAME})*)`,
  );
  const paths = new RegExp(alternatives.join("|"), "gi");
  const rewrite = (text: string) =>
    text.replace(paths, (_, ...rests: (string | undefined)[]) =>
      spellings
        .flatMap(({ separator, usual }, index) => {
          const rest = rests[index];
          return rest === undefined ? [] : usual + rest.replaceAll(separator, "/");
        })
        .join(""),
    );
  const rewritten = mapScalars(value, (scalar) => (typeof scalar === "string" ? rewrite(scalar) : scalar), rewrite);
  return withVariables(rewritten, variables);
}
