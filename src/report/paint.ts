import { stripVTControlCharacters } from "node:util";

const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  magenta: [35, 39],
  cyan: [36, 39],
};

export type Style = keyof typeof CODES;
export type Paint = (style: Style, text: string) => string;

export function painter(color: boolean): Paint {
  return (style, text) => (color && text !== "" ? `\x1b[${CODES[style][0]}m${text}\x1b[${CODES[style][1]}m` : text);
}

/** Text from a server or a user, on one line, with nothing left in it that a terminal would act on or hide. */
export function inert(text: string): string {
  return text
    .replaceAll("\t", " ")
    .replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069\ufeff]/gu, (each) =>
      each === "\n" ? "\\n" : `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}

/** As `inert`, for a log: lines stay lines, and its own colours are dropped. */
export function inertLines(text: string): string[] {
  return text.split(/\r?\n/).map((line) => inert(stripVTControlCharacters(line)));
}

/** CI systems obey a line of output such as `::error::` or `##[error]`, whoever wrote it. In JSON, the escape means the same. */
export function withoutCiCommands(text: string): string {
  return text.replace(/^([^\S\n]*):(?=:[a-z])/gim, "$1\\u003a").replace(/#(?=#(vso)?\[)/g, "\\u0023");
}
