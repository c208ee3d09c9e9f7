import { setImmediate as nextTurn } from "node:timers/promises";
import type { Caller } from "../config/callers.js";
import type { Variables } from "../config/variables.js";
import type { Offer } from "../connection/client-capabilities.js";
import { Connection } from "../connection/connection.js";
import type { Credentials } from "../connection/http-client.js";
import { AuthRefused } from "../connection/http-refusals.js";
import type { CallOptions } from "../connection/requester.js";
import { callFor } from "../connection/requester.js";
import type { Rpc } from "../connection/rpc.js";
import { ServerLink, type ServerTarget } from "../connection/server-link.js";
import type { Emit } from "../connection/transport.js";
import { NoVerdict, TestFailed, TestSkipped } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import type { Owner } from "../core/request-owner.js";
import { reportTo } from "../core/request-owner.js";
import type { ChildProcessGroup } from "../environment/child-process-group.js";
import { STATELESS } from "../protocol/revisions.js";
import { GivenSecrets } from "../rules/given-secrets.js";
import type { FindingFilter } from "../runner/route-events.js";
import type { Scope } from "../runner/scope.js";
import { CallerConnections } from "./caller-connections.js";
import { credentialsOf, filledDefaultCaller } from "./credentials.js";
import { judgeBundleTools, loadTools } from "./load-tools.js";
import type { Replicas } from "./replicas.js";
import type { RevisionChoice } from "./revisions.js";
import { secretsGivenTo } from "./secrets-given.js";
import { labelOf, serverTargetOf, settingsKeyOf } from "./server-target.js";
import { explainStartFailure, startContextOf } from "./start-failure.js";
import type { TestEnvironment } from "./test-environment.js";

/** A short `timeout` is meant for calls. Starting takes longer, even for a healthy server. */
const SHORTEST_START_MS = 10_000;

/** What a server of the older era may do when its first request is `server/discover`. */
const OLDER_ERA_REACTIONS = ["process-crash", "no-response", "stray-response"];

export interface ServerOptions {
  /** A process that has already been started. */
  booting?: ChildProcessGroup;
  replicas?: Replicas;
  /** Starts no process, and connects to that of this HTTP server. */
  joins?: Server;
}

/** The server of one workspace. It starts when a step first needs it, and again after a crash or a restart. */
export class Server {
  /** Set this to false to send all requests of later connections to the first copy. */
  usesReplicas = true;

  private booting?: ChildProcessGroup;
  private starting?: Promise<Connection>;
  private connecting?: Promise<void>;
  private current?: Connection;
  private readonly callers = new CallerConnections();
  /** The open connections of all callers. They use equal request ids where they can. */
  private readonly peers = new Set<Rpc>();
  /** The default caller's, by URL. They outlast a restart, as a client's token does. */
  private readonly credentials: Map<string, Credentials | undefined>;
  private readonly secrets: GivenSecrets;
  private interrupted = false;
  private startFaults: Finding[] = [];

  constructor(
    private readonly scope: Scope,
    private readonly environment: TestEnvironment,
    readonly revisionChoice: RevisionChoice,
    readonly offer: () => Offer,
    private readonly options: ServerOptions = {},
  ) {
    this.booting = options.booting;
    this.credentials = options.joins?.credentials ?? new Map();
    this.secrets = options.joins?.secrets ?? new GivenSecrets();
  }

  /** Another client of this HTTP server, with connections of its own. Its `stop` closes only those. */
  newClient(): Server {
    return new Server(this.scope, this.environment, this.revisionChoice, this.offer, {
      replicas: this.options.replicas,
      joins: this,
    });
  }

  /** The processes that we started for the server. */
  get processes(): ChildProcessGroup[] {
    const links = [
      this.current?.link,
      ...this.callers.connections.map(({ link }) => link),
      ...(this.options.replicas?.links ?? []),
    ];
    return links.flatMap((link) => link?.process ?? []);
  }

  get label(): string {
    return labelOf(this.environment.settings);
  }

  get isOpen(): boolean {
    return this.current?.handshake !== undefined;
  }

  /** The connections that are open, the default caller's first. */
  get connections(): Connection[] {
    return [this.current ?? [], ...this.callers.connections].flat().filter(({ handshake }) => handshake);
  }

  /** The link of the default caller's process, or else of another caller's. */
  get mainLink(): ServerLink | undefined {
    return (this.current ?? this.callers.connections[0])?.link;
  }

