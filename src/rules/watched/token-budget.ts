import type { WireEvent } from "../../core/events.js";
import { at } from "../../core/json.js";
import { grouped } from "../../core/text.js";
import { describeTokens } from "../../core/token-counter.js";
import { formsOf } from "../../protocol/model-texts.js";
import { answered, type ConnectionState, toolOutcome } from "../connection-state.js";
import type { WatchedRule } from "../rule.js";
import { tokensIfOver } from "../size-limits.js";

export const tokenBudget: WatchedRule = {
  id: "token-budget",
  severity: "error",
  summary:
    "A tool's result, a resource or a prompt has more tokens than `budget.result`. `check` also reports definitions that have more than `budget.definitions`.",
  fix: "Return less at once, or raise `budget.result`.",
  watch(event, before, { sizes }) {
    if (sizes?.budget === undefined) return undefined;
    const content = contentOf(event, before);
    if (!content) return undefined;
    const { result, ...about } = content;
    const { text, structured } = formsOf(result);
    const { budget } = sizes;
    const [largest] = [text, structured]
      .flatMap((form) => tokensIfOver(form, budget, sizes) ?? [])
      .sort((a, b) => b.tokens - a.tokens);
    if (!largest) return undefined;
    const message = `the result has ${describeTokens(largest)}, over the budget of ${grouped(budget)}`;
    return { ...about, message, variant: `${budget}` };
  },
};

/** The result in an event, if it is one that a model may read. The view of an MCP App is only shown to the user. */
function contentOf(event: WireEvent, before: ConnectionState) {
  const call = toolOutcome(event, before);
  if (call) return { subject: call.tool, requestId: call.request.id, result: at(call.outcome, "result") };
  const [response, request] = answered(event, before) ?? [];
  if (!response || !request) return undefined;
  const { method, subject, id } = request;
  const isForModel = method === "prompts/get" || (method === "resources/read" && !subject.startsWith("ui://"));
  return isForModel ? { subject, requestId: id, result: response.result } : undefined;
}
