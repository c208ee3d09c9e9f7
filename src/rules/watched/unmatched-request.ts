import type { Unmatched } from "../../core/events.js";
import { adviceToRaise } from "../../core/limits.js";
import { show } from "../../core/text.js";
import type { Fault, WatchedRule } from "../rule.js";

function describe({ kind }: Unmatched, backend: string, request: string): Fault {
  switch (kind) {
    case "unnamed-origin":
      return {
        message: `the server sent ${request} to ${backend}, which names no backend`,
        fix: `Add ${backend} under \`backends\`, with stubs, \`recorded\` or \`passthrough\`.`,
      };
    case "unrecorded":
      return {
        message: `the recording of ${backend} has no reply to ${request}`,
        fix: "If the request is right, record it with --live-backends, or in code with WIRETRIAL_LIVE_BACKENDS=1. If a part of it changes in every run, list that part under `recorded.ignore`.",
      };
    case "too-large":
      return {
        message: `the backend "${backend}" refused ${request}`,
        fix: `Send less, or ${adviceToRaise("backendBodySize")}.`,
      };
    default:
      return { message: `no stub of the backend "${backend}" matches ${request}` };
  }
}

export const unmatchedRequest: WatchedRule = {
  id: "unmatched-request",
  severity: "error",
  summary:
    "A backend received a request that no stub or recording matches, or the server called an origin that has no backend. wiretrial answered the request with 501.",
  fix: "Fix the server's request, or add a stub for it.",
  watch(event) {
    if (event.type !== "backend" || !event.unmatched) return undefined;
    const { method, path, query, json, text } = event.request;
    const parts = [
      Object.keys(query).length > 0 && `query ${show(query, 400)}`,
      text !== "" && `body ${show(json ?? text, 400)}`,
    ];
    return {
      subject: `${method} ${path}`,
      ...describe(event.unmatched, event.name, `${method} ${path}`),
      // Two requests for one path that differ from the recording in different ways are two faults.
      ...(event.unmatched.kind === "unrecorded" && { variant: event.unmatched.nearest.join("\n") }),
      evidence: [...parts, ...event.unmatched.nearest].filter(Boolean).join("\n"),
      ...(event.unmatched.location && { location: event.unmatched.location }),
    };
  },
};
