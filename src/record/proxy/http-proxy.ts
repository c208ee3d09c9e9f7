import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { endToEnd } from "../../backends/upstream.js";
import type { Credentials } from "../../connection/http-client.js";
import { explainFailure } from "../../connection/http-client.js";
import { NoVerdict } from "../../core/errors.js";
import { describeFileError } from "../../environment/file-error.js";
import { isLoopback, type Listener, serveOnLoopback } from "../../environment/loopback.js";
import { HttpWatcher } from "./http-watcher.js";
import type { Watch } from "./watched-connection.js";

export interface HttpTarget {
  url: URL;
  /** Added to each request that has no header of that name. */
  headers: Record<string, string>;
  /** For a client that does not sign in by itself. */
  credentials?: Credentials;
}

/**
 * Listens on loopback, and passes each request to the same path of the server's origin. The listener's `url` is that of the MCP
 * endpoint. `onUnreachable` is called for each request that the server did not take.
 */
export async function proxyHttp(
  target: HttpTarget,
  port: number,
  watch: Watch,
  onUnreachable: (failure: NoVerdict) => void,
): Promise<Listener> {
  const { url } = target;
  const protocol = url.protocol === "https:" ? https : http;
  // Idle sockets are dropped sooner than any server drops them, so that no request races a closing one.
  const agent = new protocol.Agent({ keepAlive: true, timeout: 1000 });
  const watcher = new HttpWatcher(url, watch);
  const inFlight = new Set<Promise<void>>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // The server sees its own name as the host, so its guard against DNS rebinding has to be applied here.
    const calledAs = URL.parse(`http://${request.headers.host}`);
    if (!calledAs || !isLoopback(calledAs) || !request.url?.startsWith("/"))
      return void response.writeHead(403).end("wiretrial record answers only as 127.0.0.1 or localhost\n");
    const clientLeft = new AbortController();
    response.once("close", () => response.writableFinished || clientLeft.abort());
    const body = await buffer(request);
    const { method = "GET" } = request;
    const path = request.url === url.pathname ? url.pathname + url.search : request.url;
    const headers = {
      ...target.headers,
      ...(await target.credentials?.())?.headers,
      ...endToEnd(request.headers),
      host: url.host,
    };
    const exchange = watcher.begin({ method, path, headers, body, clientLeft: clientLeft.signal });
    const reply = await new Promise<IncomingMessage | NoVerdict>((resolve) => {
      const sized = body.length > 0 ? { ...headers, "content-length": body.length } : headers;
      protocol
        .request(url, { method, path, headers: sized, agent, signal: clientLeft.signal }, resolve)
        .on("error", (error) => resolve(explainFailure(url, error)))
        .end(body);
    });
    if (reply instanceof NoVerdict) {
      exchange.failed(reply.message);
      if (!clientLeft.signal.aborted) onUnreachable(reply);
      return void response.writeHead(502).end(`wiretrial record ${reply.message}\n`);
    }
    const watching = exchange.read(reply);
    response.writeHead(reply.statusCode ?? 502, reply.statusMessage, headersForClient(reply, url, calledAs.origin));
    response.flushHeaders();
    await Promise.allSettled([pipeline(reply, response), watching]);
  }

  const track = (request: IncomingMessage, response: ServerResponse) => {
    const serving = serve(request, response).finally(() => inFlight.delete(serving));
    inFlight.add(serving);
    return serving;
  };
  const listener = await serveOnLoopback(track, undefined, port).catch((error: unknown) => {
    const fix = "Give --listen another port, or 0 for any free one.";
    throw new NoVerdict(`cannot listen on port ${port}: ${describeFileError(error)}`, { fix });
  });
  return {
    url: listener.url + url.pathname,
    async close() {
      await listener.close();
      await Promise.allSettled(inFlight);
      agent.destroy();
      watcher.close();
    },
  };
}

/** A redirect to the server's own origin would lead the client around the proxy, so it gets the proxy's. */
function headersForClient({ headers }: IncomingMessage, server: URL, proxyOrigin: string) {
  const next = URL.parse(headers.location ?? "");
  const location =
    next?.origin === server.origin ? proxyOrigin + next.href.slice(next.origin.length) : headers.location;
  return endToEnd({ ...headers, location });
}
