import { TestFailed } from "../core/errors.js";
import { at, isObject, type Json, type JsonObject, objectAt, partsOf } from "../core/json.js";
import type { OwningTest } from "../core/request-owner.js";
import { reportTo } from "../core/request-owner.js";
import { keyOfItem } from "../protocol/contract.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import type { ListName } from "../protocol/messages.js";
import { ERROR_CODES, LISTS } from "../protocol/messages.js";
import { has } from "../protocol/revisions.js";
import { findingOf } from "../rules/rule.js";
import { sessionLost } from "../rules/session-lost.js";
import { envelopeOf, type Offer } from "./client-capabilities.js";
import { type Handshake, HandshakeRefused, performHandshake } from "./handshake.js";
import { type Listing, listAll } from "./lists.js";
import { Notifications } from "./notifications.js";
import type { Reply } from "./reply.js";
import { saysSessionEnded } from "./reply.js";
import type { CallOptions, Requester } from "./requester.js";
import { whenCancelled } from "./requester.js";
import type { ServerLink } from "./server-link.js";
import { StreamableHttp } from "./streamable-http.js";
import { Subscriptions } from "./subscriptions.js";

/** How long to wait before repeating a request that got `input_required` with no questions. */
const RETRY_MS = 50;

/** A live, recorded connection to one server, with the same API for all revisions. It hides and repairs nothing. */
export class Connection implements Requester {
  readonly notifications: Notifications;
  readonly subscriptions = new Subscriptions(this);
  handshake!: Handshake;
  /** From the start of the process, or else from the first request, to the end of the handshake. */
  startMs = 0;
  lastToolList?: Listing;
  /** A cache of the lists. An entry is dropped when the server says that the list changed. */
  private readonly listings = new Map<ListName, Promise<Map<string, JsonObject>>>();
  private readonly lastListed = new Map<ListName, Map<string, JsonObject>>();
  /** The calls in flight. */
  private readonly calls = new Set<CallOptions>();
  /** The HTTP session that the server has ended, and the handshake that replaces it. */
  private ended?: { session: string; renewal?: Promise<void> };
  /** The tests that have had an answer on the current HTTP session, and so may have state in it. */
  private users = new WeakSet<OwningTest>();
  private unexpectedEnds = 0;

  constructor(
    readonly link: ServerLink,
    readonly offer: Offer,
  ) {
    this.notifications = new Notifications(link.limits.messageSize);
    link.rpc.onNotification = (message, size) => {
      for (const list of this.listings.keys())
        if (message.method === `notifications/${LISTS[list].capability}/list_changed`) this.listings.delete(list);
      this.notifications.add(message, size);
    };
    link.rpc.onRequest = (question) => {
      const result = question.method === "ping" ? {} : this.answer(question, [...this.calls]);
      if (result instanceof Promise)
        return void result.then((given) => link.rpc.post({ id: question.id, result: given })).catch(() => {});
      return result
        ? { result }
        : { error: { code: ERROR_CODES.methodNotFound, message: "The test has no answer to this" } };
    };
  }

  get stateless(): boolean {
    return has(this.handshake.revision, "stateless");
  }

  async open(revision: Handshake["revision"] | undefined, call: CallOptions): Promise<void> {
    const { link, offer } = this;
    await link.open(call.deadline);
    this.handshake = await performHandshake(link, revision, offer, call);
    const { serverInfo, revision: agreed } = this.handshake;
    const startMs = Math.round(performance.now() - link.startedAt);
    this.startMs = startMs;
    link.rpc.emit(
      {
        type: "open",
        revision: agreed,
        transport: link.rpc.transport.name,
        startMs,
        serverInfo,
      },
      call.owner,
    );
    await this.subscriptions.askFor(offer.awaited ?? [], call);
  }

  /** Builds a request's parameters and headers for the connection's revision. The caller's own `_meta` keys win. */
  prepare(method: string, params: JsonObject | undefined, tasks = false) {
    const meta: JsonObject = this.stateless ? envelopeOf(this.offer, tasks || method.startsWith("tasks/")) : {};
    if (method === "tools/call") meta.progressToken = `progress-${this.link.rpc.nextId}`;
    Object.assign(meta, objectAt(params, "_meta"));
    const full = Object.keys(meta).length > 0 ? Object.assign({}, params, { _meta: meta }) : params;
    if (!this.stateless || !full || !this.link.client) return { params: full };
    const schema =
      method === "tools/call" ? this.lastListed.get("tools")?.get(`${params?.name}`)?.inputSchema : undefined;
    return { params: full, headers: mirroredHeaders(method, full, schema) };
  }

