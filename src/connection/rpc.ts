import type { Deadline } from "../core/deadline.js";
import { TestFailed } from "../core/errors.js";
import type { RequestId, UnansweredCause } from "../core/events.js";
import { isObject, type Json, type JsonObject } from "../core/json.js";
import type { Limits } from "../core/limits.js";
import { FIXED_LIMITS } from "../core/limits.js";
import type { Owner } from "../core/request-owner.js";
import { messageOf } from "../core/text.js";
import { ERROR_CODES, kindOf } from "../protocol/messages.js";
import { explainOverflow, type OverflowKind } from "./limit-exceeded.js";
import { type MessageEvent, readReceived, refusalEvent } from "./received-events.js";
import { type Reply, replyFromRefusal } from "./reply.js";
import type { Emit, HttpRefusal, Inbox, Transport } from "./transport.js";

export interface RequestOptions {
  deadline: Deadline;
  owner: Owner;
  headers?: Record<string, string>;
  /** Settles when the request is to be cancelled. */
  cancelled?: Promise<Reply>;
  disconnects?: boolean;
}

export interface Pending {
  id: number;
  method: string;
  reply: Promise<Reply>;
  settle: { resolve(reply: Reply): void; reject(error: unknown): void };
  exchange?: AbortController;
  /** In the stateless era, a request is cancelled by ending its HTTP exchange. */
  stateless: boolean;
  /** Another caller had a request with the same id in flight. */
  sharesId?: boolean;
}

/** How many noise lines are recorded between two of our messages. More would add no information. */
export const MAX_NOISE = 20;

/** JSON-RPC over a transport. It records every message as it came, and leaves all judging to the rules. */
export class Rpc implements Inbox {
  transport!: Transport;
  onNotification: (message: JsonObject, size: number) => void = () => {};
  /** Returns the `result` or `error` for a request from the server, or `undefined` if another client will answer it. */
  onRequest: (message: JsonObject) => JsonObject | undefined = () => ({
    error: { code: ERROR_CODES.methodNotFound, message: "Method not found" },
  });
  /** Each is offered a response that no request waits for, and returns whether it takes it. */
  readonly claimants = new Set<(response: JsonObject) => boolean>();
  /** Called with all received text, before it is parsed. */
  onText?: (text: string) => void;
  /** Finds the real cause of an exchange that broke, such as a crash. It may throw that cause. */
  explainBreak: (error?: unknown) => Promise<void> = async () => {};
  unread: () => string | undefined = () => undefined;
  /** Why nothing more can be sent. */
  broken?: Error;
  /** The connections of all callers of this server, if there may be several. */
  peers?: ReadonlySet<Rpc>;
  lastRequestAt = 0;
  private announceBreak!: (reason: Error) => void;
  /** Rejects when the connection breaks. */
  readonly breaking = new Promise<never>((_, reject) => {
    this.announceBreak = reject;
  });
  private readonly pending = new Map<Json | undefined, Pending>();
  private lastId = 0;
  /** Counted since our last request or notification. `unwanted` is noise lines, server requests and stray replies together. */
  private noise = 0;
  private unwanted = 0;

  constructor(
    readonly emit: Emit,
    readonly limits: Limits,
  ) {
    this.breaking.catch(() => {});
  }

  /**
   * The id of a request that another caller has in flight, if this connection has not used it yet. A server that mixes its
   * clients up crosses their replies only when their ids are equal.
   */
  get nextId(): number {
    if (!this.peers || this.peers.size < 2) return this.lastId + 1;
    const usable = this.peersInFlight.filter(({ id, method }) => id > this.lastId && method !== "subscriptions/listen");
    const unused = Math.max(this.lastId, ...[...this.peers].map(({ lastId }) => lastId)) + 1;
    return Math.min(unused, ...usable.map(({ id }) => id));
  }

  private get peersInFlight(): Pending[] {
    return this.peers && this.peers.size > 1 ? [...this.peers].flatMap(({ pending }) => [...pending.values()]) : [];
  }

