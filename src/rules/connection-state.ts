import type { RequestId, TransportName, WireEvent } from "../core/events.js";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../core/json.js";
import { REMEMBERED_LINES } from "../core/log-levels.js";
import { clip } from "../core/text.js";
import { createdTask, kindOf, META, subjectOf } from "../protocol/messages.js";
import { has, isRevision, NEWEST_HANDSHAKE } from "../protocol/revisions.js";

export interface SentRequest {
  id: RequestId;
  method: string;
  subject: string;
  state: "pending" | "answered" | "cancelled";
  /** Dropped once the request is answered. */
  params?: Json;
  /** The last progress that the server reported. */
  progress?: number;
  /** The server answered with a task, which is still running. */
  becameTask?: boolean;
}

const STDERR_LINE_LENGTH = 300;
/** An answered request is remembered for at least this many later ones, so that a second answer can name it. */
const REMEMBERED_REQUESTS = 1000;

/** The state of one connection, built from its events. Rules read it, and only `advance` changes it. */
export class ConnectionState {
  transport: TransportName = "stdio";
  revision: string = NEWEST_HANDSHAKE;
  /** This connection started the server. Another caller's did not. */
  spawned = false;
  opened = false;
  startMs = 0;
  clientCapabilities: JsonObject = {};
  serverCapabilities: JsonObject = {};
  lastReceived?: JsonObject;
  lastNotified?: string;
  sentUnreadable = false;
  readonly stderr: string[] = [];
  /** How many lines of stderr came after the server's last message, and after we began to stop it. */
  linesSinceMessage = 0;
  linesSinceStop?: number;
  readonly requests = new Map<Json | undefined, SentRequest>();
  readonly pending = new Set<SentRequest>();
  readonly byProgressToken = new Map<Json | undefined, SentRequest>();
  readonly tools = new Map<string, JsonObject>();
  /** Maps each task id to its tool. */
  readonly tasks = new Map<string | undefined, string>();

  private sentRequests = 0;

  /** The request that a response answers, even if the server returned our numeric id as a string. */
  requestOf({ id }: JsonObject): SentRequest | undefined {
    return this.requests.get(id) ?? (typeof id === "string" && id !== "" ? this.requests.get(Number(id)) : undefined);
  }

  /** The request that the server is most likely working on. */
  get busyWith(): SentRequest | undefined {
    return [...this.pending].findLast(({ method }) => method !== "subscriptions/listen");
  }

  /** The tool that a request calls, or whose task it asks about. */
  toolOf({ method, params, subject }: SentRequest): string | undefined {
    return method === "tools/call" ? subject : this.tasks.get(textAt(params, "taskId"));
  }

  advance(event: WireEvent): void {
    if (event.type === "connect") this.transport = event.transport;
    else if (event.type === "spawn") this.spawned = true;
    else if (event.type === "open") [this.opened, this.startMs] = [true, event.startMs];
    else if (event.type === "stderr") this.logged(event.text);
    else if (event.type === "stop") this.linesSinceStop ??= 0;
    else if (event.type === "noise") this.sentUnreadable ||= event.direction === "sent";
    else if (event.type === "refused" || event.type === "unanswered" || event.type === "cancelled")
      this.close(this.requests.get(event.id), "cancelled");
    else if (event.type === "message" && event.direction === "sent") this.sent(event.message);
    else if (event.type === "message") this.received(event.message, event.glued);
  }

  private logged(line: string): void {
    if (this.stderr.push(clip(line, STDERR_LINE_LENGTH)) > REMEMBERED_LINES) this.stderr.shift();
    this.linesSinceMessage++;
    if (this.linesSinceStop !== undefined) this.linesSinceStop++;
  }