  /**
   * Sends a request, answers the server's questions along the way, and returns the final reply. A server may end an HTTP
   * session at any time, without handling the request. The request is then sent once more on a new session, unless its test
   * has already used the old session.
   */
  async request(method: string, params: JsonObject | undefined, call: CallOptions): Promise<Reply> {
    const { transport } = this.link.rpc;
    if (!(transport instanceof StreamableHttp)) return this.exchange(method, params, call);
    for (let isFirstTry = true; ; isFirstTry = false) {
      if (this.ended) await this.renewSession(this.ended, transport, call);
      const { session } = transport;
      const { users } = this;
      const reply = await this.exchange(method, params, call);
      if (session === undefined) return reply;
      if (!saysSessionEnded(reply)) {
        if (!method.endsWith("/list")) users.add(call.owner.test);
        return reply;
      }
      const isNewlyEnded = session === transport.session && session !== this.ended?.session;
      if (isNewlyEnded) [this.ended, this.users] = [{ session }, new WeakSet()];
      if (call.expectsEndedSession) return reply;
      const midTest = users.has(call.owner.test);
      if (isNewlyEnded && (++this.unexpectedEnds > 1 || midTest)) {
        const message = `the server ended its session ${midTest ? "in the middle of the test" : "again"}`;
        reportTo(call.owner, findingOf(sessionLost, { subject: "session", message }));
      }
      if (!isFirstTry || midTest) return reply;
    }
  }

  private renewSession(
    ended: NonNullable<Connection["ended"]>,
    transport: StreamableHttp,
    call: CallOptions,
  ): Promise<void> {
    const renew = async () => {
      transport.forgetSession();
      this.handshake = await performHandshake(this.link, this.handshake.revision, this.offer, call).catch(
        (error: unknown) => {
          ended.renewal = undefined;
          throw error instanceof HandshakeRefused
            ? new TestFailed(`after it ended the session, ${error.message}`)
            : error;
        },
      );
      this.ended = undefined;
      await this.subscriptions.restore(this.offer.awaited ?? [], {
        deadline: call.deadline,
        owner: call.owner,
        expectsEndedSession: true,
      });
    };
    ended.renewal ??= renew();
    return ended.renewal;
  }

  private async exchange(method: string, params: JsonObject | undefined, call: CallOptions): Promise<Reply> {
    const { deadline, owner } = call;
    this.calls.add(call);
    try {
      for (let sent = params; ; ) {
        const id = this.link.rpc.nextId;
        const prepared = this.prepare(method, sent, call.tasks);
        const reply = await this.link.rpc.request(method, prepared.params, {
          deadline,
          owner,
          headers: prepared.headers,
          cancelled: call.cancellation && whenCancelled(call.cancellation()),
          disconnects: call.disconnects,
        });
        if (!this.stateless || reply.result?.resultType !== "input_required") return reply;
        const { inputRequests, requestState } = reply.result;
        if (!params || (inputRequests ?? requestState) === undefined)
          throw new TestFailed(`${method} cannot be repeated`);
        if (partsOf(inputRequests).length === 0) await deadline.pause(RETRY_MS);
        if (deadline.passed) throw this.link.rpc.giveUp({ id, method }, "timeout", deadline.limitMs);
        sent = {
          ...params,
          inputResponses: inputRequests && (await this.answerAll(partsOf(inputRequests), call)),
          requestState,
        };
      }
    } finally {
      this.calls.delete(call);
    }
  }

  /** Answers the questions inside a stateless result. There is no way to refuse one, so a missing answer ends the call. */
  async answerAll(questions: [string | number, Json][], call: CallOptions): Promise<JsonObject> {
    const answers = [];
    for (const [key, question] of questions) {
      const answer = isObject(question) && (await this.answer(question, [call]));
      if (!answer) throw new TestFailed(`the server asked for ${at(question, "method")}, and the test has no answer`);
      answers.push([key, answer]);
    }
    return Object.fromEntries(answers);
  }

  private answer(question: JsonObject, calls: CallOptions[]): JsonObject | Promise<JsonObject> | undefined {
    const { roots, ask } = this.offer;
    if (question.method === "roots/list" && roots) return { roots };
    const scripts = calls.flatMap(({ script }) => script ?? []);
    for (const script of scripts) {
      const answer = script.answer(question);
      if (answer) return answer;
    }
    const byDefault = this.offer.answer?.(question);
    if (!byDefault && ask && question.method === "elicitation/create")
      return calls.reduce((asking, { deadline }) => deadline.excluding(asking), ask(question));
    for (const script of scripts) script[byDefault ? "defaulted" : "unanswered"](question);
    return byDefault;
  }

  /** The server's tools by name. The rules need their schemas. */
  tools(call: CallOptions, fresh = false): Promise<Map<string, JsonObject>> {
    return this.listed("tools", call, fresh);
  }

  /** The items of a list, by name or URI. If the list request fails, returns the items from the last one that worked. */
  listed(list: ListName, { deadline, owner }: CallOptions, fresh = false): Promise<Map<string, JsonObject>> {
    const known = fresh ? undefined : this.listings.get(list);
    if (known) return known;
    const last = () => this.lastListed.get(list) ?? new Map<string, JsonObject>();
    const listing = listAll(this, list, { deadline, owner }).then((outcome) => {
      if (list === "tools") this.lastToolList = outcome;
      const items = outcome.items.filter(isObject).map((item) => [`${keyOfItem(list, item)}`, item] as const);
      if (outcome.last.result) this.lastListed.set(list, new Map(items));
      return last();
    });
    this.listings.set(list, listing);
    // The failure has already been reported. Cache the old items, so that later calls do not wait for the list again.
    listing.catch(() => this.listings.set(list, Promise.resolve(last())));
    return listing;
  }

  async close(): Promise<void> {
    this.subscriptions.endAll();
    await this.link.close();
  }
}