  /** The default caller's open connection. A start-up fault belongs to the scope's host, and also fails each owner that needs the server. */
  async connection(owner: Owner): Promise<Connection> {
    const starter = this.options.joins ? owner : this.scope.host.owner;
    this.starting ??= this.start({
      ...starter,
      signal: owner.signal,
      step: () => startContextOf(this.environment.settings),
    });
    try {
      return await this.starting;
    } catch (error) {
      if (error instanceof TestFailed) for (const fault of this.startFaults) reportTo(owner, fault);
      throw error;
    }
  }

  /**
   * Another caller's own connection, or the server's refusal. Over HTTP it goes to the same process. Otherwise the caller gets a
   * server of its own on the same workspace. The default caller need not be able to get in.
   */
  async connectionAs(caller: Caller, sender: Owner): Promise<Connection | AuthRefused> {
    const owner = { ...sender, step: () => ({ ...sender.step?.(), inconclusive: true }) };
    const { settings } = this.environment;
    if (caller.name !== undefined && caller.name === settings.defaultCaller) return this.connection(owner);
    const create = async () => {
      const first = settings.server.url === undefined ? undefined : await this.listening(owner);
      const connection = this.newConnection(caller, first && ((target) => ({ ...target, launch: undefined })));
      if (!this.options.joins) first?.share(connection.link);
      return connection;
    };
    try {
      const open = (connection: Connection) => this.scope.during(owner, () => this.open(connection, owner));
      return await this.callers.connect(caller, create, open);
    } catch (error) {
      if (error instanceof AuthRefused) return error;
      throw error instanceof NoVerdict ? error : this.explain(error, owner);
    }
  }

  /** Starts an HTTP server, and sends it nothing. */
  async listening(owner: Owner): Promise<ServerLink> {
    if (this.options.joins) return this.options.joins.listening(owner);
    this.current ??= this.newConnection();
    const { link } = this.current;
    await this.scope
      .during(owner, () => link.start(this.startCall(owner).deadline))
      .finally(() => {
        this.interrupted = owner.signal.aborted;
      });
    return link;
  }

  /** Waits until every caller that is about to send has connected, so that their requests really overlap. */
  allConnected(): Promise<void> {
    // One promise serves all who wait, and it lasts a turn longer than the connecting, so that they go on together.
    this.connecting ??= nextTurn()
      .then(() => Promise.allSettled([this.starting, this.callers.settled()]))
      .then(() => nextTurn())
      .finally(() => {
        this.connecting = undefined;
      });
    return this.connecting;
  }

  /** If the server was lost or its start was interrupted, cleans it up so that the next request starts a new one. */
  async revive(): Promise<void> {
    const { current, starting, interrupted } = this;
    // A start that failed by itself is not tried again.
    const mayHaveCrashed = current?.handshake || !starting;
    if (current && ((mayHaveCrashed && current.link.rpc.broken) || (!current.handshake && interrupted)))
      await this.stop();
    else await this.callers.closeBroken();
  }

  forgetNotifications(): void {
    for (const connection of [this.current, ...this.callers.connections]) connection?.notifications.forget();
  }

  async stop(): Promise<void> {
    await this.booting?.stop("SIGKILL");
    this.starting = this.booting = undefined;
    await this.release();
  }

  /** Stops the server, but `connection` still returns the closed connection, so its handshake can be read. */
  async release(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    this.peers.clear();
    if (current || this.callers.connections.length > 0)
      await this.scope.during(this.scope.host.owner, () => this.callers.closeAll().finally(() => current?.close()));
    if (!this.options.joins) await this.options.replicas?.stop();
  }

  /** A link that is logged and watched like any other, but not yet open. By default it is the default caller's. */
  link(filter?: FindingFilter, change = (target: ServerTarget) => target, caller?: Caller): ServerLink {
    const target = this.environment.callerTokens.watch(change(this.target(caller)));
    if (target.launch === this.booting) this.booting = undefined;
    this.secrets.add(secretsGivenTo(this.environment, target, caller));
    const emit = this.scope.watch(this.label, filter, this.secrets);
    const withKey: Emit = (event, owner) =>
      emit(event.type === "open" ? { ...event, settingsKey: settingsKeyOf(this.environment) } : event, owner);
    const link = new ServerLink(target, withKey, this.environment.project.limits);
    link.onClosed.push(emit.close);
    this.options.joins?.mainLink?.share(link);
    return link;
  }

