import { show } from "../../core/text.js";
import type { WatchedRule } from "../rule.js";

export const unmatchedRequest: WatchedRule = {
  id: "unmatched-request",
  severity: "error",
  summary: "A backend got a request that no stub matches. It was answered with 501.",
  fix: "Mend the server's request, or add a stub for it.",
  watch(event) {
    if (event.type !== "backend" || !event.unmatched) return undefined;
    const { method, path, query, json, text } = event.request;
    const parts = [
      Object.keys(query).length > 0 && `query ${show(query, 400)}`,
      text !== "" && `body ${show(json ?? text, 400)}`,
    ];
    return {
      subject: `${method} ${path}`,
      message: `no stub of the backend "${event.name}" matches ${method} ${path}`,
      evidence: [...parts, ...event.unmatched.nearest].filter(Boolean).join("\n"),
      ...(event.unmatched.location && { location: event.unmatched.location }),
    };
  },
};
