import { at } from "../../../../core/json.js";
import { CUT } from "../../../../core/text.js";
import type { Entry, Exchange, Timed } from "../../page.js";

export const argumentsOf = ({ request }: Exchange) => at(request?.value, "params", "arguments");

/** A finding quotes its calls a line each, and may cut one short. */
function isQuoted(exchange: Exchange, sent: string): boolean {
  const quoted = sent.split("\n").at(-1);
  const call = `${exchange.subject} ${JSON.stringify(argumentsOf(exchange))}`;
  return quoted?.endsWith(CUT) ? call.startsWith(quoted.slice(0, -CUT.length)) : call === quoted;
}

/** What to show unasked: the request that each finding is about, any that no stub matched, and the first image. */
export function tellingOf(entries: Entry[]): Set<Entry | undefined> {
  const telling = new Set([entries.find((entry) => entry.kind === "exchange" && entry.reply?.images)]);
  const hasSteps = entries.some(({ kind }) => kind === "step");
  const requests: Timed<Exchange>[] = [];
  let last: Timed<Exchange> | undefined;
  for (const entry of entries) {
    if (entry.kind === "exchange" && entry.state !== "told") {
      requests.push(entry);
      last = entry;
    } else if (entry.kind === "step" || entry.kind === "gap") last = undefined;
    // The fault is in the note, and a request that got its answer has no part in it.
    else if (entry.kind === "note" && entry.bad && last?.state === "answered") last = undefined;
    else if (entry.kind === "backend" && entry.unmatched) telling.add(entry);
    else if (entry.kind === "finding" && entry.severity !== "note") {
      const { sent } = entry;
      const quoted = sent === undefined ? undefined : requests.findLast((request) => isQuoted(request, sent));
      // `fuzz` has no steps, and reports long after the calls that it quotes.
      telling.add(quoted ?? (hasSteps || sent === undefined ? last : undefined));
    }
  }
  return telling;
}
