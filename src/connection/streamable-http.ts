import { setTimeout as sleep } from "node:timers/promises";
import { Deadline } from "../core/deadline.js";
import { has } from "../protocol/revisions.js";
import type { HttpClient, HttpResponse } from "./http-client.js";
import { type Cursor, describeEnd, EVENT_STREAM, ResponseReader } from "./response-reader.js";
import type { Delivery, Inbox, Outgoing, Transport } from "./transport.js";

export const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const DEFAULT_RETRY_MS = 250;
/** How long to wait for the optional GET stream and DELETE. Some servers send a stream's headers only with its first event. */
const OPTIONAL_WAIT_MS = 1000;

export class StreamableHttp implements Transport {
  readonly name = "http";
  session?: string;
  /** The server has answered that clients may not end its sessions. */
  keepsSessions = false;
  private revision?: string;
  private readonly reader: ResponseReader;
  private closing = new AbortController();

  constructor(
    readonly client: HttpClient,
    private readonly inbox: Inbox,
  ) {
    this.reader = new ResponseReader(client, inbox);
  }

  /** The headers that tie a request to the session that the handshake opened. */
  get sessionHeaders(): Record<string, string | undefined> {
    const versioned = this.revision !== undefined && has(this.revision, "versionHeader");
    return {
      ...(this.session !== undefined && { "mcp-session-id": this.session }),
      ...(versioned && { "mcp-protocol-version": this.revision }),
    };
  }

  /** Leaves a session without telling the server. A new handshake can follow. */
  forgetSession(): void {
    this.closing.abort();
    this.closing = new AbortController();
    this.session = this.revision = undefined;
  }

  negotiated(revision: string): void {
    this.revision = revision;
  }

  async send({ text, id, method = "", headers, signal, readBody }: Outgoing): Promise<Delivery> {
    const all = { ...POST_HEADERS, ...this.sessionHeaders, ...headers };
    const response = await this.client.exchange({ method: "POST", headers: all, body: text, signal });
    const { status, stream } = response;
    const stateless = headers?.["mcp-method"] !== undefined;
    if (status >= 300) return this.client.refusal(response);
    if (!stateless) this.session ??= stream.headers["mcp-session-id"]?.toString();
    if (id === undefined) {
      // A notification needs only the status. The body is still read, in case it wrongly holds a response.
      const reading = this.reader.read(response, {});
      if (readBody) await reading;
      return "sent";
    }
    const cursor: Cursor = { requestId: id };
    const unread = await this.reader.readAnswer(response, method, cursor);
    if (unread) return unread;
    while (!stateless && cursor.lastEventId !== undefined && this.inbox.isPending(id)) {
      await sleep(cursor.retryMs ?? DEFAULT_RETRY_MS, undefined, { signal });
      const resumed = await this.get(cursor, signal);
      if (!resumed) break;
      await this.reader.read(resumed, cursor);
    }
    return { ended: describeEnd(response, cursor) };
  }

  /** Opens the GET stream on which a server before 2026-07-28 sends its own messages, and reopens it whenever it ends. */
  async listen(): Promise<void> {
    const { signal } = this.closing;
    const cursor: Cursor = {};
    const first = this.get(cursor, signal).catch(() => undefined);
    const follow = async () => {
      for (let response = await first; response; response = await this.get(cursor, signal)) {
        await this.reader.read(response, cursor);
        await sleep(cursor.retryMs ?? DEFAULT_RETRY_MS, undefined, { signal, ref: false });
      }
    };
    // The stream is optional. If the server is gone, the next request will say so.
    follow().catch(() => {});
    await new Deadline(OPTIONAL_WAIT_MS).race(first);
  }

  private async get({ lastEventId }: Cursor, signal?: AbortSignal): Promise<HttpResponse | undefined> {
    const headers = { accept: EVENT_STREAM, "last-event-id": lastEventId, ...this.sessionHeaders };
    const response = await this.client.exchange({ method: "GET", headers, signal });
    if (response.status === 200 && response.contentType === EVENT_STREAM) return response;
    response.stream.resume();
    return undefined;
  }

  async close(): Promise<void> {
    this.closing.abort();
    if (this.session === undefined) return;
    const signal = AbortSignal.timeout(OPTIONAL_WAIT_MS);
    const response = await this.client
      .exchange({ method: "DELETE", headers: this.sessionHeaders, signal })
      .catch(() => undefined);
    this.keepsSessions = response?.status === 405;
  }
}
