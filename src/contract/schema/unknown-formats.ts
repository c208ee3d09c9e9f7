import { createLenientAjv } from "../../protocol/json-schema.js";
import type { Shape } from "../../protocol/shape.js";
import type { Gap } from "./gap.js";

let known: object | undefined;

/** The formats of a shape that the validator lets any value pass. A pattern beside one is taken to spell it out. */
export function unknownFormats({ formats, patterns }: Shape): string[] {
  if (formats.length === 0 || patterns.length > 0) return [];
  known ??= createLenientAjv("draft-07").formats;
  return formats.filter((format) => !Object.hasOwn(known ?? {}, format));
}

/**
 * A text that we make up may not have its source's unknown format, and so shows nothing. The unknown formats of
 * numbers are widths such as `uint8`, which matter only against another width.
 */
export function doubtGuesses(source: Shape, gaps: Gap[]): Gap[] {
  if (unknownFormats(source).length === 0) return gaps;
  return gaps.map((gap) => {
    const { cause } = gap;
    const matters = source.type === "string" || (cause.kind === "keyword" && cause.keyword === "format");
    return matters ? { ...gap, cause: { ...cause, unknownFormat: unknownFormats(source)[0] }, witnesses: [] } : gap;
  });
}
