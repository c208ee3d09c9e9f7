import { readFrame } from "../../connection/framing.js";
import { explainOverflow, type OverflowKind } from "../../connection/limit-exceeded.js";
import { MAX_OTHER_TEXT, type MessageEvent, readReceived, refusalEvent } from "../../connection/received-events.js";
import { type Reply, replyFromRefusal } from "../../connection/reply.js";
import { MAX_NOISE } from "../../connection/rpc.js";
import type { Emit, HttpRefusal, Inbox } from "../../connection/transport.js";
import type { RequestId, TransportName, UnansweredCause } from "../../core/events.js";
import type { Finding } from "../../core/finding.js";
import { at, isObject, type Json, type JsonObject, objectAt, textAt } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import { clip } from "../../core/text.js";
import { kindOf, META, SUBSCRIPTIONS } from "../../protocol/messages.js";
import { envelopeProblem } from "../../protocol/validate-json-rpc.js";
import type { FindingFilter } from "../../runner/route-events.js";

/** Where the traffic of a proxy goes to be judged. */
export interface Watch {
  limits: Limits;
  /** A client that gives up on a request after this long has not been impatient. */
  timeoutMs: number;
  /** Logs a new connection, and applies the watched rules to it. */
  connect(filter: FindingFilter): Emit;
  /** Called with the HTTP headers of each request, before it is logged. */
  onHeaders(headers: Record<string, string>): void;
  /** Called when a request has ended. Without a reply, the client gave up on it, or left. */
  onEnded(request: ClientRequest, reply?: Reply): void;
  /** Called with the reason if some traffic passed without being watched. */
  onMissed(reason: string): void;
}

/** A request of the client that has no answer yet. */
export interface ClientRequest {
  id: RequestId;
  method: string;
  params: JsonObject;
  /** When it was sent, or when the server last showed that it was working. */
  activeAt: number;
}

const isHandshake = ({ method }: ClientRequest) => method === "initialize" || method === "server/discover";

/** A server of the older era may react in any way when a client asks whether it speaks the newer one. */
const ABOUT_PROBE = ["no-response", "stray-response", "invalid-message"];
/** These rules compare a message with the capabilities that the server declared. */
const ABOUT_DECLARED = ["logging", "unknown-notification"];

/** One connection between another client and the server. It turns what both sides send into events, and sends nothing itself. */
export class WatchedConnection implements Inbox {
  readonly emit: Emit;
  readonly limits: Limits;
  /** The rules that do not apply, because of something that the client did. */
  readonly excused = new Set<string>();
  /** From the start of the connection to the server's first result. */
  startMs?: number;
  /** Describes what the server has sent of a message that is not complete. */
  unread: () => string | undefined = () => undefined;
  private readonly startedAt = performance.now();
  private readonly pending = new Map<Json | undefined, ClientRequest>();
  /** The ids of the server's requests that the client has not answered. */
  private readonly questions = new Set<Json | undefined>();
  /** The client has sent `server/discover`, and nothing else so far. */
  private probing = false;
  private knowsServer = false;
  private knowsClient = false;
  /** How many invalid messages of the client may still draw a response that fits no request. */
  private provocations = 0;
  private noise = 0;

  constructor(
    private readonly watch: Watch,
    private readonly transport: TransportName,
  ) {
    this.limits = watch.limits;
    this.emit = watch.connect((finding) => this.applies(finding));
    this.emit({ type: "connect", transport });
  }

  get isBusy(): boolean {
    return [...this.pending.values()].some(({ method }) => method !== SUBSCRIPTIONS.listen);
  }

  isPending(id: Json | undefined): boolean {
    return this.pending.has(id);
  }

  /** Takes a line or an HTTP body from the client. */
  send(text: string): void {
    const frame = readFrame(text, () => false, this.limits.messageDepth);
    if ("messages" in frame) for (const message of frame.messages) this.sent(message, frame.batched);
    else this.sendUnreadable(text);
  }

  sendUnreadable(text: string): void {
    this.provocations++;
    this.emit({ type: "noise", direction: "sent", text: clip(text, MAX_OTHER_TEXT) });
  }

  receive(text: string, invalidUtf8 = false, streamOf?: RequestId): void {
    const read = readReceived({ text, invalidUtf8, streamOf }, (id) => this.isPending(id), this.limits.messageDepth);
    if ("overflow" in read) return void this.overflow(read.overflow);
    const { noise, messages } = read;
    if (noise && (noise.glued || this.noise++ < MAX_NOISE)) this.emit(noise);
    for (const event of messages) this.received(event);
  }

  overflow(excess: OverflowKind): void {
    this.emit({ type: "overflow", ...explainOverflow(excess, this.limits) });
  }

