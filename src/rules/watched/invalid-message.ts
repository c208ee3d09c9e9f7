import type { WireEvent } from "../../core/events.js";
import { groupBy } from "../../core/group-by.js";
import type { Json } from "../../core/json.js";
import { isObject, type JsonObject, textAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { kindOf } from "../../protocol/messages.js";
import { has, specPage } from "../../protocol/revisions.js";
import { CLIENT_ONLY, describeProblem, type ShapeProblem } from "../../protocol/schema-problems.js";
import { statelessErrorProblem } from "../../protocol/validate-error.js";
import { formatProblems } from "../../protocol/validate-formats.js";
import { envelopeProblem } from "../../protocol/validate-json-rpc.js";
import { resultProblems } from "../../protocol/validate-result.js";
import { notificationProblems, questionProblems } from "../../protocol/validate-server-messages.js";
import { answered, type ConnectionState, nameOf, type SentRequest } from "../connection-state.js";
import type { Fault, WatchedRule } from "../rule.js";
import { sdkReportIn } from "./sdk-report.js";

/** How the TypeScript and Python SDKs say that they refused what the tool itself returned. */
const SDK_REFUSAL =
  /^.{0,80}(Invalid (tools\/call|task creation) result:|\d+ validation errors? for (CallToolResult|\w+Content)\b)/;
const MAX_KINDS = 5;

export const invalidMessage: WatchedRule = {
  id: "invalid-message",
  severity: "error",
  summary:
    "An envelope, result, request or notification is not valid in the revision in use. It is also reported if the server's SDK says that it rejected the tool's own result. Faults that clients tolerate are warnings, such as a malformed `_meta` key, extension name, MIME type or URI. In 2026-07-28, so is an error code that is retired or reserved, or that comes without its `data` or its HTTP status.",
  fix: "Send the shape that the schema of the negotiated revision defines.",
  source: specPage("2026-07-28", "basic#messages"),
  watch(event, before) {
    if (event.type === "noise" && event.direction === "received" && before.transport !== "stdio") {
      const message = `the server sent something that is not a JSON-RPC message: ${show(event.text, 300)}`;
      return { subject: before.busyWith?.subject ?? "stream", message, variant: "noise" };
    }
    if (event.type === "overflow") {
      return { subject: before.busyWith?.subject ?? "stream", message: event.reason, fix: event.fix };
    }
    if (event.type !== "message" || event.direction !== "received") return undefined;
    const { message } = event;
    const [, request] = answered(event, before) ?? [];
    const found = judge(event, request, before) ?? [];
    const faults = Array.isArray(found) ? found : [found];
    if (faults.length === 0) return undefined;
    const subject = request ? (before.toolOf(request) ?? request.subject) : (textAt(message, "method") ?? "response");
    return faults.map((fault) => ({
      subject,
      requestId: request?.id,
      evidence: `received ${show(message, 600)}`,
      ...fault,
    }));
  },
};

function judge(
  { message, batched, status = 200 }: WireEvent & { type: "message" },
  request: SentRequest | undefined,
  { revision, transport }: ConnectionState,
) {
  const kind = kindOf(message);
  const what = request ? `the reply to ${nameOf(request)}` : `a ${kind}`;
  const envelope = envelopeProblem(message);
  if (envelope) return { message: `${what} is not valid JSON-RPC: ${envelope}`, variant: "envelope" };
  if (batched && !has(revision, "batches")) return { message: `${what} came in a batch, which only 2025-03-26 allows` };
  if (kind === "notification") {
    const problems = [...notificationProblems(message), ...formatProblems(message.params, revision, ["params"])];
    return faultsOfProblems(`${message.method}`, problems);
  }
  if (kind === "request" && has(revision, "stateless")) {
    const fix = "Answer with an input_required result instead.";
    return {
      message: `the server sent the request ${message.method}, but in ${revision} servers must not send requests`,
      fix,
    };
  }
  if (kind === "request") return faultsOfProblems(`${message.method}`, questionProblems(message, revision));
  return request && judgeResponse(message, request, revision, transport === "http" ? status : undefined);
}

function judgeResponse(
  response: JsonObject,
  request: SentRequest,
  revision: string,
  status?: number,
): Fault | Fault[] | undefined {
  const { result, error } = response;
  const evidence = sdkReportIn(response, SDK_REFUSAL);
  if (evidence) {
    return {
      message: `the server's SDK refused the result that ${request.subject} built`,
      kind: sdkReportIn(response, /Invalid task creation result/) ? "refused-task" : undefined,
      evidence,
      fix: "Return a valid tool result: a `content` list of text, image, audio, resource or resource_link blocks.",
    };
  }
  const misuse = has(revision, "stateless") && isObject(error) && statelessErrorProblem(error, revision, status);
  if (misuse) {
    const fix =
      "Use the codes from -32020 to -32099 only as the specification defines them, and -32602 for a missing resource. Codes of your own belong outside -32768 to -32000.";
    return { severity: "warning", message: misuse, fix, source: specPage("2026-07-28", "basic#error-codes") };
  }
  if (!isObject(result) || (request.method === "tools/call" && isOnlyText(result) && !has(revision, "stateless")))
    return undefined;
  return faultsOfProblems(`the result of ${nameOf(request)}`, [
    ...resultProblems(request.method, request.params, result, revision),
    ...formatProblems(result, revision),
  ]);
}

/** The most common result. It is valid as it is, and the official schemas are slow to say so. */
function isOnlyText(result: JsonObject): boolean {
  const isText = (block: Json) =>
    isObject(block) && Object.keys(block).length === 2 && block.type === "text" && typeof block.text === "string";
  return Object.keys(result).length === 1 && Array.isArray(result.content) && result.content.every(isText);
}

/** One fault for each kind of problem. Problems that differ only in their index or value are one kind. */
function faultsOfProblems(what: string, problems: ShapeProblem[]): Fault[] {
  if (problems.length === 0) return [];
  const kindOfProblem = ({ path, message, demand = message }: ShapeProblem) =>
    [...path.filter((key) => typeof key === "string"), demand].join(" ");
  return groupBy(problems, kindOfProblem)
    .slice(0, MAX_KINDS)
    .map(([first, second]) => {
      const problem = `${describeProblem(first)}${second ? ", and others like it" : ""}`;
      const variant = kindOfProblem(first);
      const [list, , part] = first.path;
      const kind =
        list === "tools" && (part === "inputSchema" || part === "outputSchema") ? "invalid-tool-schema" : undefined;
      if (first.harmless) return { severity: "warning", message: `in ${what}, ${problem}`, variant };
      if (!first.clientOnly) return { message: `${what} is invalid: ${problem}`, variant, kind };
      const fix =
        "Send the form that the official TypeScript client accepts. Hosts that are built on that client drop the whole message.";
      return { message: `in ${what}, ${problem}; ${CLIENT_ONLY}`, variant, fix };
    });
}