  /** Sends a request and waits for its reply. One that times out or is interrupted is cancelled. */
  async request(method: string, params: JsonObject | undefined, options: RequestOptions): Promise<Reply> {
    options.deadline.signal.throwIfAborted();
    const pending = this.begin(method, params, options);
    try {
      const { deadline, cancelled } = options;
      const reply = await deadline.race(cancelled ? Promise.race([pending.reply, cancelled]) : pending.reply);
      if (reply?.cancelled && options.disconnects) this.disconnect(pending);
      if (reply?.cancelled) await deadline.race(this.cancel(pending, "the user cancelled it", false));
      if (reply) return reply;
      throw this.giveUp(pending, "timeout", options.deadline.limitMs);
    } finally {
      if (this.pending.has(pending.id)) void this.cancel(pending, "the client stopped waiting");
    }
  }

  /** Sends a request whose reply may never come. */
  begin(method: string, params: JsonObject | undefined, { owner, headers }: Omit<RequestOptions, "deadline">): Pending {
    if (this.broken) throw this.broken;
    const id = this.nextId;
    this.lastId = id;
    this.lastRequestAt = performance.now();
    let settle!: Pending["settle"];
    const reply = new Promise<Reply>((resolve, reject) => {
      settle = { resolve, reject };
    });
    const exchange = this.transport.name === "http" ? new AbortController() : undefined;
    const pending: Pending = { id, method, reply, settle, exchange, stateless: headers?.["mcp-method"] !== undefined };
    for (const twin of this.peersInFlight.filter((each) => each.id === id)) twin.sharesId = pending.sharesId = true;
    this.pending.set(id, pending);
    const message = { jsonrpc: "2.0", id, method, params };
    const sending = this.transport.send({
      text: JSON.stringify(message),
      id,
      method,
      headers,
      signal: exchange?.signal,
    });
    // This comes second, so that the server works meanwhile. No transport delivers a reply before this turn has ended.
    this.record(message, owner);
    sending.then(
      (delivery) => {
        if (delivery === "sent") return;
        if ("ended" in delivery) void this.endedWithout(pending, delivery.ended);
        else this.refused(pending, delivery);
      },
      (error: unknown) => this.endedWithout(pending, messageOf(error), error),
    );
    return pending;
  }

  /** Sends a notification or a response. */
  async post(message: JsonObject): Promise<HttpRefusal | undefined> {
    if (this.broken) throw this.broken;
    const whole = { jsonrpc: "2.0", ...message };
    this.record(whole);
    const delivery = await this.transport.send({ text: JSON.stringify(whole) });
    return delivery === "sent" || "ended" in delivery ? undefined : delivery;
  }

  /**
   * Cancels a request as its era defines: by closing its HTTP stream from 2026-07-28, and otherwise with a notification. Without
   * `hangUp` the stream then stays open, so that a server which heeds only a disconnect does not seem to heed the notification.
   */
  async cancel(pending: Pending, reason: string, hangUp = true): Promise<void> {
    const { id, method, exchange, stateless } = pending;
    if (!this.pending.delete(id)) return;
    if (hangUp || stateless) exchange?.abort();
    if (stateless && exchange) this.emit({ type: "cancelled", id });
    else if (method !== "initialize")
      await this.post({ method: "notifications/cancelled", params: { requestId: id, reason } }).catch(() => {});
  }

  /** Drops the HTTP connection of a request, and tells the server nothing more. */
  private disconnect({ id, exchange }: Pending): void {
    if (!exchange || !this.pending.delete(id)) return;
    exchange.abort();
    this.emit({ type: "cancelled", id });
  }

  /** Whether one of our requests may have had this id. */
  hasUsed(id: Json | undefined): boolean {
    return typeof id === "number" && id >= 1 && id <= this.lastId;
  }

  /** Keeps our next request from taking an id that a test has sent by hand. */
  avoid(id: Json | undefined): void {
    if (id === this.nextId) this.lastId = id;
  }

  /** Records that a request will get no answer, and returns the error that stops its test. */
  giveUp(
    { id, method, sharesId }: Pick<Pending, "id" | "method" | "sharesId">,
    cause: UnansweredCause,
    waitedMs: number,
    unread = this.unread(),
  ): TestFailed {
    this.emit({ type: "unanswered", id, cause, waitedMs, unread, sharesId });
    return new TestFailed(`${method} got no answer`);
  }

