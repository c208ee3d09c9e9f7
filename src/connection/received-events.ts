// Turns what a server sent into the events that the log and the rules get.

import type { RequestId, WireEvent } from "../core/events.js";
import { at, type Json, type JsonObject } from "../core/json.js";
import { parseData } from "../core/json-data.js";
import { clip } from "../core/text.js";
import { kindOf } from "../protocol/messages.js";
import { readFrame } from "./framing.js";
import { replyFromRefusal } from "./reply.js";
import type { HttpRefusal } from "./transport.js";

export type MessageEvent = Extract<WireEvent, { type: "message" }>;
type NoiseEvent = Extract<WireEvent, { type: "noise" }>;

/** A longer message is logged only as it was parsed. */
const MAX_KEPT_TEXT = 100_000;
/** How much is logged of text that is no message. */
export const MAX_OTHER_TEXT = 2000;

/** Reads a line of stdout, an HTTP body or an event's data. A reply that is glued to other text gives both noise and a message. */
export function readReceived(
  { text, invalidUtf8, streamOf }: { text: string; invalidUtf8: boolean; streamOf?: RequestId },
  isPending: (id: Json | undefined) => boolean,
  depth: number,
): { noise?: NoiseEvent; messages: MessageEvent[] } | { overflow: "messageDepth" } {
  const frame = readFrame(text, (message) => kindOf(message) === "response" && isPending(message.id), depth);
  if ("overflow" in frame) return frame;
  if ("noise" in frame) {
    const glued = frame.glued !== undefined || undefined;
    return {
      noise: { type: "noise", direction: "received", text: clip(frame.noise, MAX_OTHER_TEXT), glued },
      messages: frame.glued ? [{ type: "message", direction: "received", message: frame.glued, glued }] : [],
    };
  }
  return {
    messages: frame.messages.map((message) => ({
      type: "message",
      direction: "received",
      message,
      text: !frame.batched && text.length <= MAX_KEPT_TEXT ? text : undefined,
      batched: frame.batched || undefined,
      invalidUtf8: (invalidUtf8 && text.includes("\ufffd")) || undefined,
      streamOf: kindOf(message) === "notification" ? streamOf : undefined,
    })),
  };
}

/** An HTTP refusal is a message if its body is the JSON-RPC error for that request. */
export function refusalEvent(id: RequestId, refusal: HttpRefusal): WireEvent {
  const { status } = refusal;
  const body = parseData(refusal.body);
  return replyFromRefusal(refusal).error && at(body, "id") === id
    ? { type: "message", direction: "received", message: body as JsonObject, status }
    : { type: "refused", id, status, body: clip(refusal.body, MAX_OTHER_TEXT) };
}
