import { extname } from "node:path";
import { InvalidInput } from "../../core/errors.js";
import type { Path } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import { adviceToRaise } from "../../core/limits.js";
import type { InputError } from "../../core/match.js";
import { portablePath } from "../../core/portable-path.js";
import { LocatedValue, type SourceFile } from "./located-value.js";
import { readPlainYaml } from "./plain-yaml.js";
import { TextFile } from "./text-file.js";

/** Paths in messages are relative to `cwd`. */
export interface ReadOptions {
  cwd: string;
  limits: Limits;
}

export type Format = "yaml" | "json" | "module";

export function formatOf(file: string): Format {
  if (/^\.[cm]?[jt]s$/i.test(extname(file))) return "module";
  return /^\.jsonc?$/i.test(extname(file)) ? "json" : "yaml";
}

/** Reads a suite, a config or a profile. */
export async function readSource(path: string, { cwd, limits }: ReadOptions, format?: Format): Promise<LocatedValue> {
  return parseSource(new TextFile(path, portablePath(cwd, path), limits), limits, format);
}

/** Only the parser that the file needs is loaded. */
export async function parseSource(file: TextFile, limits: Limits, format = formatOf(file.file)): Promise<LocatedValue> {
  const path = file.file;
  if (format === "module" && extname(path) !== extname(path).toLowerCase())
    throw new InvalidInput({
      message: `cannot load ${file.shown}: Node loads a file as code only if its extension is in lower case`,
      fix: `Change the extension to ${extname(path).toLowerCase()}.`,
    });
  let source: SourceFile;
  if (format === "module") source = await (await import("./module-source.js")).readModule(file);
  else if (format === "json") source = (await import("./json-source.js")).readJson(file);
  else source = readPlainYaml(file) ?? (await import("./yaml-source.js")).readYaml(file);
  return requireData(
    new LocatedValue({ ...source, lineCount: file.locationAt(file.text.trimEnd().length).line }),
    limits,
  );
}

/** Refuses values that JSON cannot hold. For example, a RegExp has no keys, so as a matcher it would accept any object. */
export function requireData(place: LocatedValue, { suiteDepth }: Limits): LocatedValue {
  const error = notData(place.value, [], place, suiteDepth);
  if (error) throw new InvalidInput(place.problem(error));
  return place;
}

function notData(value: unknown, at: (string | number)[], root: LocatedValue, depth: number): InputError | undefined {
  if (typeof value === "string" && at.length <= depth) return undefined;
  const refuse = (message: string, fix?: string) => ({ at: at.slice(0, 20) as Path, message, fix });
  if (at.length > depth)
    return refuse(
      `this nests more than ${depth} levels deep, or contains itself`,
      `If that is intended, ${adviceToRaise("suiteDepth")}.`,
    );
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    const { excerpt = "", column = 1 } = root.below(...at).locate() ?? {};
    const fix = "Quote it if the server takes text, or write it as 1.2e18 if it need not be exact.";
    if (/^-?\d{16,}(?![\d.eE])/.test(excerpt.slice(column - 1)))
      return refuse("this number is too large to keep exactly", fix);
  }
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return undefined;
  if (at.at(-1) === "create" && at.at(-2) === "server" && value !== undefined) {
    return typeof value === "function"
      ? undefined
      : refuse("this is not a function", "Pass the function that makes the server, not its result.");
  }
  if (typeof (value as { asymmetricMatch?: unknown })?.asymmetricMatch === "function") {
    return refuse("a test runner's own matcher is not data", 'Use an operator, such as { $type: "number" }.');
  }
  if (value instanceof RegExp)
    return refuse("a RegExp is not data", `Write { $matches: ${JSON.stringify(value.source)} }.`);
  if (value === undefined) {
    // An optional key may be left undefined, but an expectation of `undefined` would check nothing.
    const harmless = typeof at.at(-1) === "string" && !at.slice(0, -1).includes("expect");
    return harmless ? undefined : refuse("this value is undefined", "To expect no value, write { $absent: true }.");
  }
  const plain = typeof value === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (!plain && !Array.isArray(value)) {
    return refuse(`${typeof value === "number" ? value : `a ${(value as object).constructor?.name}`} is not JSON data`);
  }
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value as object)) {
    at.push(key);
    const error = notData((value as Record<string, unknown>)[key], at, root, depth);
    at.pop();
    if (error) return error;
  }
  return undefined;
}
