import { at } from "../../core/json.js";
import { show } from "../../core/text.js";
import { has, specPage } from "../../protocol/revisions.js";
import { nameOf, received } from "../connection-state.js";
import type { WatchedRule } from "../rule.js";

export const progress: WatchedRule = {
  id: "progress",
  severity: "warning",
  summary:
    "A progress notification does not increase, has an unknown token, or comes after the result. Progress after the creation of a task is allowed. In 2026-07-28, progress is also reported if it comes in another request's stream, or after the server has read the cancellation.",
  fix: "Report rising progress under the request's own `progressToken`, and stop before sending the result.",
  source: specPage("2026-07-28", "basic/patterns/progress"),
  watch(event, before, { notifications }) {
    const message = received(event);
    if (message?.method !== "notifications/progress") return undefined;
    const token = at(message, "params", "progressToken");
    const now = at(message, "params", "progress");
    const evidence = `received ${show(message, 300)}`;
    const request = before.byProgressToken.get(token);
    if (!request) {
      const subject = before.busyWith?.subject ?? "notifications/progress";
      return {
        subject,
        message: `progress has the token ${show(token)}, which no request had`,
        variant: "token",
        evidence,
      };
    }
    const about = { subject: request.subject, requestId: request.id, evidence };
    if (request.state === "answered" && !request.becameTask) {
      return { ...about, message: `progress of ${nameOf(request)} came after its result` };
    }
    if (has(before.revision, "stateless")) {
      if (notifications.knownCancelled.has(request.id))
        return { ...about, message: `progress of ${nameOf(request)} went on after it was cancelled` };
      if (event.type === "message" && (event.streamOf ?? request.id) !== request.id)
        return { ...about, message: `progress of ${nameOf(request)} came in another request's stream` };
    }
    if (typeof now !== "number" || request.progress === undefined || now > request.progress) return undefined;
    if (now === request.progress) return { ...about, message: `progress stayed at ${now}`, variant: "equal" };
    return { ...about, message: `progress went back from ${request.progress} to ${now}`, variant: "backward" };
  },
};
