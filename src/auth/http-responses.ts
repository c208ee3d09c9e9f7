import type { IncomingMessage, ServerResponse } from "node:http";
import { type Listener, serveOnLoopback } from "../environment/loopback.js";

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
}

/** Serves the responses of `answer` on loopback. Ports are reused, so no response may be cached. */
export function serveAnswers(
  answer: (request: IncomingMessage, path: string, query: URLSearchParams) => Answer | Promise<Answer>,
  port?: number,
): Promise<Listener> {
  const serve = async (request: IncomingMessage, response: ServerResponse) => {
    const [path = "", ...query] = (request.url ?? "").split("?");
    const { status, headers, body } = await answer(request, path, new URLSearchParams(query.join("?")));
    response.writeHead(status, { "cache-control": "no-store", ...headers }).end(body);
  };
  return serveOnLoopback(serve, undefined, port);
}

export function json(status: number, value: object): Answer {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
}
