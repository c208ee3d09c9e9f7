import { show } from "../../core/text.js";
import { kindOf } from "../../protocol/messages.js";
import { specPage } from "../../protocol/revisions.js";
import { nameOf, received } from "../connection-state.js";
import type { WatchedRule } from "../rule.js";

export const strayResponse: WatchedRule = {
  id: "stray-response",
  severity: "error",
  summary:
    "A response has an unknown id, repeats an id, or changes the id's type. An answer to a notification is reported too. Three cases are allowed: a late reply to a cancelled request, an error without an id that answers unreadable input, and the answer to a `notify` or `raw` step.",
  fix: "Answer each request once, with its id unchanged in value and type. Never answer a notification.",
  source: specPage("2026-07-28", "basic#responses"),
  watch(event, before) {
    const message = received(event);
    if (!message || kindOf(message) !== "response" || "provoked" in event) return undefined;
    const { id = null } = message;
    const request = before.requestOf(message);
    if (request?.id === id && request.state !== "answered") return undefined;
    const evidence = `received ${show(message, 400)}`;
    if (request?.state === "answered") {
      return {
        subject: request.subject,
        requestId: request.id,
        message: `${nameOf(request)} was answered twice`,
        evidence,
      };
    }
    if (request) {
      const text = `the id ${show(request.id)} of ${nameOf(request)} came back as the text ${show(id)}`;
      return { subject: request.method, requestId: request.id, message: text, variant: "retyped", evidence };
    }
    if (id !== null) {
      const subject = before.busyWith?.subject ?? "response";
      return {
        subject,
        message: `a response has the id ${show(id)}, which no request had`,
        variant: "unknown",
        evidence,
      };
    }
    if (message.error !== undefined && before.sentUnreadable) return undefined;
    const guess = before.lastNotified ? `; it may answer the notification ${before.lastNotified}` : "";
    return { subject: before.lastNotified ?? "response", message: `a response has no id${guess}`, evidence };
  },
};
