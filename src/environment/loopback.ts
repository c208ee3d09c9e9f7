import { once } from "node:events";
import type { Server } from "node:http";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv4 } from "node:net";

export interface Listener {
  /** The origin, with no slash at its end. */
  url: string;
  close(): Promise<void>;
}

/** Serves HTTP, by default on a free port. Neither the listener nor its connections keep the process running. */
export async function serveOnLoopback(
  serve: (request: IncomingMessage, response: ServerResponse) => Promise<unknown>,
  prepare?: (server: Server) => void,
  port = 0,
): Promise<Listener> {
  const server = createServer((request, response) => {
    // The client may go away at any point, and there is then nobody to answer.
    serve(request, response).catch(() => response.destroy());
  });
  prepare?.(server);
  server.unref().on("connection", (socket) => socket.unref());
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      // In Node 21.0, `close` does not return the server.
      server.close();
      server.closeAllConnections();
    },
  };
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."));
}