  /** A link with other credentials to the HTTP server that `first` reaches. */
  join(first: ServerLink, credentials: Credentials, filter?: FindingFilter): ServerLink {
    const link = this.link(filter, (target) => ({ ...target, launch: undefined, credentials }));
    link.rpc.explainBreak = first.rpc.explainBreak;
    return link;
  }

  /** The options of a request that may have to wait for the server to start. */
  startCall(owner: Owner): CallOptions {
    const { settings, variables } = this.environment;
    const { startTimeout } = settings.server;
    const fallback = Math.max(this.environment.timeoutMs, SHORTEST_START_MS);
    return callFor(owner, startTimeout ? variables.duration(startTimeout) : fallback);
  }

  private get mayBeOlder(): boolean {
    return this.revisionChoice.optional === true && this.revisionChoice.revision === STATELESS;
  }

  private newConnection(caller?: Caller, change?: (target: ServerTarget) => ServerTarget): Connection {
    const filter: FindingFilter = ({ rule }) =>
      !this.mayBeOlder || !!connection.handshake || !OLDER_ERA_REACTIONS.includes(rule);
    const connection: Connection = new Connection(this.link(filter, change, caller), this.offer());
    return connection;
  }

  private async start(owner: Owner): Promise<Connection> {
    const { host } = this.scope;
    const faultsBefore = host.faults.length;
    const release = this.scope.activate(owner);
    try {
      const connection = this.current ?? this.newConnection();
      this.current = connection;
      await this.open(connection, owner);
      return connection;
    } catch (error) {
      throw this.explain(error, owner);
    } finally {
      this.interrupted = owner.signal.aborted;
      this.startFaults = this.options.joins ? [] : host.faults.slice(faultsBefore);
      release();
    }
  }

  private async open(connection: Connection, owner: Owner): Promise<void> {
    const { replicas } = this.options;
    if (replicas) await this.reachReplicas(replicas, connection.link, owner);
    await connection.open(this.revisionChoice.revision, this.startCall(owner)).catch((error: unknown) => {
      if (!(error instanceof TestFailed) || !this.mayBeOlder || connection.handshake) throw error;
      throw new TestSkipped(`the server does not speak ${STATELESS}: it never answers server/discover`);
    });
    if (connection.handshake.capabilities.tools) await loadTools(connection, this.startCall(owner), this.label);
    judgeBundleTools(connection, this.environment, owner, this.label);
    connection.link.rpc.peers = this.peers.add(connection.link.rpc);
  }

  /** Starts every copy of the server, and lets the link learn of a crash in any of them. */
  private async reachReplicas(replicas: Replicas, link: ServerLink, owner: Owner): Promise<void> {
    const { environment, revisionChoice } = this;
    const deadline = () => this.startCall(owner).deadline;
    const linkTo = (variables: Variables) =>
      this.link(undefined, () =>
        serverTargetOf(environment, filledDefaultCaller(environment), revisionChoice, variables),
      );
    await link.start(deadline());
    await replicas.start(linkTo, deadline);
    for (const replica of replicas.links) replica.share(link);
  }

  private explain(error: unknown, owner: Owner): unknown {
    const hasCredentials = [...this.credentials.values()].some(Boolean);
    return explainStartFailure(error, owner, {
      settings: this.environment.settings,
      revisionChoice: this.revisionChoice,
      hasCredentials,
    });
  }

  private target(other?: Caller): ServerTarget {
    const { environment, scope } = this;
    const { replicas, joins } = this.options;
    const caller = other ?? filledDefaultCaller(environment);
    const target = serverTargetOf(environment, caller, this.revisionChoice);
    const { url, headers } = target;
    // The process that booted early has no caller's variables.
    if (!url) return this.booting && !caller.env ? { ...target, launch: this.booting } : target;
    const deadline = () => this.startCall(scope.activeOwner).deadline;
    const credentialsAt = (url: URL) => {
      const known = other ? undefined : this.credentials.get(url.href);
      const credentials = known ?? credentialsOf(environment, scope, caller, { url, headers, deadline });
      if (!other) this.credentials.set(url.href, credentials);
      return credentials;
    };
    const balancer = this.usesReplicas ? replicas?.balancer(url, credentialsAt) : undefined;
    return { ...target, credentials: credentialsAt(url), balancer, launch: joins ? undefined : target.launch };
  }
}
