import { at, type JsonObject } from "../../core/json.js";
import { grouped } from "../../core/text.js";
import { formsOf, type ResultForms } from "../../protocol/model-texts.js";
import { toolOutcome } from "../connection-state.js";
import { type ResultLimit, SIZE_UNITS } from "../hosts/profile.js";
import { RESULT_LIMITS } from "../hosts/result-limits.js";
import type { WatchedRule } from "../rule.js";
import { type SizeLimits, sizeIfOver } from "../size-limits.js";

const FORM_NAMES = { text: "the text", structured: "structuredContent" };
const USUAL_ORDER: (keyof ResultForms)[] = ["text", "structured"];

const KNOWN_LIMITS = Object.entries(RESULT_LIMITS).map(([id, limit]) => {
  const sizes = SIZE_UNITS.flatMap((unit) => (limit[unit] ? `${grouped(limit[unit])} ${unit}` : []));
  return `${sizes.join(" or ")} in \`${id}\``;
});

export const resultSize: WatchedRule = {
  id: "result-size",
  severity: "warning",
  summary: `A tool's result is so long that a host would truncate it before the model reads it. It is an error if you have named that host. The limits are ${KNOWN_LIMITS.join(", ")}.`,
  fix: "Return less at once: a page with a cursor, only the fields that were asked for, or a link to a resource.",
  watch(event, before, { sizes }) {
    const call = toolOutcome(event, before);
    if (!call || !sizes) return undefined;
    const { tool, request, outcome } = call;
    const forms = formsOf(at(outcome, "result"));
    const definition = before.tools.get(tool);
    const cuts = sizes.hosts
      .map(({ id, limit, named }) => ({ id, named, cut: describeCut(forms, limitForTool(limit, definition), sizes) }))
      .filter(({ cut }) => cut !== undefined);
    if (cuts.length === 0) return undefined;
    const named = cuts.filter((each) => each.named);
    return {
      subject: tool,
      requestId: request.id,
      severity: named.length > 0 ? "error" : "warning",
      message: `the result is too long for ${(named.length > 0 ? named : cuts).map(({ id }) => id).join(", ")}`,
      evidence: cuts.map(({ id, cut }) => `${id} ${cut}`).join("\n"),
    };
  },
};

function limitForTool(limit: ResultLimit, tool: JsonObject | undefined): ResultLimit {
  const { perTool, reads } = limit;
  const own = perTool && at(tool, "_meta", perTool.metaKey);
  return perTool && typeof own === "number" && own > 0 ? { reads, characters: Math.min(own, perTool.most) } : limit;
}

/** Such as `cuts at 2,000 lines, and the text has 2,400 lines`. */
function describeCut(forms: ResultForms, limit: ResultLimit, sizes: SizeLimits): string | undefined {
  const form = (limit.reads ?? USUAL_ORDER).find((each) => forms[each] !== "");
  if (!form) return undefined;
  for (const unit of SIZE_UNITS) {
    const most = limit[unit];
    const size = most && sizeIfOver(forms[form], most, unit, sizes);
    if (size) return `cuts at ${grouped(most)} ${unit}, and ${FORM_NAMES[form]} has ${size}`;
  }
  return undefined;
}
