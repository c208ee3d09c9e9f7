import type { Event } from "../../core/events.js";
import type { Json } from "../../core/json.js";
import { backendOutcome, traceLine } from "../verbose-lines.js";
import type { Payload, TimelineEntry } from "./page-data.js";
import { allReadable, readable } from "./payload.js";

/** What a timeline shows for an event that is neither a message nor the end of a request. */
export function timelineEntryOf(event: Event, payloadOf: (value: Json) => Payload): TimelineEntry | undefined {
  const note = (text = "", bad?: boolean): TimelineEntry => ({
    kind: "note",
    text: readable(text),
    bad: bad || undefined,
  });
  switch (event.type) {
    case "step": {
      const { step, kind, sent, status, tries, output } = event;
      return {
        kind: "step",
        label: step,
        does: kind,
        sent: sent === kind ? "" : readable(sent),
        status,
        tries,
        output: output && readable(output),
      };
    }
    case "stderr":
      return { kind: "stderr", text: readable(event.text) };
    case "backend": {
      const { name, request, unmatched } = event;
      return {
        kind: "backend",
        name: readable(name),
        line: readable(`${request.method} ${request.path}`),
        outcome: backendOutcome(event),
        request: payloadOf({ ...request }),
        unmatched: unmatched && readable(unmatched.nearest.join("\n")),
      };
    }
    case "finding": {
      const { rule, severity, message, request, step } = event.finding;
      const text = readable(rule === "expectation" ? message : `${rule}: ${message}`);
      return {
        kind: "finding",
        severity,
        text,
        step: step && readable(step),
        request: request && allReadable(request),
      };
    }
    case "noise":
      return note(`${event.direction} text that is not a message: ${event.text}`, event.direction === "received");
    case "misdelivery":
      return note(`${event.method}: ${event.how}`, true);
    case "overflow":
      return note(event.reason, true);
    case "leak":
      return note(`left process ${event.pid} running: ${event.command}`, true);
    case "exit":
      return note(traceLine(event, 2), event.after === undefined);
    case "open":
      return { kind: "note", text: readable(traceLine(event, 2) ?? ""), opened: true };
    case "http":
    case "spawn":
    case "stop":
      return note(traceLine(event, 2));
    default:
      return undefined;
  }
}
