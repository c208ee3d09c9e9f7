import type { Credentials } from "../../connection/http-client.js";
import type { ServerTarget } from "../../connection/server-link.js";
import { NoVerdict } from "../../core/errors.js";
import type { WireEvent } from "../../core/events.js";
import type { Owner } from "../../core/request-owner.js";
import { isSecretName } from "../../core/secret-detection.js";
import { hideCredentials } from "../../core/sent-credentials.js";
import type { Listener } from "../../environment/loopback.js";
import { GivenSecrets } from "../../rules/given-secrets.js";
import { filledDefaultCaller } from "../../server/credentials.js";
import { secretsGivenTo } from "../../server/secrets-given.js";
import { serverTargetOf } from "../../server/server-target.js";
import type { Session } from "../../server/session.js";
import { ConnectVerdict } from "./connect-verdict.js";
import { proxyStdio, type StdioClient } from "./stdio-proxy.js";
import type { Watch } from "./watched-connection.js";

/** Called once for each connection. The function that it returns gets that connection's events, unredacted, after the rules. */
export type ConnectionObserver = () => (event: WireEvent) => void;

/**
 * Stands between another client and a session's server. Every byte passes unchanged, and the watched rules judge the server, with
 * `owner` as the owner of their findings.
 */
export class RecordingProxy {
  /** Settles when an HTTP server that we started has exited. */
  serverExited: Promise<unknown> = new Promise(() => {});
  private readonly target: ServerTarget;
  private readonly secrets = new GivenSecrets();
  private readonly verdict: ConnectVerdict;
  private readonly knownHeaders = new Set<string>();
  private onOpen?: (event: WireEvent) => void;

  constructor(
    private readonly session: Session,
    private readonly owner: Owner,
    private readonly observer?: ConnectionObserver,
  ) {
    const { environment } = session;
    this.target = serverTargetOf(environment, filledDefaultCaller(environment), {});
    this.secrets.add(secretsGivenTo(environment, this.target));
    this.verdict = new ConnectVerdict(this.target.url);
  }

  /** Starts a stdio server for one client, and returns when either has left. */
  async serveStdio(client: StdioClient): Promise<void> {
    const { environment, server } = this.session;
    // The link is never started. Its target is the server that is already booting, if there is one.
    const { launch, url } = server.link().target;
    if (!launch || url) throw new NoVerdict(`${server.label} is not a stdio server`);
    // A set-up step may have started one, and it may hold a lock or a port.
    await server.stop();
    await proxyStdio(launch, client, this.watch(environment.timeoutMs));
  }

  /** Takes any number of HTTP clients, until the listener is closed. Starts the server first, if the settings have its command. */
  async listen(port = 0, credentials?: Credentials): Promise<Listener> {
    const { environment, server } = this.session;
    const { launch, url, headers } = this.target;
    if (!url) throw new NoVerdict(`${server.label} is not an HTTP server`);
    if (launch) {
      const { rpc } = await server.listening(this.owner);
      this.serverExited = rpc.breaking.catch(() => {});
      // The process has a connection of its own in the log, where a crash would otherwise count as one at the start.
      this.onOpen = rpc.emit;
    }
    const { proxyHttp } = await import("./http-proxy.js");
    return proxyHttp({ url, headers, credentials }, port, this.watch(environment.timeoutMs), (failure) => {
      this.verdict.unreachable = failure;
    });
  }

  /** Why no client has got a result, if none has. */
  get connectError(): Error | undefined {
    return this.verdict.error;
  }

  /** Throws the reason if no client got a result. Call it when the clients have left. */
  requireConnected(): void {
    const { error } = this.verdict;
    // A rule's finding, such as a crash at the start, says more.
    if (error && this.owner.test.outcome !== "failed") throw error;
  }

  private watch(timeoutMs: number): Watch {
    const { session, owner } = this;
    const { limits, redactor } = session.environment.project;
    return {
      limits,
      timeoutMs,
      connect: (filter) => {
        const emit = session.scope.watch(session.server.label, filter, this.secrets);
        const observe = this.observer?.();
        return (event) => {
          // The client's conversation must go on, whatever happens to its recording.
          try {
            if (event.type === "message" && event.direction === "sent") hideCredentials(event.message, redactor);
            emit(event, owner);
            if (event.type === "open") this.opened(event);
            observe?.(event);
          } catch (error) {
            owner.test.stoppedBy(error);
          }
        };
      },
      onHeaders: (headers) => this.learnHeaders(headers),
      onEnded: (request, reply) => this.verdict.add(request, reply),
      onMissed: (reason) => owner.test.stoppedBy(new NoVerdict(`${reason}, so it was passed on without being checked`)),
    };
  }

  private opened(event: WireEvent): void {
    this.onOpen?.(event);
    this.onOpen = undefined;
  }

  /** The client's credentials must stay out of the log, and the server must not repeat them. */
  private learnHeaders(all: Record<string, string>): void {
    const { environment } = this.session;
    for (const [name, value] of Object.entries(all)) {
      if (!isSecretName(name) || this.knownHeaders.has(value)) continue;
      this.knownHeaders.add(value);
      const headers = { [name]: value };
      environment.project.redactor.addNamed(headers);
      this.secrets.add(secretsGivenTo(environment, { ...this.target, headers }));
    }
  }
}
