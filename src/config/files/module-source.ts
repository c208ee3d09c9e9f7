import { sep } from "node:path";
import { createJiti } from "jiti";
import { InvalidInput } from "../../core/errors.js";
import { at, formatPath, type Json, type Path, textAt } from "../../core/json.js";
import { escapeRegExp, messageOf } from "../../core/text.js";
import type { SourceFile } from "./located-value.js";
import type { TextFile } from "./text-file.js";

/** The default export of a TypeScript or JavaScript file. */
export async function readModule(file: TextFile): Promise<SourceFile> {
  let data: Json | undefined;
  try {
    data = (await createJiti(file.file, { interopDefault: false }).import<{ default?: Json }>(file.file)).default;
  } catch (error) {
    // jiti writes paths with forward slashes, on Windows too.
    const path = file.file.split(sep).map(escapeRegExp).join("[\\\\/]");
    const [, line, column] = new RegExp(`${path}:(\\d+):(\\d+)`).exec(`${(error as Error)?.stack}`) ?? [];
    const lines = file.text.split("\n");
    // A position in code that the loader itself added lies outside the file.
    const inFile = Number(column) <= (lines[Number(line) - 1]?.length ?? 0);
    const offset = lines.slice(0, Number(line) - 1).reduce((sum, { length }) => sum + length + 1, Number(column) - 1);
    throw file.invalidAt(inFile ? offset : 0, `cannot load the suite: ${messageOf(error).split("\n")[0]?.trim()}`);
  }
  if (data === undefined) {
    throw new InvalidInput({
      message: `${file.shown} has no default export`,
      fix: "Write `export default { tests: [...] }`.",
    });
  }
  const loaded = data;
  return {
    file: file.file,
    shown: file.shown,
    data,
    name: formatPath,
    locate: (path, onKey) => file.locationAt(offsetOf(file.text, loaded, path, onKey)),
  };
}

/** Values in code have no positions, so search the text: for a test by its name, then for each key that occurs once in that test. */
function offsetOf(text: string, data: Json, path: Path, onKey: boolean): number {
  const depth = path.findIndex((key) => typeof key === "number");
  const [listPath, index] = [path.slice(0, Math.max(depth, 0)), Number(path[depth])];
  const startOf = (row: number) => {
    const test = at(data, ...listPath, row);
    const name = textAt(test, "name") ?? textAt(test, "scenario");
    return name === undefined ? -1 : text.search(new RegExp(`["'\`]${escapeRegExp(name)}["'\`]`));
  };
  let start = Math.max(0, startOf(index));
  let offset = start;
  const end = startOf(index + 1);
  for (const key of path.slice(depth + 1).filter((each) => typeof each === "string")) {
    const within = text.slice(start, end > start ? end : undefined);
    const [only, second] = within.matchAll(new RegExp(`(?<![\\w$])${escapeRegExp(key)}["']?\\s*:\\s*`, "g"));
    if (!only || second) continue;
    offset = start + only.index + (onKey ? 0 : only[0].length);
    start += only.index + only[0].length;
  }
  return offset;
}
