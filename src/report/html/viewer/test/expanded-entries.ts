import type { StepRequest } from "../../../../core/finding.js";
import { at } from "../../../../core/json.js";
import type { Exchange, Timed, TraceItem } from "../../page-data.js";

export const argumentsOf = ({ request }: Exchange) => at(request?.value, "params", "arguments");

function isRequest(exchange: Exchange, request: StepRequest): boolean {
  const sameArguments = JSON.stringify(argumentsOf(exchange) ?? {}) === JSON.stringify(request.arguments ?? {});
  return exchange.subject === request.subject && sameArguments;
}

/** What the timeline shows expanded: the request of each finding, any that no stub matched, each view, and the first image. */
export function expandedEntries(entries: TraceItem[]): Set<TraceItem | undefined> {
  const expanded = new Set([entries.find((entry) => entry.kind === "exchange" && entry.reply?.images)]);
  const hasSteps = entries.some(({ kind }) => kind === "step");
  const requests: Timed<Exchange>[] = [];
  let last: Timed<Exchange> | undefined;
  /** The last request of the last step. A step's findings may be logged after it. */
  let ofStep: { label: string; last?: Timed<Exchange> } | undefined;
  for (const entry of entries) {
    if (entry.kind === "exchange" && entry.state !== "told") {
      requests.push(entry);
      last = entry;
    } else if (entry.kind === "step") [ofStep, last] = [{ label: entry.label, last }, undefined];
    else if (entry.kind === "gap") last = undefined;
    // The note shows the fault, so a request that got its answer is not the cause.
    else if (entry.kind === "note" && entry.bad && last?.state === "answered") last = undefined;
    else if (entry.kind === "view" || (entry.kind === "backend" && entry.unmatched)) expanded.add(entry);
    else if (entry.kind === "finding" && entry.severity !== "note") {
      const { request, step } = entry;
      const named = request && requests.findLast((each) => isRequest(each, request));
      const latest = last ?? (ofStep?.label === (step ?? "step") ? ofStep.last : undefined);
      // `fuzz` has no steps, and reports long after the calls that it names.
      expanded.add(named ?? (hasSteps || !request ? latest : undefined));
    }
  }
  return expanded;
}
