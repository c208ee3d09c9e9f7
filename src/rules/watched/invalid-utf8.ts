import { CUT, clip } from "../../core/text.js";
import { specPage } from "../../protocol/revisions.js";
import { answered, nameOf } from "../connection-state.js";
import type { WatchedRule } from "../rule.js";

export const invalidUtf8: WatchedRule = {
  id: "invalid-utf8",
  severity: "error",
  summary: "A message contains bytes that are not UTF-8. Clients replace them with U+FFFD, or drop the connection.",
  fix: "Write UTF-8 whatever the system's locale is, and cut text between characters, not between bytes.",
  source: specPage("2026-07-28", "basic/transports"),
  watch(event, before) {
    if (event.type !== "message" || !event.invalidUtf8) return undefined;
    const [, request] = answered(event, before) ?? [];
    const text = JSON.stringify(event.message);
    const first = text.indexOf("\ufffd");
    return {
      subject: request?.subject ?? `${event.message.method ?? "response"}`,
      requestId: request?.id,
      message: `${request ? `the reply to ${nameOf(request)}` : "a message"} contains bytes that are not UTF-8`,
      evidence: `shown here as \ufffd: ${first > 60 ? CUT : ""}${clip(text.slice(Math.max(0, first - 60)), 120)}`,
    };
  },
};
