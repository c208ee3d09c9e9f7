import { shellLine } from "./text.js";

// The HTML viewer is compiled without the types of Node, and imports types from files that use this one.
declare const process: { platform: string };

/** A command for the user to paste into a terminal: PowerShell on Windows, and a POSIX shell elsewhere. */
export function commandLine(words: readonly string[]): string {
  return process.platform === "win32" ? powerShellLine(words) : shellLine(words);
}

/**
 * npm installs a command as a PowerShell script, and PowerShell reads a script's bare arguments itself: it drops `--`, splits
 * `-a.b` and `-a:b`, and takes `0x10` or `1kb` for a number.
 */
const BARE_IN_POWERSHELL = /^(--?[a-z][\w-]*|0|[1-9]\d{0,8}|(?!\.\d)[a-z_./][\w./:=\\-]*)$/i;

/** PowerShell takes the typographic single quotes for quotes too. */
export const insidePowerShellQuotes = (text: string) => text.replace(/['\u2018-\u201b]/g, "$&$&");

export function powerShellLine(words: readonly string[]): string {
  return words.map((word) => (BARE_IN_POWERSHELL.test(word) ? word : `'${insidePowerShellQuotes(word)}'`)).join(" ");
}
