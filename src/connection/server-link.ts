import { Deadline } from "../core/deadline.js";
import { formatDuration } from "../core/duration.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import type { Limits } from "../core/limits.js";
import { endOfLog, REMEMBERED_LINES } from "../core/log-levels.js";
import { CUT, clip } from "../core/text.js";
import { ChildProcessGroup, type Exit, type Launch } from "../environment/child-process-group.js";
import { isListeningAt } from "../environment/ports.js";
import { awaitReady } from "../environment/readiness.js";
import { exitGraceMs } from "../protocol/exit-grace.js";
import type { Balancer } from "./http-client.js";
import { type Credentials, HttpClient, NetworkFailure, shownUrl } from "./http-client.js";
import { type InProcess, inProcessTransport } from "./in-process.js";
import { openLegacySse } from "./legacy-sse.js";
import { Rpc } from "./rpc.js";
import { describeUnfinished, stdioTransport } from "./stdio.js";
import { StreamableHttp } from "./streamable-http.js";
import type { Emit, HttpRefusal } from "./transport.js";

/** How to get a server: a command, a URL, both, or a factory. */
export interface ServerTarget {
  /** A process to start, or one that is already booting. */
  launch?: Launch | ChildProcessGroup;
  inProcess?: InProcess;
  url?: URL;
  headers: Record<string, string>;
  credentials?: Credentials;
  forceSse: boolean;
  /** Set if requests are spread over several copies of the server. */
  balancer?: Balancer;
}

/** After a request breaks, how long to wait for a process exit that would explain it. */
const CRASH_NOTICE_MS = 500;

/** The layer below the handshake: one server's process, its transport, and JSON-RPC over them. */
export class ServerLink {
  readonly rpc: Rpc;
  readonly client?: HttpClient;
  startedAt = performance.now();
  private startMs = 0;
  private child?: ChildProcessGroup;
  private started?: Promise<void>;
  private closed?: Promise<void>;
  /** The links of other callers to our process. */
  private readonly sharing = new Set<ServerLink>();
  /** Called when the link has closed. */
  readonly onClosed: (() => void)[] = [];
  /** The end of stderr. */
  readonly stderr: string[] = [];
  exit?: Exit;

  constructor(
    readonly target: ServerTarget,
    private readonly emit: Emit,
    readonly limits: Limits,
  ) {
    this.rpc = new Rpc((event, owner) => {
      if (event.type === "open") this.startMs = event.startMs;
      emit(event, owner);
    }, limits);
    this.client =
      target.url && new HttpClient(target.url, target.headers, this.rpc, target.credentials, target.balancer);
    this.rpc.explainBreak = async (error) => {
      if (this.child) await new Deadline(CRASH_NOTICE_MS).race(this.child.exited);
      // If a running server that we started drops a request, that is its fault. For any other, the network may be at fault.
      if (error && !(this.child && error instanceof NetworkFailure)) throw error;
    };
  }

