import { at, isObject, type Json, type JsonObject } from "../../core/json.js";
import { messageOf, show } from "../../core/text.js";
import { compileSchema } from "../../protocol/json-schema.js";
import { createdTask } from "../../protocol/messages.js";
import { has, specPage } from "../../protocol/revisions.js";
import { describeProblem } from "../../protocol/schema-problems.js";
import { answered } from "../conversation.js";
import type { Fault, WatchedRule } from "../rule.js";
import { sdkReportIn } from "./sdk-report.js";

/** How the TypeScript, Python and Go SDKs say that a tool broke its own output schema. */
const SDK_REPORT =
  /^.{0,80}(Output validation error:|validating tool output|output schema validation failed|\d+ validation errors? for \w+Output\b)/;

export const outputSchema: WatchedRule = {
  id: "output-schema",
  severity: "error",
  summary:
    "From 2025-06-18, a tool's final result lacks `structuredContent` or breaks its `outputSchema`, or the server's SDK reports that it did. Unfit `structuredContent` on a real error result is a warning, since the v1 TypeScript client throws on it.",
  fix: "Make the tool's `structuredContent` and its `outputSchema` agree.",
  source: specPage("2026-07-28", "server/tools#output-schema"),
  watch(event, before) {
    const [response, request] = answered(event, before) ?? [];
    const tool = request && before.toolOf(request);
    if (!response || !request || tool === undefined) return undefined;
    // A stateless task carries its outcome inside the answer to a poll.
    const outcome = request.method === "tasks/get" && has(before.revision, "stateless") ? response.result : response;
    if (outcome === response && request.method !== "tools/call" && request.method !== "tasks/result") return undefined;
    const schema = has(before.revision, "structuredOutput") ? before.tools.get(tool)?.outputSchema : undefined;
    const fault = judge(outcome, schema);
    return fault && { subject: tool, request: request.id, ...fault };
  },
};

function judge(outcome: Json | undefined, schema: Json | undefined): Fault | undefined {
  const result = at(outcome, "result");
  const isError = at(result, "isError") === true;
  const evidence = sdkReportIn(outcome, SDK_REPORT);
  if (evidence) return { message: "the server's SDK reports that the result breaks the tool's outputSchema", evidence };
  if (!isObject(schema) || !isObject(result)) return undefined;
  if (createdTask(result) !== undefined || result.resultType === "input_required") return undefined;
  if (result.structuredContent === undefined) {
    const message = "the tool has an outputSchema, but its result has no structuredContent";
    return isError ? undefined : { message, evidence: `received ${show(result, 600)}` };
  }
  const fault = compare(result.structuredContent, schema);
  if (!fault || !isError) return fault;
  const fix = "Leave structuredContent out of error results, or make the outputSchema allow it.";
  return { ...fault, severity: "warning", message: `in an error result, ${fault.message}`, fix };
}

function compare(content: Json, schema: JsonObject): Fault | undefined {
  const unchecked = (why: string): Fault => ({
    severity: "warning",
    message: `the result could not be checked against the tool's outputSchema: ${why}`,
    fix: "Make the outputSchema valid JSON Schema that needs nothing from outside itself.",
  });
  const validate = compileSchema(schema);
  if (typeof validate === "string") return unchecked(validate);
  try {
    const violations = validate(content).map(({ path, message }) =>
      describeProblem({ path: ["structuredContent", ...path], message }),
    );
    if (violations.length === 0) return undefined;
    const more = violations.length > 3 ? `; and ${violations.length - 3} more` : "";
    return {
      message: `the result breaks the tool's outputSchema: ${violations.slice(0, 3).join("; ")}${more}`,
      variant: "",
      evidence: `structuredContent ${show(content, 600)}`,
    };
  } catch (error) {
    return unchecked(messageOf(error));
  }
}
