import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Deadline } from "../core/deadline.js";
import { isObject, type JsonObject, objectAt, parseJson, textAt } from "../core/json.js";
import { messageOf } from "../core/text.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import { ERROR_CODES, kindOf, META } from "../protocol/messages.js";
import type { Link } from "./link.js";
import { describeFailure } from "./reply.js";
import { StreamableHttp } from "./streamable-http.js";

/** One client of the bridge, with a link of its own. */
interface Guest {
  link: Link;
  /** Its open responses. What the server says unasked goes to the newest. */
  streams: ServerResponse[];
}

const event = (message: JsonObject) => `event: message\ndata: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;

/**
 * Serves a server to another client, as Streamable HTTP on loopback. Each `initialize` gets a new link, on which the
 * client's own messages travel, recorded and watched like ours.
 */
export class Bridge {
  private readonly guests = new Map<string, Promise<Guest>>();
  /** The link may carry the user's credentials, so only whoever we tell the path to can use it. */
  private readonly path = `/${randomUUID()}/mcp`;
  private readonly server = createServer((request, response) => {
    this.serve(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(messageOf(error));
    });
  });

  constructor(
    private readonly openLink: () => Promise<Link>,
    private readonly deadline: () => Deadline,
  ) {}

  /** Gives the URL. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.path}`;
  }

  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    await Promise.allSettled([...this.guests.values()].map(async (guest) => (await guest).link.close(true)));
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number) => void response.writeHead(status).end();
    if (request.url !== this.path) return refuse(404);
    if (request.method !== "POST") return refuse(405);
    const message = parseJson(await text(request));
    if (!isObject(message)) return refuse(400);
    const stateless = textAt(message, "params", "_meta", META.version) !== undefined;
    const opens = message.method === "initialize";
    const key = opens ? randomUUID() : stateless ? "stateless" : `${request.headers["mcp-session-id"]}`;
    if ((opens || stateless) && !this.guests.has(key)) this.guests.set(key, this.admit());
    const guest = await this.guests.get(key);
    if (!guest) return refuse(404);
    if (kindOf(message) !== "request") {
      await guest.link.rpc.post(message);
      return refuse(202);
    }
    response
      .writeHead(200, { "content-type": "text/event-stream", ...(opens && { "mcp-session-id": key }) })
      .flushHeaders();
    guest.streams.push(response);
    const outcome = await this.forward(guest.link, message, stateless).catch((error: unknown) => ({
      error: { code: ERROR_CODES.internal, message: messageOf(error) },
    }));
    guest.streams.splice(guest.streams.indexOf(response), 1);
    response.end(event({ id: message.id, ...outcome }));
  }

  private async admit(): Promise<Guest> {
    const guest: Guest = { link: await this.openLink(), streams: [] };
    const pass = (message: JsonObject) => void guest.streams.at(-1)?.write(event(message));
    guest.link.rpc.onNotification = pass;
    guest.link.rpc.onRequest = pass;
    return guest;
  }

  private async forward({ rpc }: Link, message: JsonObject, stateless: boolean): Promise<JsonObject> {
    const method = `${message.method}`;
    const params = message.params === undefined ? undefined : objectAt(message, "params");
    const headers = stateless && params ? mirroredHeaders(method, params) : undefined;
    const reply = await rpc.request(method, params, { deadline: this.deadline(), headers });
    const revision = method === "initialize" ? textAt(reply.result, "protocolVersion") : undefined;
    if (revision && rpc.transport instanceof StreamableHttp) rpc.transport.negotiated(revision);
    if (reply.result) return { result: reply.result };
    return { error: reply.error ?? { code: ERROR_CODES.internal, message: describeFailure(reply) } };
  }
}
