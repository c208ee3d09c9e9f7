import { at, formatPath, isObject, type Json, type JsonObject, listAt, type Path, partsOf } from "../core/json.js";
import { queryPaths } from "../core/json-path.js";
import { search, toRegExp } from "../core/operators.js";
import { isJsonPath } from "../suite/expectation-flaws.js";

const IGNORED = "[ignored]";

/** Where JSONPaths start in the view of a result. */
export function dataPathsOf(view: JsonObject): Path[] {
  const blocks = listAt(view, "content").map((_, index): Path => ["content", index, "json"]);
  return [["structuredContent"], ["error", "data"], ...blocks].filter((path) => at(view, ...path) !== undefined);
}

/** A view without the parts that `ignore` names, and those parts by where they stood. */
export function withoutVolatile(view: JsonObject, ignore: string[]): { rest: Json; parts: Map<string, Json> } {
  const patterns = ignore.filter((each) => !isJsonPath(each)).map((source) => toRegExp(source, "g"));
  const places = new Set(
    dataPathsOf(view).flatMap((start) =>
      ignore
        .filter(isJsonPath)
        .flatMap((path) =>
          queryPaths(at(view, ...start) ?? null, path).map((found) => formatPath([...start, ...found])),
        ),
    ),
  );
  const parts = new Map<string, Json>();
  const mask = (text: string, place: string) => {
    let matches = 0;
    const take = (match: string) => {
      parts.set(`${place} ${matches++}`, match);
      return match && IGNORED;
    };
    return patterns.reduce((rest, pattern) => search(pattern, () => rest.replace(pattern, take)), text);
  };
  const visit = (value: Json, path: Path): Json | undefined => {
    const place = formatPath(path);
    if (places.has(place)) return void parts.set(place, value);
    if (typeof value === "string") return mask(value, place);
    if (Array.isArray(value))
      return value.flatMap((item, index) => [visit(item, [...path, index])].filter((each) => each !== undefined));
    if (!isObject(value)) return value;
    const kept = partsOf(value).map(([key, part]) => [key, visit(part, [...path, key])]);
    return Object.fromEntries(kept.filter(([, part]) => part !== undefined));
  };
  return { rest: ignore.length === 0 ? view : (visit(view, []) ?? null), parts };
}
