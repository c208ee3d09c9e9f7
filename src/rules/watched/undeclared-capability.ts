import { at, isObject, type Json, type JsonObject, objectAt, partsOf, textAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { kindOf, META, QUESTIONS, TASKS_EXTENSION } from "../../protocol/messages.js";
import { has, specPage } from "../../protocol/revisions.js";
import { answered, received } from "../connection-state.js";
import type { FindingDetails, WatchedRule } from "../rule.js";

export const undeclaredCapability: WatchedRule = {
  id: "undeclared-capability",
  severity: "error",
  summary: "The server asks for a capability that the client did not declare.",
  fix: "Check the client's capabilities first. If the capability is missing, work without it or return an error. To offer it in a test, give the step an `answer`, or set `client`.",
  source: specPage("2025-11-25", "basic/lifecycle#operation"),
  watch(event, before) {
    const message = received(event);
    const stateless = has(before.revision, "stateless");
    if (message && kindOf(message) === "request" && !stateless) {
      return judge(message, before.clientCapabilities, before.busyWith?.subject);
    }
    const [response, request] = answered(event, before) ?? [];
    if (!stateless || !request) return undefined;
    const offered = objectAt(request.params, "_meta", META.capabilities);
    const subject = before.toolOf(request) ?? request.subject;
    if (at(response, "result", "resultType") === "task" && !at(offered, "extensions", TASKS_EXTENSION)) {
      return { subject, message: "the server answered with a task, but the request did not offer the tasks extension" };
    }
    return partsOf(at(response, "result", "inputRequests")).flatMap(([, each]) => judge(each, offered, subject) ?? []);
  },
};

function judge(question: Json, offered: JsonObject, subject?: string): FindingDetails | undefined {
  const method = textAt(question, "method") ?? "";
  const lacking = method === "ping" ? undefined : missing(method, objectAt(question, "params"), offered);
  if (!lacking) return undefined;
  return {
    subject: subject ?? method,
    message: `the server asked for ${method}, but the client did not offer ${lacking}`,
    evidence: `offered ${show(offered)}\nreceived ${show(question, 400)}`,
  };
}

function missing(method: string, params: JsonObject, offered: JsonObject): string | undefined {
  const name = QUESTIONS[method];
  if (typeof name !== "string") return "that";
  const capability = offered[name];
  if (!isObject(capability)) return name;
  if (name === "elicitation" && params.mode === "url" && !capability.url) return "elicitation.url";
  if (name === "sampling" && params.tools !== undefined && !capability.tools) return "sampling.tools";
  return undefined;
}