  refused(id: RequestId, refusal: HttpRefusal): void {
    if (!this.isPending(id)) return;
    this.emit(refusalEvent(id, refusal));
    this.end(id, replyFromRefusal(refusal));
  }

  /** A request will get no answer, and that is the server's fault. */
  abandon(id: Json | undefined, why: string | undefined, cause: UnansweredCause = "stream-ended"): void {
    const request = this.pending.get(id);
    if (!request) return;
    const waitedMs = cause === "timeout" ? this.patienceFor(request) : 0;
    this.emit({ type: "unanswered", id: request.id, cause, waitedMs, unread: why });
    this.end(id);
  }

  /** The client has stopped waiting for a request. That is the server's fault only if it was silent for too long. */
  giveUp(id: Json | undefined): void {
    const request = this.pending.get(id);
    if (!request) return;
    const isOverdue = this.questions.size === 0 && performance.now() - request.activeAt >= this.patienceFor(request);
    if (isOverdue) this.abandon(id, this.unread(), "timeout");
    else this.end(id);
  }

  /** The client has closed the HTTP exchange of a request. */
  disconnect(id: RequestId): void {
    if (!this.isPending(id)) return;
    this.giveUp(id);
    this.emit({ type: "cancelled", id });
  }

  close(): void {
    for (const id of this.pending.keys()) this.giveUp(id);
  }

  /** Hosts wait far less for a server to start than for a tool. */
  private patienceFor(request: ClientRequest): number {
    const { timeoutMs } = this.watch;
    return isHandshake(request) ? Math.min(timeoutMs, this.limits.probeMs) : timeoutMs;
  }

  private sent(message: JsonObject, batched: boolean): void {
    const { id, method } = message;
    const kind = kindOf(message);
    const params = objectAt(message, "params");
    if (batched || envelopeProblem(message) || (kind === "request" && this.isPending(id))) this.provocations++;
    this.noise = 0;
    if (method === "notifications/cancelled") this.giveUp(params.requestId);
    if (kind === "response" && this.questions.delete(id)) this.noteActivity();
    if (kind === "request") {
      this.probing = method === "server/discover" && this.startMs === undefined;
      this.knowsClient ||= method === "initialize" || at(params, "_meta", META.capabilities) !== undefined;
      this.pending.set(id, { id: id as RequestId, method: `${method}`, params, activeAt: performance.now() });
    }
    this.emit({ type: "message", direction: "sent", message, batched: batched || undefined });
  }

  private received(event: MessageEvent): void {
    const { id, method, result, error } = event.message;
    const kind = kindOf(event.message);
    if (kind === "request") this.questions.add(id);
    if (method === "notifications/cancelled") this.questions.delete(at(event.message, "params", "requestId"));
    if (method === "notifications/progress") this.noteActivity();
    if (kind !== "response") return void this.emit(event);
    // The rules report a numeric id that came back as a string, so its request does not also count as unanswered.
    const request = this.pending.get(id) ?? (typeof id === "string" ? this.pending.get(Number(id)) : undefined);
    if (request && isObject(result)) this.probing = false;
    const provoked = !request && this.provocations > 0;
    if (provoked) this.provocations--;
    this.emit(provoked ? { ...event, provoked } : event);
    if (!request) return;
    if (isObject(result)) this.learn(request, result);
    this.end(request.id, isObject(error) ? { error } : { result: objectAt(result) });
  }

  private learn(request: ClientRequest, result: JsonObject): void {
    this.knowsServer ||= isHandshake(request);
    if (this.startMs !== undefined) return;
    this.startMs = Math.round(performance.now() - this.startedAt);
    const revision = textAt(result, "protocolVersion") ?? textAt(request.params, "_meta", META.version);
    const serverInfo = objectAt(result.serverInfo ?? at(result, "_meta", META.serverInfo));
    // A client may go on with an HTTP session whose handshake came before the proxy was started.
    const { transport, startMs } = this;
    this.emit({ type: "open", revision: revision ?? "an unknown revision", transport, startMs, serverInfo });
  }

  private noteActivity(): void {
    for (const request of this.pending.values()) request.activeAt = performance.now();
  }

  private end(id: Json | undefined, reply?: Reply): void {
    const request = this.pending.get(id);
    if (request && this.pending.delete(id)) this.watch.onEnded(request, reply);
  }

  private applies({ rule }: Finding): boolean {
    if (this.excused.has(rule) || (this.probing && ABOUT_PROBE.includes(rule))) return false;
    return rule === "undeclared-capability" ? this.knowsClient : this.knowsServer || !ABOUT_DECLARED.includes(rule);
  }
}
