import type { Limits } from "../core/limits.js";
import { adviceToRaise, FIXED_LIMITS, formatSize } from "../core/limits.js";
import { count } from "../core/text.js";

export type OverflowKind = "messageSize" | "messageDepth" | "flood";

/** Why a connection is given up, and what to do about it. */
export function explainOverflow(excess: OverflowKind, limits: Limits): { reason: string; fix: string } {
  if (excess === "flood") {
    const reason = `the server sends too much: over ${count(FIXED_LIMITS.flood, "line")} of noise, requests or stray replies in a row`;
    return { reason, fix: "Check that this is an MCP server, and find the loop that writes them." };
  }
  const reason =
    excess === "messageSize"
      ? `a message is longer than ${formatSize(limits.messageSize)}`
      : `a message nests more than ${limits.messageDepth} levels deep`;
  return { reason, fix: `Send large or deep data in parts, or as a link to a resource; or ${adviceToRaise(excess)}.` };
}
