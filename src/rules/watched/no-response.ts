import { formatDuration } from "../../core/duration.js";
import { endOfLog } from "../../core/log-levels.js";
import { show } from "../../core/text.js";
import { specPage } from "../../protocol/revisions.js";
import { nameOf } from "../connection-state.js";
import type { WatchedRule } from "../rule.js";

const CROSSED =
  "Another caller's request had the same id at that time, so the reply may have gone to that caller. Give each client its own transport and server object. If the call is only slow, raise `timeout`.";

export const noResponse: WatchedRule = {
  id: "no-response",
  severity: "error",
  summary: "A request other than `subscriptions/listen` timed out, or its HTTP response ended without an answer.",
  fix: "Find what the handler waits for. If it is only slow, raise `timeout`.",
  source: specPage("2026-07-28", "basic/patterns/cancellation#timeouts"),
  watch(event, before) {
    const request = event.type === "unanswered" ? before.requests.get(event.id) : undefined;
    if (event.type !== "unanswered" || !request || request.method === "subscriptions/listen") return undefined;
    const [name, waited] = [nameOf(request), formatDuration(event.waitedMs)];
    const messages = {
      timeout: `${name} got no answer within ${waited}`,
      "stream-ended": `the HTTP response to ${name} ended without an answer`,
      unwritable: `${name} got no answer`,
      "task-unfinished": `the task of ${name} did not finish within ${waited}`,
    };
    const last = before.lastReceived ? `the last message: ${show(before.lastReceived, 300)}` : "no message came at all";
    const unread = event.unread ? `${event.unread}\n` : "";
    return {
      subject: before.toolOf(request) ?? request.subject,
      requestId: request.id,
      message: messages[event.cause],
      variant: event.cause,
      kind: event.cause === "timeout" || event.cause === "task-unfinished" ? "timeout" : undefined,
      evidence: `${unread}${last}`,
      stderr: endOfLog(before.stderr),
      fix: event.sharesId ? CROSSED : fixFor(event.cause, request.method, before.opened),
    };
  },
};

function fixFor(cause: string, method: string, opened: boolean): string | undefined {
  if (cause === "unwritable") return "Return only values that can be serialized as JSON.";
  if (cause === "stream-ended")
    return "Answer with the JSON-RPC response as the body, or as a `message` event that ends in an empty line.";
  if (!opened)
    return "Check that this is an MCP server, and that it speaks this transport. Some old servers do not answer a newer revision: try `--protocol 2025-06-18`. If it is only slow to start, raise `server.startTimeout`.";
  if (method === "tools/list")
    return "Find what the handler waits for. At start-up, the timeout for listing tools is `server.startTimeout`.";
  return undefined;
}