  /** The process, if this link started it. */
  get process(): ChildProcessGroup | undefined {
    return this.child;
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Starts the server and the transport, once. Call `close` afterwards, also if this fails. */
  start(deadline: Deadline): Promise<void> {
    this.started ??= this.connect(deadline);
    return this.started;
  }

  /** Lets another caller's link use this one's HTTP server, and learn of its crash. */
  share(link: ServerLink): void {
    link.rpc.explainBreak = this.rpc.explainBreak;
    this.sharing.add(link);
    link.onClosed.push(() => this.sharing.delete(link));
  }

  /** Like `start`, and then gets the credentials. */
  async open(deadline: Deadline): Promise<void> {
    await this.start(deadline);
    // Sign in first, so that a failed sign-in is not reported as a request that got no answer.
    await this.target.credentials?.().catch(async (error: unknown) => {
      if (error instanceof NetworkFailure) await this.rpc.explainBreak();
      throw error;
    });
  }

  private async connect(deadline: Deadline): Promise<void> {
    const { launch, url, inProcess } = this.target;
    this.emit({ type: "connect", transport: inProcess ? "memory" : url ? "http" : "stdio" });
    if (inProcess) {
      const transport = await deadline.race(
        inProcessTransport(inProcess, this.rpc, () =>
          this.rpc.break(new TestFailed("the server closed its connection")),
        ),
      );
      if (!transport)
        throw new NoVerdict(`\`server.create\` did not return within ${formatDuration(deadline.limitMs)}`);
      this.rpc.transport = transport;
    }
    if (launch && url && (await isListeningAt(url))) {
      throw new NoVerdict(
        `${url.host} answers before its server was started, so the tests would reach another program`,
        {
          fix: "Stop what listens there, or let wiretrial choose a free port: write ${port} in the URL and in the server's settings.",
        },
      );
    }
    const child =
      launch &&
      this.adopt(launch instanceof ChildProcessGroup ? launch : await ChildProcessGroup.start(launch, this.limits));
    if (this.client) this.rpc.transport = new StreamableHttp(this.client, this.rpc);
    else if (child) this.rpc.transport = stdioTransport(child, this.rpc);
    if (!child || !url) return;
    const state = await awaitReady(child, () => isListeningAt(url), deadline);
    if (state === "exited") throw new TestFailed("the server exited at start");
    if (state === "timeout") {
      throw new NoVerdict(
        `the server started, but nothing listens at ${shownUrl(url)} after ${formatDuration(deadline.limitMs)}`,
        {
          evidence: endOfLog(this.stderr) || undefined,
          fix: "Check that the server is told the same port. If it is only slow, raise `server.startTimeout`.",
        },
      );
    }
  }

  /** Switches to HTTP+SSE. Returns `true` if the URL is such a stream, and otherwise the HTTP refusal, if there was one. */
  async useSse(deadline: Deadline): Promise<true | HttpRefusal | undefined> {
    const opened = this.client && (await openLegacySse(this.client, this.rpc, deadline, () => this.rpc.streamEnded()));
    if (!opened || "status" in opened) return opened;
    this.rpc.transport = opened;
    this.emit({ type: "connect", transport: "sse" });
    return true;
  }

  private adopt(child: ChildProcessGroup): ChildProcessGroup {
    this.child = child;
    this.startedAt = child.startedAt;
    this.emit({ type: "spawn", command: child.command, pid: child.pid });
    const log = (line: string, cut: boolean) => {
      if (this.stderr.push(clip(line, 1000)) > REMEMBERED_LINES) this.stderr.shift();
      this.emit({ type: "stderr", text: cut ? line + CUT : line });
    };
    child.stderr.listen(log);
    // An HTTP server may log to stdout as well.
    if (this.client) child.stdout.listen((line) => log(clip(line, 2 ** 16), false));
    else this.rpc.unread = () => describeUnfinished(child);
    child.exited.then((exit) => {
      this.exit = exit;
      // The connection that sent the last request knows what the server was doing.
      const links = [this, ...[...this.sharing].filter(({ closed }) => !closed)];
      const lastUsed = links.reduce((a, b) => (b.rpc.lastRequestAt > a.rpc.lastRequestAt ? b : a));
      lastUsed.emit({ type: "exit", ...exit });
      for (const { rpc } of links) rpc.break(new TestFailed("the server exited"));
    });
    return child;
  }

  /** With `skipGrace`, the server gets SIGTERM at once. Use it when the shutdown is not being judged. */
  close(skipGrace = false): Promise<void> {
    this.closed ??= this.shutDown(skipGrace);
    return this.closed;
  }

  private async shutDown(skipGrace: boolean): Promise<void> {
    if (!this.rpc.broken) await this.rpc.transport?.close?.();
    this.rpc.break(new NoVerdict("the connection is closed"));
    this.client?.close();
    // Closing stdin asks a server to stop only over stdio.
    const leaked = await this.child?.stop(this.client || skipGrace ? "SIGTERM" : "stdin", {
      announce: (by) => this.emit({ type: "stop", by }),
      graceMs: exitGraceMs(this.startMs, this.limits.exitMs),
    });
    for (const each of leaked ?? []) this.emit({ type: "leak", ...each });
    for (const listener of this.onClosed) listener();
  }
}