  private sent(message: JsonObject): void {
    const { id, params } = message;
    const method = `${message.method}`;
    if (kindOf(message) === "notification") {
      this.lastNotified = method;
      if (method === "notifications/cancelled") this.close(this.requests.get(at(params, "requestId")), "cancelled");
    }
    if (kindOf(message) !== "request") return;
    const request: SentRequest = {
      id: id as RequestId,
      method,
      params,
      subject: subjectOf(method, params),
      state: "pending",
    };
    if (++this.sentRequests % REMEMBERED_REQUESTS === 0) this.forgetOldRequests();
    this.requests.set(id, request);
    this.pending.add(request);
    const token = at(params, "_meta", "progressToken");
    if (token !== undefined) this.byProgressToken.set(token, request);
    const revision = method === "initialize" ? at(params, "protocolVersion") : at(params, "_meta", META.version);
    if (isRevision(revision)) this.revision = revision;
    if (method === "initialize") this.clientCapabilities = objectAt(params, "capabilities");
  }

  /** A cancelled request may still be answered, and a task may still report progress, so those are kept. */
  private forgetOldRequests(): void {
    for (const requests of [this.requests, this.byProgressToken])
      for (const [key, { state, becameTask }] of [...requests].slice(0, -REMEMBERED_REQUESTS))
        if (state === "answered" && !becameTask) requests.delete(key);
  }

  private received(message: JsonObject, glued = false): void {
    this.lastReceived = message;
    this.linesSinceMessage = 0;
    const { params, result } = message;
    if (message.method === "notifications/progress") {
      const request = this.byProgressToken.get(at(params, "progressToken"));
      const progress = at(params, "progress");
      if (request && typeof progress === "number") request.progress = progress;
    }
    const request = kindOf(message) === "response" ? this.requestOf(message) : undefined;
    if (!request) return;
    if (request.state === "pending" && isObject(result)) this.learn(request, result);
    this.close(request, "answered");
    // A reply found inside other text may be a log line that quotes it, with the real one still to come.
    request.state = glued ? "cancelled" : "answered";
  }

  private learn(request: SentRequest, result: JsonObject): void {
    const { method, subject } = request;
    if (method === "initialize" && isRevision(result.protocolVersion)) this.revision = result.protocolVersion;
    if (method === "initialize" || method === "server/discover")
      this.serverCapabilities = objectAt(result, "capabilities");
    if (method === "tools/list") {
      for (const tool of listAt(result, "tools").filter(isObject)) this.tools.set(`${tool.name}`, tool);
    }
    const task = method === "tools/call" ? createdTask(result) : undefined;
    if (task === undefined) return;
    this.tasks.set(task, subject);
    request.becameTask = true;
  }

  private close(request: SentRequest | undefined, state: SentRequest["state"]): void {
    if (!request || !this.pending.delete(request)) return;
    request.state = state;
    request.params = undefined;
  }
}

/** How a message names a request: `tools/call get_order`. */
export function nameOf({ method, subject }: SentRequest): string {
  return subject === method ? method : `${method} ${subject}`;
}

/** The event's message, if it is one that we received. */
export function received(event: WireEvent): JsonObject | undefined {
  return event.type === "message" && event.direction === "received" ? event.message : undefined;
}

/** If the event is a response to a pending request, returns both. */
export function answered(event: WireEvent, before: ConnectionState): [JsonObject, SentRequest] | undefined {
  const message = received(event);
  const request = message && kindOf(message) === "response" ? before.requestOf(message) : undefined;
  return message && request?.state === "pending" ? [message, request] : undefined;
}

/** If the event ends a tool call, or may end its task: the tool, the request, and the object that holds `result` or `error`. */
export function toolOutcome(event: WireEvent, before: ConnectionState) {
  const [response, request] = answered(event, before) ?? [];
  const tool = request && before.toolOf(request);
  if (!response || !request || tool === undefined) return undefined;
  // A stateless task carries its outcome inside the answer to a poll.
  if (request.method === "tasks/get" && has(before.revision, "stateless"))
    return { tool, request, outcome: response.result };
  return request.method === "tools/call" || request.method === "tasks/result"
    ? { tool, request, outcome: response }
    : undefined;
}
