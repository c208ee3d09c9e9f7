import { split } from "shlex";
import type { Json } from "../core/json.js";
import { asText } from "../core/text.js";
import { fill } from "./variable-syntax.js";

export type Command = string | (string | number | boolean)[];

/** Marks a variable while a command line is split. A real command cannot contain this character. */
const MARK = "\0";

function withoutVariables(line: string): { masked: string; variables: string[] } {
  const variables: string[] = [];
  const masked = fill(line, ({ text }) => `${MARK}${variables.push(text) - 1}${MARK}`, "$${");
  return { masked: process.platform === "win32" ? keepingBackslashes(masked) : masked, variables };
}

/** On Windows a backslash separates folders, so it escapes only a quote or a space. */
function keepingBackslashes(line: string): string {
  const double = (text: string) => text.replace(/\\(?!")/g, "\\\\");
  return line.replace(/\\["' ]|'[^']*'|("(?:\\"|[^"])*"|\\)/g, (part, literal?: string) =>
    literal ? double(literal) : part,
  );
}

/** Splits a command into words. Variables stay unfilled, so their values never change how it is split. */
export function wordsOf(command: Command): string[] {
  if (typeof command !== "string") return command.map((word) => asText(word as Json));
  const { masked, variables } = withoutVariables(command);
  const mark = new RegExp(`${MARK}(\\d+)${MARK}`, "g");
  return split(masked).map((word) => word.replace(mark, (_, index: string) => variables[Number(index)] ?? ""));
}

/** Why a command cannot be run without a shell, if it cannot. */
export function commandProblem(command: Command): string | undefined {
  if (typeof command === "string") {
    const unquoted = withoutVariables(command).masked.replace(/\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs, "_");
    if (/["'\\]/.test(unquoted)) return "a quote is never closed, or a backslash has nothing after it";
    const [operator] = /\|\|?|>>?|&&|(?<=^|\s)[<;&](?=\s|$)/.exec(unquoted) ?? [];
    if (operator) return `"${operator}" needs a shell, and commands run without one. Quote it if it is an argument.`;
    if (/^\s*[A-Za-z_]\w*=/.test(unquoted))
      return "a command cannot start by setting a variable. Put that under `env`.";
  }
  return wordsOf(command)[0] ? undefined : "the command is empty";
}
