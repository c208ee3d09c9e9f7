import type { IncomingMessage, ServerResponse } from "node:http";
import type { BackendRequest } from "../core/events.js";
import { refuseOnSocket, requestWithoutBody } from "./backend-http.js";
import { type Listener, serveOnLoopback } from "./loopback.js";

/**
 * An HTTP API on loopback. `refused` is called, with the reason, for what Node does not pass to `serve`: a CONNECT, and data
 * that is not HTTP.
 */
export function startStubServer(
  serve: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
  refused: (request: BackendRequest, why: string) => void,
): Promise<Listener> {
  return serveOnLoopback(serve, (server) => {
    server.on("connect", ({ url = "", headers }: IncomingMessage, socket) => {
      refused(
        requestWithoutBody("CONNECT", url, headers),
        "a backend is not a proxy: give the server its URL as the API's base URL, or name the backend by the API's origin",
      );
      refuseOnSocket(socket);
    });
    server.on("clientError", ({ code }: NodeJS.ErrnoException, socket) => {
      if (code !== "HPE_INVALID_METHOD") return void socket.destroy();
      refused(requestWithoutBody("a request", "that is not HTTP"), "a backend speaks plain HTTP, and no TLS");
      refuseOnSocket(socket);
    });
  });
}
