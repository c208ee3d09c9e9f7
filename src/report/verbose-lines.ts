import { formatDuration } from "../core/duration.js";
import type { Event } from "../core/events.js";
import { clip, count, show } from "../core/text.js";
import { inert, inertLines } from "./paint.js";

const LONGEST = 2000;

/** What a backend did with a request, such as `200` or `200 from the recording`. */
export function backendOutcome({ status, failure, from }: Extract<Event, { type: "backend" }>): string {
  return `${failure === "drop" ? "dropped" : status || "no reply"}${from ? ` from the ${from}` : ""}`;
}

/** The line that the terminal shows for an event at this verbosity, if any. */
export function traceLine(event: Event, verbosity: number): string | undefined {
  if (event.type === "step" && verbosity >= 1) {
    const { step, kind, sent, status, durationMs, tries } = event;
    const times = tries > 1 ? `, ${tries} tries` : "";
    return inert(
      `${step}: ${sent === kind ? kind : `${kind} ${sent}`} (${status}, ${formatDuration(durationMs)}${times})`,
    );
  }
  if (event.type === "backends-recorded") {
    const { file, requests, saved } = event;
    return inert(
      saved
        ? `recorded ${count(requests, "request")} in ${file}`
        : `left ${file} as it was, since not every test passed`,
    );
  }
  if (verbosity < 2) return undefined;
  switch (event.type) {
    case "message":
      return inert(`${event.direction === "sent" ? "→" : "←"} ${show(event.message, LONGEST)}`);
    case "noise":
      return inert(`${event.direction === "sent" ? "→" : "←"} (no message) ${event.text}`);
    case "http":
      return inert(`http ${event.method} ${event.url}: ${event.status} ${event.contentType}`);
    case "backend":
      return inert(
        `backend ${event.name} got ${event.request.method} ${event.request.path} ${show(event.request.query)}: ${backendOutcome(event)}`,
      );
    case "view":
      return inert(`view ${event.uri} shows ${show(event.text, LONGEST)}`);
    case "stderr":
      return `stderr ${inertLines(clip(event.text, LONGEST)).join(" ")}`;
    case "spawn":
      return inert(`started ${event.command}`);
    case "open":
      return `opened in ${event.revision} over ${event.transport} after ${formatDuration(event.startMs)}`;
    case "stop":
      return event.by === "stdin" ? "closed its stdin" : `sent ${event.by}`;
    case "exit":
      return event.signal ? `ended by ${event.signal}` : `exited with code ${event.code}`;
    default:
      return undefined;
  }
}
