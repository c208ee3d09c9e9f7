import http, { type IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { NoVerdict } from "../core/errors.js";
import { messageOf } from "../core/text.js";
import { VERSION } from "../core/version.js";
import { readFairly } from "../environment/read-fairly.js";

import type { HttpRefusal, Inbox } from "./transport.js";

export interface HttpRequest {
  method: "GET" | "POST" | "DELETE";
  url?: URL;
  /** `undefined` leaves a header out. */
  headers: Record<string, string | undefined>;
  body?: string;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  contentType: string;
  stream: Readable & Pick<IncomingMessage, "headers">;
  /** Set once the body has held bytes that are not UTF-8. */
  invalidUtf8?: boolean;
}

/** The credentials to send with a request. A header set to `undefined` removes the user's header of that name. */
export interface RequestCredentials {
  headers: Record<string, string | undefined>;
  query?: Record<string, string>;
}

/** Called for each request, so that a token can be renewed. */
export type Credentials = () => Promise<RequestCredentials>;

/** One copy of an HTTP server. A token may be valid only at the address that it was issued for. */
export interface Replica {
  /** Counts from 1. */
  number: number;
  url: URL;
  credentials?: Credentials;
}

/** A request, and the number of the copy that answered it. */
export interface Route extends Pick<HttpRequest, "method" | "body"> {
  replica: number;
  status: number;
}

/** Chooses the copy of the server that gets each request. */
export interface Balancer {
  next(): Replica;
  onAnswer(route: Route): void;
}

/** No response came. Whether that is the server's fault depends on whether it is still alive. */
export class NetworkFailure extends NoVerdict {}

const MAX_REDIRECTS = 5;
const LONGEST_REFUSAL = 64 * 2 ** 10;

/** HTTP for one connection. The user's headers and the credentials go to the target's origin, and nowhere else. */
export class HttpClient {
  private agent?: http.Agent;

  constructor(
    readonly url: URL,
    private readonly headers: HttpRequest["headers"],
    private readonly inbox: Pick<Inbox, "emit" | "overflow" | "limits">,
    private readonly credentials?: Credentials,
    private readonly balancer?: Balancer,
  ) {}

  async exchange(request: HttpRequest): Promise<HttpResponse> {
    const { balancer } = this;
    if (!balancer) return this.follow(request, request.url ?? this.url, this.credentials);
    const replica = balancer.next();
    const url = new URL(request.url ?? this.url);
    url.port = replica.url.port;
    const response = await this.follow(request, url, replica.credentials);
    balancer.onAnswer({ replica: replica.number, method: request.method, body: request.body, status: response.status });
    return response;
  }

  /** Sends a request, and follows the redirects that stay on its origin. */
  private async follow(
    request: HttpRequest,
    url: URL,
    credentials?: Credentials,
    redirects = 0,
  ): Promise<HttpResponse> {
    const stream = await this.open(request, url, credentials);
    const status = stream.statusCode ?? 0;
    const contentType = contentTypeOf(stream);
    this.inbox.emit({ type: "http", method: request.method, url: shownUrl(url), status, contentType });
    const next = [307, 308].includes(status) ? URL.parse(stream.headers.location ?? "", url.href) : null;
    if (next?.origin !== url.origin || redirects === MAX_REDIRECTS) return { status, contentType, stream };
    stream.resume();
    return this.follow(request, next, credentials, redirects + 1);
  }

  private async open(
    { method, headers, body, signal }: HttpRequest,
    url: URL,
    credentials?: Credentials,
  ): Promise<IncomingMessage> {
    const presented = credentials && (await credentials());
    const address = new URL(url);
    for (const [name, value] of Object.entries(presented?.query ?? {})) address.searchParams.set(name, value);
    const client = url.protocol === "https:" ? await import("node:https") : http;
    // Idle sockets are dropped sooner than any server drops them, so that no request races a closing one.
    this.agent ??= new client.Agent({ keepAlive: true, timeout: 1000 });
    const sent = Object.entries({
      "user-agent": `wiretrial/${VERSION}`,
      ...this.headers,
      ...presented?.headers,
      ...headers,
    }).filter(([, value]) => value !== undefined);
    return new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, headers: Object.fromEntries(sent), agent: this.agent, signal };
      // Errors of the response are ignored: a reader sees the stream close, and without a reader there is nobody to tell.
      const request = client.request(address, options, (response) => resolve(response.on("error", () => {})));
      request.on("socket", (socket) => socket.unref());
      request.on("error", reject).end(body);
    }).catch((error: NodeJS.ErrnoException) => {
      throw explainFailure(url, error);
    });
  }

  /** The body as text, or as much of it as came. */
  async text(response: HttpResponse, longest = this.inbox.limits.messageSize): Promise<string> {
    let text = "";
    await this.read(response, (chunk) => {
      text += chunk;
      return text.length <= longest;
    });
    return text;
  }

  async refusal(response: HttpResponse, longest = LONGEST_REFUSAL): Promise<HttpRefusal> {
    const { status, contentType, stream } = response;
    return { status, contentType, headers: stream.headers, body: await this.text(response, longest) };
  }

  /** Reads server-sent events until the stream ends or breaks. Returns `true` if it stopped in the middle of an event. */
  async events(response: HttpResponse, onEvent: (event: EventSourceMessage) => void, onRetry?: (ms: number) => void) {
    let [unfinished, end] = [0, "\n\n"];
    const parser = createParser({
      onRetry,
      onEvent(event) {
        unfinished = 0;
        onEvent(event);
      },
    });
    await this.read(response, (chunk) => {
      unfinished += chunk.length;
      end = (end + chunk.slice(-4)).slice(-4);
      parser.feed(chunk);
      if (unfinished > this.inbox.limits.messageSize) this.inbox.overflow("messageSize");
      return unfinished <= this.inbox.limits.messageSize;
    });
    return !/\n\r?\n$/.test(end);
  }

  private read(response: HttpResponse, more: (chunk: string) => boolean): Promise<void> {
    const { stream } = response;
    return new Promise((resolve) => {
      if (stream.destroyed) return resolve();
      readFairly(stream, (chunk, invalid) => {
        response.invalidUtf8 ||= invalid;
        if (!more(chunk)) stream.destroy();
      });
      stream.once("close", resolve);
    });
  }

  close(): void {
    this.agent?.destroy();
  }
}

