import { show } from "../../core/text.js";
import { specPage } from "../../protocol/revisions.js";
import type { WatchedRule } from "../rule.js";

export const stdoutNoise: WatchedRule = {
  id: "stdout-noise",
  severity: "error",
  summary:
    "The server writes something other than a JSON-RPC message to stdout, either on its own line or on the same line as a message.",
  fix: "Write banners and logs to stderr. Over stdio, stdout is only for messages, one per line.",
  source: specPage("2026-07-28", "basic/transports/stdio"),
  watch(event, before) {
    if (event.type !== "noise" || event.direction === "sent" || before.transport !== "stdio") return undefined;
    if (/^[ \t]*$/.test(event.text))
      return { subject: "stdout", severity: "warning", message: "stdout holds an empty line" };
    const where = event.glued ? "glued to a message" : "that is not a JSON-RPC message";
    return {
      subject: (before.opened && before.busyWith?.subject) || "stdout",
      message: `stdout holds text ${where}: ${show(event.text, 300)}`,
      variant: "",
      fix: /^\s*\{\s*($|"jsonrpc")/.test(event.text)
        ? "This looks like a message. It must be valid JSON, with no NaN or Infinity, and on one line."
        : undefined,
    };
  },
};
