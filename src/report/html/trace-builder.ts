import type { Event } from "../../core/events.js";
import { type Json, textAt } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { HeadTailBuffer } from "./head-tail-buffer.js";
import type { Exchange, PageConversation, PageTurn, Payload, Picture, Timed, Trace } from "./page-data.js";
import { payloadOf, readable, sourceOf } from "./payload.js";
import { requestEndOf, requestKey, sentRequestKey } from "./request-events.js";
import { SIZE_LIMITS } from "./size-limits.js";
import { timelineEntryOf } from "./timeline-entry.js";

const LONGEST_NAME = 200;

const nameOf = (text?: string) => text && readable(clip(text, LONGEST_NAME));
const rounded = (ms: number) => Math.round(ms * 10) / 10;

/** Folds the events of one test, or of one connection outside its tests, into a trace of bounded size. */
export class TraceBuilder {
  private readonly entries = new HeadTailBuffer<Timed>();
  private readonly waiting = new Map<string | undefined, Timed<Exchange>>();
  private readonly conversations = new Map<
    string,
    Omit<PageConversation, "turns"> & { turns: HeadTailBuffer<PageTurn> }
  >();
  private readonly images: Picture[] = [];
  private imageBytes = 0;
  /** The key of our latest request. */
  private lastSent?: string;

  constructor(private readonly startMs: number) {}

  add(event: Event): void {
    const time = { atMs: rounded(event.atMs - this.startMs), connection: event.connection };
    if (event.type === "turn") this.addTurn(event);
    else if (event.type === "view") this.addView(event, time);
    else if (["message", "refused", "unanswered", "cancelled"].includes(event.type)) this.addToExchange(event, time);
    else {
      const entry = timelineEntryOf(event, (value) => this.payload(value));
      // A step is logged when it ends.
      const span = event.type === "step" && {
        atMs: rounded(time.atMs - event.durationMs),
        durationMs: event.durationMs,
      };
      if (event.type === "backend" && entry?.kind === "backend")
        entry.inCall = (event.during && sentRequestKey(event.during) === this.lastSent) || undefined;
      if (entry) this.entries.push({ ...entry, ...time, ...span });
    }
  }

  trace(): Trace {
    const conversations = [...this.conversations.values()].map((each) => ({ ...each, turns: each.turns.items() }));
    return { entries: this.entries.items(), conversations, images: this.images };
  }

  private addToExchange(event: Event, time: Timed<unknown>): void {
    const end = requestEndOf(event);
    const message = event.type === "message" ? event.message : undefined;
    const direction = event.type === "message" ? event.direction : "received";
    const payload = message && this.payload(message);
    if (payload && !payload.cut && !payload.images && event.type === "message" && event.text)
      payload.source = sourceOf(event.text);
    if (end) {
      const ending = { state: end.state, reply: payload, instead: end.instead && readable(end.instead.trim()) };
      const exchange = this.waiting.get(end.key);
      this.waiting.delete(end.key);
      if (exchange) {
        Object.assign(exchange, ending, { durationMs: rounded(time.atMs - exchange.atMs) });
        this.entries.grew(exchange, ending);
      } else this.entries.push({ kind: "exchange", direction, ...time, ...ending });
      return;
    }
    const key = requestKey(event);
    const exchange: Timed<Exchange> = {
      kind: "exchange",
      direction,
      ...time,
      method: nameOf(textAt(message, "method")),
      subject: nameOf(textAt(message, "params", "name") ?? textAt(message, "params", "uri")),
      request: payload,
      state: key ? "waiting" : "told",
    };
    if (key) this.waiting.set(key, exchange);
    if (key && direction === "sent") this.lastSent = key;
    this.entries.push(exchange);
  }

  private addTurn({ model, run, role, tool, value, isError }: Extract<Event, { type: "turn" }>): void {
    const key = `${run} ${model}`;
    const conversation = this.conversations.get(key) ?? { model: readable(model), run, turns: new HeadTailBuffer() };
    this.conversations.set(key, conversation);
    conversation.turns.push({ kind: "turn", role, tool: nameOf(tool), isError, said: this.payload(value) });
  }

  private addView({ uri, text, screenshot, withheld }: Extract<Event, { type: "view" }>, time: Timed<unknown>): void {
    const [image] = this.payload({ type: "image", mimeType: "image/png", data: screenshot }).images ?? [];
    this.entries.push({ kind: "view", uri: readable(uri), text: readable(text), image, withheld, ...time });
  }

  private payload(value: Json): Payload {
    return payloadOf(value, (picture) => {
      const bytes = picture.data?.length ?? 0;
      const fits = this.imageBytes + bytes <= SIZE_LIMITS.images;
      if (fits) this.imageBytes += bytes;
      return this.images.push(fits ? picture : { ...picture, data: undefined }) - 1;
    });
  }
}
