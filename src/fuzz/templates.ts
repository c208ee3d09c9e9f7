import { type Json, mapScalars } from "../core/json.js";
import type { Site } from "../suite/site.js";
import { literal } from "../suite/template.js";
import type { Source } from "./moves.js";

export const captureName = (captures: Source[], source: Source) => `value${captures.indexOf(source) + 1}`;

/** A value of one workspace as a suite writes it, with variables for all that will differ in the next. */
export function templateOf(value: Json, site: Site, captures: Source[] = [], usable = captures): Json {
  const change = (scalar: Json) => {
    const source = usable.find((each) => each.value === scalar && captures.includes(each));
    if (source) return `\${${captureName(captures, source)}}`;
    return site.withVariables(typeof scalar === "string" ? literal(scalar) : scalar);
  };
  return mapScalars(value, change, literal);
}
