import type { IncomingMessage } from "node:http";
import { PassThrough, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { readFrame } from "../../connection/framing.js";
import { contentTypeOf, HttpClient, type HttpResponse } from "../../connection/http-client.js";
import { type Cursor, describeEnd, EVENT_STREAM, ResponseReader } from "../../connection/response-reader.js";
import type { RequestId } from "../../core/events.js";
import { type JsonObject, textAt } from "../../core/json.js";
import { CODINGS } from "../../environment/decompress.js";
import { kindOf, META } from "../../protocol/messages.js";
import { type Watch, WatchedConnection } from "./watched-connection.js";

/** A request as it goes to the server. */
interface ProxiedRequest {
  method: string;
  /** With its query. */
  path: string;
  headers: Record<string, string | string[]>;
  body: Buffer;
  clientLeft: AbortSignal;
}

/** A request with the connection that it belongs to, and the JSON-RPC requests in its body. */
interface Exchange extends ProxiedRequest {
  connection: WatchedConnection;
  requests: JsonObject[];
  /** Other requests, such as those of a sign-in, are logged without their query and their bodies. */
  isMcp: boolean;
  /** The answers come on the stream of HTTP+SSE, not in the response. */
  isLegacySse: boolean;
}

/** Sorts the HTTP exchanges of any number of clients into connections, and reads the messages in them. */
export class HttpWatcher {
  private readonly all: WatchedConnection[] = [];
  private readonly unfinished = new Set<Exchange>();
  private readonly bySession = new Map<string, WatchedConnection>();
  /** For HTTP+SSE, by the path that the stream's `endpoint` event named. */
  private readonly byEndpoint = new Map<string, WatchedConnection>();
  /** The connections that have no session, by their client's `User-Agent`. */
  private readonly byClient = new Map<string, WatchedConnection[]>();

  constructor(
    private readonly url: URL,
    private readonly watch: Watch,
  ) {}

  /** Logs a request. Call `read` with its response, or `failed` if none came. */
  begin(request: ProxiedRequest): { read(reply: IncomingMessage): Promise<void>; failed(why: string): void } {
    const { method, path, headers } = request;
    this.watch.onHeaders(Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, `${value}`])));
    const text = request.body.toString();
    const frame = readFrame(text, () => false, this.watch.limits.messageDepth);
    const messages = "messages" in frame ? frame.messages : [];
    const requests = messages.filter((message) => kindOf(message) === "request");
    const ofEndpoint = this.byEndpoint.get(path);
    const connection = ofEndpoint ?? this.connectionFor(headers, requests);
    const isMcp = messages.length > 0 || ofEndpoint !== undefined || path.split("?")[0] === this.url.pathname;
    if (isMcp && method === "POST") connection.send(text);
    if (method === "DELETE" && headers["mcp-session-id"] !== undefined) connection.close();
    const exchange = { ...request, connection, requests, isMcp, isLegacySse: ofEndpoint !== undefined };
    this.unfinished.add(exchange);
    return {
      read: (reply) => this.read(exchange, reply).finally(() => this.unfinished.delete(exchange)),
      failed: (body) => {
        this.unfinished.delete(exchange);
        for (const id of idsOf(requests)) {
          if (request.clientLeft.aborted) connection.disconnect(id);
          else connection.refused(id, { status: 502, contentType: "", headers: {}, body });
        }
      },
    };
  }

  close(): void {
    for (const connection of this.all) connection.close();
  }

  private open(transport: "http" | "sse"): WatchedConnection {
    const connection = new WatchedConnection(this.watch, transport);
    this.all.push(connection);
    return connection;
  }

  private connectionFor(headers: ProxiedRequest["headers"], requests: JsonObject[]): WatchedConnection {
    const session = headers["mcp-session-id"]?.toString();
    if (session !== undefined) {
      const connection = this.bySession.get(session) ?? this.open("http");
      this.bySession.set(session, connection);
      return connection;
    }
    const client = `${headers["user-agent"]}`;
    const known = requests.some(({ method }) => method === "initialize") ? [] : (this.byClient.get(client) ?? []);
    // Nothing tells two such clients apart, and they may use the same id at once. Each then needs a connection of its own.
    const ids = idsOf(requests);
    const taken = [...this.unfinished].filter((other) => idsOf(other.requests).some((id) => ids.includes(id)));
    const free = known.find((connection) => !taken.some((other) => other.connection === connection));
    if (free) return free;
    const connection = this.open("http");
    this.byClient.set(client, [...known, connection]);
    return connection;
  }

  private async read(exchange: Exchange, reply: IncomingMessage): Promise<void> {
    const { method, path, connection, requests, isMcp } = exchange;
    const [status, contentType] = [reply.statusCode ?? 0, contentTypeOf(reply)];
    const url = this.url.origin + (isMcp ? path : path.split("?")[0]);
    connection.emit({ type: "http", method, url, status, contentType });
    const session = reply.headers["mcp-session-id"]?.toString();
    if (session !== undefined && !this.bySession.has(session)) this.joinSession(session, connection);
    const isStream = method === "GET" && status === 200 && contentType === EVENT_STREAM;
    if (!isStream && !(isMcp && method === "POST")) return;
    const stream = decodedCopy(reply);
    if (!stream) {
      this.watch.onMissed(`a response has the content coding "${reply.headers["content-encoding"]}"`);
      for (const id of idsOf(requests)) connection.disconnect(id);
      return;
    }
    const response = { status, contentType, stream };
    await (isStream ? this.readStream(connection, response) : this.readPosted(exchange, response));
  }

  private joinSession(session: string, connection: WatchedConnection): void {
    this.bySession.set(session, connection);
    for (const [client, known] of this.byClient) if (known.includes(connection)) this.byClient.delete(client);
  }

  /** Reads the response to a GET. It is the stream of HTTP+SSE if it names an endpoint. */
  private async readStream(first: WatchedConnection, response: HttpResponse): Promise<void> {
    let connection = first;
    await this.clientOf(first).events(response, ({ event = "message", data }) => {
      const endpoint = event === "endpoint" && URL.parse(data, this.url.href);
      if (endpoint) {
        connection = this.open("sse");
        this.byEndpoint.set(endpoint.pathname + endpoint.search, connection);
      } else if (event === "message" && data !== "") connection.receive(data, response.invalidUtf8);
    });
    if (connection !== first) connection.close();
  }

  private async readPosted(exchange: Exchange, response: HttpResponse): Promise<void> {
    const { connection, requests, clientLeft } = exchange;
    const [first] = requests;
    const client = this.clientOf(connection);
    const reader = new ResponseReader(client, connection);
    if (response.status < 300 && exchange.isLegacySse) return void response.stream.resume();
    if (response.status < 300 && !first) return reader.read(response, {});
    const cursor: Cursor = { requestId: requests.length === 1 ? idsOf(requests)[0] : undefined };
    const outcome = await (response.status < 300
      ? reader.readAnswer(response, `${first?.method}`, cursor)
      : client.refusal(response));
    const canResume = cursor.lastEventId !== undefined && !textAt(first, "params", "_meta", META.version);
    for (const id of idsOf(requests)) {
      if (outcome && "status" in outcome) connection.refused(id, outcome);
      else if (clientLeft.aborted && !outcome) connection.disconnect(id);
      else if (!canResume) connection.abandon(id, outcome?.ended ?? describeEnd(response, cursor));
    }
  }

  /** Used only to read bodies. It sends nothing. */
  private clientOf(connection: WatchedConnection): HttpClient {
    return new HttpClient(this.url, {}, connection);
  }
}

const idsOf = (requests: JsonObject[]) => requests.map(({ id }) => id as RequestId);

/** A copy of a response's body without its compression, so that reading it can neither slow nor end the client's stream. */
function decodedCopy(reply: IncomingMessage): HttpResponse["stream"] | undefined {
  const coding = reply.headers["content-encoding"]?.trim().toLowerCase() ?? "identity";
  if (coding !== "identity" && !CODINGS.includes(coding)) return undefined;
  const copy: Transform =
    coding === "identity" ? new PassThrough() : coding === "br" ? createBrotliDecompress() : createUnzip();
  // A body that breaks off, or cannot be decoded, is read as far as it goes.
  copy.on("error", () => {});
  reply.on("data", (chunk: Buffer) => copy.write(chunk)).once("close", () => copy.end());
  return Object.assign(copy, { headers: reply.headers });
}