  /** Fails all pending requests, and all later ones. */
  break(reason: Error): void {
    this.broken ??= reason;
    this.announceBreak(reason);
    for (const pending of this.pending.values()) {
      pending.exchange?.abort();
      pending.settle.reject(reason);
    }
    this.pending.clear();
  }

  /** The one stream that carries all answers has ended. */
  streamEnded(): void {
    for (const pending of this.pending.values()) void this.endedWithout(pending, "the event stream ended");
  }

  isPending(id: RequestId): boolean {
    return this.pending.has(id);
  }

  abandon(id: Json | undefined, why: string): void {
    const pending = this.pending.get(id);
    if (pending && this.pending.delete(id)) pending.settle.reject(this.giveUp(pending, "unwritable", 0, why));
  }

  overflow(excess: OverflowKind): void {
    const { reason, fix } = explainOverflow(excess, this.limits);
    this.emit({ type: "overflow", reason, fix });
    this.break(new TestFailed(reason));
  }

  /** Sends text that is not a JSON-RPC message. */
  async postUnreadable(text: string): Promise<void> {
    this.emit({ type: "noise", direction: "sent", text });
    await this.transport.send({ text });
  }

  receive(text: string, invalidUtf8 = false, streamOf?: RequestId): void {
    if (this.unwanted > FIXED_LIMITS.flood) return;
    this.onText?.(text);
    const isPending = (id: Json | undefined) => this.pending.has(id);
    const read = readReceived({ text, invalidUtf8, streamOf }, isPending, this.limits.messageDepth);
    if ("overflow" in read) return void this.overflow(read.overflow);
    const { noise, messages } = read;
    if (noise) this.unwanted++;
    if (noise && (noise.glued || this.noise++ < MAX_NOISE)) this.emit(noise);
    for (const event of messages) this.dispatch(event, text.length / messages.length);
    if (this.unwanted > FIXED_LIMITS.flood) this.overflow("flood");
  }

  private record(message: JsonObject, owner?: Owner): void {
    if (message.method !== undefined) [this.noise, this.unwanted] = [0, 0];
    this.emit({ type: "message", direction: "sent", message }, owner);
  }

  private dispatch(event: MessageEvent, size: number): void {
    const { message } = event;
    const { id, result, error } = message;
    const kind = kindOf(message);
    const unmatched = kind === "response" && !this.pending.has(id);
    if (unmatched && [...this.claimants].some((claim) => claim(message)))
      return void this.emit({ ...event, provoked: true });
    this.emit(event);
    if (kind === "notification" || (kind === "request" && id === null)) this.onNotification(message, size);
    else if (kind === "request") {
      this.unwanted++;
      const answer = this.onRequest(message);
      if (answer) this.post({ id, ...answer }).catch(() => {});
    } else {
      // Accept a numeric id that came back as a string. The rules have reported it, and waiting would only add a timeout.
      const pending = this.pending.get(typeof id === "string" ? Number(id) : id);
      if (!pending) return void this.unwanted++;
      this.pending.delete(pending.id);
      if (isObject(error)) pending.settle.resolve({ error });
      else if (isObject(result)) pending.settle.resolve({ result });
      else pending.settle.reject(new TestFailed(`the reply to ${pending.method} has neither a result nor an error`));
    }
  }

  private refused(pending: Pending, refusal: HttpRefusal): void {
    if (!this.pending.delete(pending.id)) return;
    this.emit(refusalEvent(pending.id, refusal));
    pending.settle.resolve(replyFromRefusal(refusal));
  }

  private async endedWithout(pending: Pending, how: string, error?: unknown): Promise<void> {
    if (!this.pending.has(pending.id)) return;
    const cause = await this.explainBreak(error).catch((thrown: unknown) => thrown);
    if (this.pending.delete(pending.id)) pending.settle.reject(cause ?? this.giveUp(pending, "stream-ended", 0, how));
  }
}
