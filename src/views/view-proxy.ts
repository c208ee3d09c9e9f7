import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { BackendProxy } from "../backends/proxy.js";
import type { Session } from "../server/session.js";
import { LOOPBACK_HOSTS } from "./browser.js";

export interface ViewProxy {
  /** For the browser's context. */
  settings: { server: string; bypass: string };
  close(): Promise<void>;
}

/** Takes all of a view's requests to outside origins. A backend answers those for its origin, and the others are dropped. */
export async function startViewProxy({ environment: { origins, workspace }, backends }: Session): Promise<ViewProxy> {
  const proxy = await BackendProxy.start(origins, join(workspace.folder, `view-${randomUUID()}`));
  proxy.handleWith({
    async serve(origin, target, request, response) {
      if (!origins.has(origin)) return void response.destroy();
      allowAnyOrigin(request, response);
      if (request.headers["access-control-request-method"]) return void response.writeHead(204).end();
      await backends.serve(origin, target, request, response, "view");
    },
    // The browser reports these as failed requests.
    refused() {},
    distrusted() {},
  });
  // A backend may stand for an origin on loopback. The proxy then passes on the requests for that host's other ports.
  const stubbed = [...origins].map((origin) => new URL(origin).hostname);
  const bypass = ["<-loopback>", ...LOOPBACK_HOSTS.filter((host) => !stubbed.includes(host))].join(",");
  return { settings: { server: proxy.url, bypass }, close: () => proxy.close() };
}

/** A view's origin differs in each run, so no stub could name it. A stub's own headers replace these. */
function allowAnyOrigin({ headers }: IncomingMessage, response: ServerResponse): void {
  const allowed = {
    origin: headers.origin,
    credentials: "true",
    methods: headers["access-control-request-method"],
    headers: headers["access-control-request-headers"],
  };
  for (const [name, value] of Object.entries(allowed))
    if (value) response.setHeader(`access-control-allow-${name}`, value);
}