export const contentTypeOf = ({ headers }: IncomingMessage) =>
  (headers["content-type"] ?? "").replace(/;.*/, "").trim().toLowerCase();

/** A URL without the credentials that it may hold. */
export function shownUrl(url: URL): string {
  return url.origin + url.pathname + url.search;
}

export function explainFailure(url: URL, error: NodeJS.ErrnoException): NoVerdict {
  const failure = (cause: string, fix: string) =>
    new NetworkFailure(`cannot reach ${shownUrl(url)}: ${cause}`, { fix });
  const code = error.code ?? "";
  if (code === "ECONNREFUSED") {
    return failure(
      "the connection was refused",
      "Start the server, or check the port. To have wiretrial start the server, give its command too.",
    );
  }
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") return failure("no such host", "Check the URL's spelling.");
  if (code === "EPROTO") return failure("it does not speak TLS", "Try http:// in place of https://.");
  if (code.startsWith("HPE_"))
    return failure("the answer is not HTTP", "Check the port, and whether it needs https://.");
  if (/CERT|SELF_SIGNED|VERIFY/.test(code)) {
    return failure(
      messageOf(error),
      "To trust a private certificate authority, put the path of its certificate in NODE_EXTRA_CA_CERTS.",
    );
  }
  if (code === "ERR_INVALID_CHAR" || code === "ERR_INVALID_HTTP_TOKEN") {
    return new NoVerdict(`cannot send a header: ${messageOf(error)}`, { fix: "Check `headers` for a line break." });
  }
  return failure(messageOf(error) || code, "Check that the server is up, and read its log.");
}
