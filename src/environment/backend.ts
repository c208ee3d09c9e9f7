import type { IncomingMessage, ServerResponse } from "node:http";
import { parse as parseQuery, unescape as unescapeUri } from "node:querystring";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { BackendRequest } from "../core/events.js";
import { type JsonObject, parseJson } from "../core/json.js";
import { type Listener, serveOnLoopback } from "./loopback.js";

export interface BackendReply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
  delayMs?: number;
}

/** An HTTP API on loopback, whose every answer comes from one function. */
export class Backend {
  private readonly closing = new AbortController();
  private listener?: Listener;

  constructor(private readonly answer: (request: BackendRequest) => BackendReply) {}

  /** Gives the base URL. */
  async listen(): Promise<string> {
    this.listener = await serveOnLoopback((request, response) => this.serve(request, response));
    return this.listener.url;
  }

  close(): void {
    this.closing.abort();
    void this.listener?.close();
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
