import { once } from "node:events";
import { rmSync } from "node:fs";
import { request as httpRequest, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { TLSSocket } from "node:tls";
import type { BackendRequest } from "../core/events.js";
import { parseOrigin } from "../core/origin.js";
import { refuseOnSocket, requestWithoutBody } from "../environment/backend-http.js";
import type { Launch } from "../environment/child-process-group.js";
import { isLoopback, type Listener, serveOnLoopback } from "../environment/loopback.js";
import { CertificateAuthority } from "./certificate-authority.js";
import { clientEnvironment, hostOf } from "./client-environment.js";
import { withRoute } from "./in-process-route.js";
import type { ProxyRoute } from "./redirect-node.js";

/** Answers the requests that reach the proxy. */
export interface ProxyHandler {
  /** `target` is the path and query. */
  serve(origin: string, target: string, request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** Something came that no backend can answer. */
  refused(origin: string, request: BackendRequest, why: string): void;
  /** A client ended the TLS handshake. `alert` is the reason that it gave, if it gave one. */
  distrusted(origin: string, alert?: string): void;
}

const TLS_HANDSHAKE = 0x16;
const CERTIFICATE_ALERT = /_ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|DECRYPT_ERROR)$/;
const TUNNEL_OPEN = "HTTP/1.1 200 Connection Established\r\n\r\n";
const ONLY_HTTP_1 = "a backend speaks only HTTP/1.1";

/** One for all the workspaces of a run. */
let authority: CertificateAuthority | undefined;

/** The proxy of one workspace. It ends each connection itself, also those with TLS, and gives the requests to its handler. */
export class BackendProxy {
  private readonly authority: CertificateAuthority;
  private readonly sockets = new Set<Socket>();
  /** The origin of each connection that came through CONNECT. */
  private readonly tunnels = new WeakMap<object, string>();
  private readonly tlsListener = createServer((socket) => this.acceptTls(this.track(socket), "127.0.0.1"));
  private listener!: Listener;
  private http!: Server;
  private closed = false;
  private launches = 0;
  /** Requests wait for this call, since a server may start before its backends are ready. */
  handleWith!: (handler: ProxyHandler) => void;
  private readonly handler = new Promise<ProxyHandler>((resolve) => {
    this.handleWith = resolve;
  });

  /** `folder` is for the files that clients need. It is removed on `close`. */
  static async start(origins: ReadonlySet<string>, folder: string): Promise<BackendProxy> {
    const proxy = new BackendProxy(origins, folder);
    await proxy.listen();
    return proxy;
  }

  private constructor(
    private readonly origins: ReadonlySet<string>,
    private readonly folder: string,
  ) {
    authority ??= new CertificateAuthority();
    this.authority = authority;
  }

  get url(): string {
    return this.listener.url;
  }

  /** The same launch, with its HTTP clients sent to the proxy. */
  redirect(launch: Launch): Launch {
    // Each launch gets its own files, since another caller's server may be reading the earlier ones.
    const added = clientEnvironment(launch, this.route, join(this.folder, `${++this.launches}`));
    return { ...launch, env: { ...launch.env, ...added } };
  }

  /** Runs code of an in-process server, with its HTTP clients sent to the proxy. */
  redirectDuring<T>(work: () => T): T {
    return withRoute(this.route, work);
  }

  async close(): Promise<void> {
    this.closed = true;
    this.tlsListener.close();
    await this.listener.close();
    for (const socket of this.sockets) socket.destroy();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private get route(): ProxyRoute {
    return {
      port: (this.http.address() as AddressInfo).port,
      tlsPort: (this.tlsListener.address() as AddressInfo).port,
      ca: this.authority.certificate,
      origins: [...this.origins],
    };
  }

  private async listen(): Promise<void> {
    this.listener = await serveOnLoopback(
      (request, response) => this.serve(request, response),
      (server) => {
        this.http = server;
        server.on("connect", ({ url = "" }, socket, head) => this.tunnel(url, this.track(socket as Socket), head));
        server.on("clientError", ({ code = "" }: NodeJS.ErrnoException, socket) => {
          if (!/^HPE_(INVALID_METHOD|PAUSED_H2_UPGRADE)$/.test(code)) return void socket.destroy();
          this.refuse(this.tunnels.get(socket), `${ONLY_HTTP_1}, and this is another protocol`);
          refuseOnSocket(socket);
        });
      },
    );
    await once(this.tlsListener.unref().listen(0, "127.0.0.1"), "listening");
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A connection that a client keeps would outlive the workspace in an in-process server, and hide a dropped one behind a retry.
    response.shouldKeepAlive = false;
    const { url = "", socket, headers } = request;
    const [, absolute, rest] = /^(https?:\/\/[^/?]+)(.*)$/i.exec(url) ?? [];
    const scheme = socket instanceof TLSSocket ? "https" : "http";
    const origin = this.tunnels.get(socket) ?? parseOrigin(absolute ?? `${scheme}://${headers.host}`);
    const target = rest?.replace(/^(?!\/)/, "/") ?? url;
    if (!origin) return void response.writeHead(400).end();
    if (absolute && origin.startsWith("http:") && this.isLocalService(new URL(origin)))
      return relay(origin, target, request, response);
    return (await this.handler).serve(origin, target, request, response);
  }

  /**
   * Clients reach loopback without the proxy. But NO_PROXY cannot exclude one port, so once an origin on loopback is named, they
   * also send us the requests for the other services on that host.
   */
  private isLocalService(url: URL): boolean {
    const named = [...this.origins].map((origin) => new URL(origin)).filter((each) => each.hostname === url.hostname);
    return isLoopback(url) && named.length > 0 && named.every((each) => portOf(each) !== portOf(url));
  }

  private tunnel(address: string, socket: Socket, head: Buffer): void {
    const [secure, plain] = ["https", "http"].map((scheme) => parseOrigin(`${scheme}://${address}`));
    if (!secure || !plain) return void refuseOnSocket(socket);
    const url = new URL(secure);
    if (head.length > 0) socket.unshift(head);
    if (this.isLocalService(url)) {
      const service = this.track(connect(portOf(url), hostOf(url), () => socket.write(TUNNEL_OPEN)));
      return void pipeline(socket, service, socket).catch(() => {});
    }
    socket.write(TUNNEL_OPEN);
    socket.once("data", (first: Buffer) => {
      socket.pause().unshift(first);
      if (first[0] === TLS_HANDSHAKE) return this.acceptTls(socket, hostOf(url), secure);
      this.tunnels.set(socket, plain);
      this.http.emit("connection", socket);
      socket.resume();
    });
  }

  private acceptTls(socket: Socket, host: string, origin?: string): void {
    const secureContext = this.authority.contextFor(host);
    const tls = new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] });
    let failure = "";
    const explain = () => {
      if (failure.endsWith("NO_APPLICATION_PROTOCOL"))
        this.refuse(origin, `${ONLY_HTTP_1}, and the client does not offer that`);
      else if (origin) this.tell((handler) => handler.distrusted(origin, CERTIFICATE_ALERT.exec(failure)?.[1]));
    };
    tls.on("error", ({ code = "" }: NodeJS.ErrnoException) => {
      failure ||= code;
      tls.destroy();
    });
    const hangUp = () => tls.destroy();
    tls.once("end", hangUp).once("close", explain);
    tls.once("secure", () => {
      tls.off("end", hangUp).off("close", explain);
      if (origin) this.tunnels.set(tls, origin);
      this.http.emit("connection", tls);
    });
  }

  private refuse(origin: string | undefined, why: string): void {
    const request = requestWithoutBody("a request", "that is not HTTP/1.1");
    this.tell((handler) => handler.refused(origin ?? "an unknown origin", request, why));
  }

  private tell(news: (handler: ProxyHandler) => void): void {
    if (!this.closed) void this.handler.then(news);
  }

  /** Sockets that Node's HTTP server does not close for us. */
  private track(socket: Socket): Socket {
    this.sockets.add(socket);
    return socket
      .unref()
      .on("error", () => {})
      .once("close", () => this.sockets.delete(socket));
  }
}

const portOf = ({ port, protocol }: URL) => Number(port || (protocol === "https:" ? 443 : 80));

async function relay(origin: string, path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const onward = httpRequest(origin, { path, method: request.method, headers: request.headers, agent: false });
  response.once("close", () => onward.destroy());
  const [reply] = (await once(request.pipe(onward), "response")) as [IncomingMessage];
  onward.on("error", () => response.destroy());
  await pipeline(reply, response.writeHead(reply.statusCode ?? 0, reply.headers));
}
