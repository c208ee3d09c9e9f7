import { at, isObject, type Json } from "../../core/json.js";
import { shortList, show } from "../../core/text.js";
import type { Violation } from "../../protocol/json-schema.js";
import { createdTask } from "../../protocol/messages.js";
import { validatePartly } from "../../protocol/partial-validation.js";
import { has, specPage } from "../../protocol/revisions.js";
import { CLIENT_ONLY, describeProblem } from "../../protocol/schema-problems.js";
import { toolOutcome } from "../connection-state.js";
import type { Fault, WatchedRule } from "../rule.js";
import { sdkReportIn } from "./sdk-report.js";

/** How the TypeScript, Python and Go SDKs say that a tool broke its own output schema. */
const SDK_REPORT =
  /^.{0,80}(Output validation error:|validating tool output|output schema validation failed|\d+ validation errors? for \w+Output\b)/;

export const outputSchema: WatchedRule = {
  id: "output-schema",
  severity: "error",
  summary:
    "From 2025-06-18, a tool's final result has no `structuredContent` or does not match the tool's `outputSchema`. It is also reported if the server's SDK says so. It is a warning if a real error result has invalid `structuredContent`, because the v1 TypeScript client throws on it. It is also a warning if a part of the schema cannot be used, such as a pattern that JavaScript cannot compile. The rest of the schema is still checked. `format` is checked the way the official client checks it, and the finding says if the specification would allow the value.",
  fix: "Make the tool's `structuredContent` and its `outputSchema` agree.",
  source: specPage("2026-07-28", "server/tools#output-schema"),
  watch(event, before) {
    const call = toolOutcome(event, before);
    if (!call) return undefined;
    const { tool, request, outcome } = call;
    const schema = has(before.revision, "structuredOutput") ? before.tools.get(tool)?.outputSchema : undefined;
    return judge(outcome, schema).map((fault) => ({ subject: tool, requestId: request.id, ...fault }));
  },
};

function judge(outcome: Json | undefined, schema: Json | undefined): Fault[] {
  const result = at(outcome, "result");
  const isError = at(result, "isError") === true;
  const evidence = sdkReportIn(outcome, SDK_REPORT);
  if (evidence)
    return [{ message: "the server's SDK reports that the result breaks the tool's outputSchema", evidence }];
  if (!isObject(schema) || !isObject(result)) return [];
  if (createdTask(result) !== undefined || result.resultType === "input_required") return [];
  if (result.structuredContent === undefined) {
    const message = "the tool has an outputSchema, but its result has no structuredContent";
    return isError ? [] : [{ message, evidence: `received ${show(result, 600)}` }];
  }
  const verdict = validatePartly(schema, result.structuredContent);
  if (typeof verdict === "string") return [unchecked(`the tool's outputSchema: ${verdict}`)];
  const { violations, skipped } = verdict;
  const doubts = skipped.length > 0 ? [unchecked(`a part of the tool's outputSchema: ${shortList(skipped, 3)}`)] : [];
  if (violations.length === 0) return doubts;
  const fault = faultOfViolations(violations, result.structuredContent);
  if (!isError) return [fault, ...doubts];
  const fix = "Leave structuredContent out of error results, or make the outputSchema allow it.";
  return [{ ...fault, severity: "warning", message: `in an error result, ${fault.message}`, fix }, ...doubts];
}

function unchecked(what: string): Fault {
  return {
    severity: "warning",
    message: `the result could not be checked against ${what}`,
    fix: "Make the outputSchema valid JSON Schema with no external references, and use JavaScript syntax in its patterns.",
  };
}

/** Reports violations of the specification first. Those that only the official client refuses appear once these are fixed. */
function faultOfViolations(all: Violation[], content: Json): Fault {
  const bySpec = all.filter(({ clientOnly }) => !clientOnly);
  const violations = bySpec.length > 0 ? bySpec : all;
  const shown = violations
    .slice(0, 3)
    .map(({ path, message }) => describeProblem({ path: ["structuredContent", ...path], message }));
  const notes = [
    violations.length > 3 ? `and ${violations.length - 3} more` : [],
    bySpec.length > 0 ? [] : CLIENT_ONLY,
  ];
  return {
    message: `the result breaks the tool's outputSchema: ${[...shown, ...notes.flat()].join("; ")}`,
    variant: bySpec.length > 0 ? "" : "client",
    evidence: `structuredContent ${show(content, 600)}`,
  };
}
