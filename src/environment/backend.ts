import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { parse as parseQuery, unescape as unescapeUri } from "node:querystring";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { BackendRequest } from "../core/events.js";
import { type JsonObject, parseJson } from "../core/json.js";

export interface BackendReply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
  delayMs?: number;
}

/** An HTTP API on loopback, whose every answer comes from one function. */
export class Backend {
  private readonly closing = new AbortController();
  private readonly server = createServer((request, response) => {
    // The client may go away at any point, and there is then nobody to answer.
    this.serve(request, response).catch(() => response.destroy());
  });

  constructor(private readonly answer: (request: BackendRequest) => BackendReply) {}

  /** Gives the base URL. */
  async listen(): Promise<string> {
    this.server.unref().on("connection", (socket) => socket.unref());
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.closing.abort();
    this.server.close().closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = "", ...query] = (request.url ?? "").split("?");
    const body = await text(request);
    const {
      status,
      headers,
      body: answer,
      delayMs,
    } = this.answer({
      method: request.method ?? "",
      path: unescapeUri(path),
      query: { ...parseQuery(query.join("?")) },
      headers: request.headers as JsonObject,
      json: parseJson(body),
      text: body,
    });
    if (delayMs) await sleep(delayMs, undefined, { signal: this.closing.signal });
    response.writeHead(status, headers).end(answer);
  }
}
