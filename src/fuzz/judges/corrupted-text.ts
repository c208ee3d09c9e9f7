import { show } from "../../core/text.js";
import { LONG_TEXT_START, RUNES } from "../input/long-text.js";
import type { Exchange, Verdict } from "./exchange.js";

// We never send U+FFFD. But a tool may rightly show it for a binary file, so it counts only inside a text of ours.

export const LOST_INSIDE = new RegExp(
  `[${RUNES}]\\uFFFD+[${RUNES}]|${LONG_TEXT_START}\\uFFFD|na\\uFFFD+ve |naïve [名前 ]*\\uFFFD+[名前 ]`,
);
export const LOST_AT_EDGE = new RegExp(`[${RUNES}]\\uFFFD|\\uFFFD[${RUNES}]`);
const CONTEXT = 8;

export function corruptedText({ reply }: Exchange): Verdict {
  // Some servers write JSON text with every character escaped, and so only their data shows it.
  const shown = [reply.text, JSON.stringify(reply.data) ?? ""].filter((text) => text.includes("\uFFFD"));
  const around = (pattern: RegExp) =>
    shown.flatMap((text) => {
      const index = text.search(pattern);
      return index < 0 ? [] : `…${show(text.slice(Math.max(0, index - CONTEXT), index + 2 * CONTEXT))}…`;
    })[0];
  const inside = around(LOST_INSIDE);
  if (inside) return { message: "text that was sent comes back with U+FFFD in place of a character", evidence: inside };
  const atEdge = around(LOST_AT_EDGE);
  return atEdge === undefined
    ? undefined
    : {
        severity: "warning",
        message: "text that was sent comes back cut inside a character, with U+FFFD at the cut",
        evidence: atEdge,
        fix: "Cut text between characters, not between bytes.",
      };
}
