import type { Emit } from "../connection/transport.js";
import type { WireEvent } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import type { Json } from "../core/json.js";
import { at } from "../core/json.js";
import type { Limits } from "../core/limits.js";
import { endOfLog, REMEMBERED_LINES } from "../core/log-levels.js";
import type { Owner, OwningTest } from "../core/request-owner.js";
import { reportTo } from "../core/request-owner.js";
import type { Workspace } from "../environment/workspace.js";
import { ConnectionState } from "../rules/connection-state.js";
import type { GivenSecrets } from "../rules/given-secrets.js";
import type { SizeLimits } from "../rules/size-limits.js";
import { createWatcher } from "../rules/watcher.js";
import type { EventLog } from "./event-log.js";
import { FloodLimiter } from "./flood-limiter.js";

/** Whether to report a finding of a watched rule. Probes use it to drop the findings that they provoke. */
export type FindingFilter = (finding: Finding) => boolean;

/** Takes the events of one connection. Call `close` when that has closed. */
export type Watch = Emit & { close(): void };

/** The part of a `Scope` that routing needs. */
interface Destination {
  run: { log: EventLog; limits: Limits };
  host: OwningTest;
  activeOwner: Owner;
  workspace?: Workspace;
  connections: Map<number, ConnectionState>;
  sizeLimits: WeakMap<OwningTest, SizeLimits>;
  record(event: WireEvent, owner: Owner, connection: number): void;
}

/** A late fault is traced to the test that sent its request for at least this many later requests. */
const REMEMBERED_REQUESTS = 1000;

/** Findings of these rules get the end of the server's log, since nothing else can explain them. */
const SILENT_FAULTS = ["no-response", "process-crash"];

/** Logs the events of one connection under their tests, and gives each finding of the watched rules to its owner. */
export function routeEvents(
  scope: Destination,
  server: string,
  filter: FindingFilter = () => true,
  secrets?: GivenSecrets,
): Watch {
  const { log, limits } = scope.run;
  const connection = log.nextConnection();
  const state = new ConnectionState();
  scope.connections.set(connection, state);
  const watcher = createWatcher(state, secrets);
  const owners = new RequestOwners(state);
  const limiter = new FloodLimiter(limits);
  const emit: Emit = (event, sender) => {
    if (sender) owners.add(event, sender);
    const owner = sender ?? owners.of(event) ?? scope.activeOwner;
    if (event.type === "message") log.redactor.learn(event.message, event.direction);
    else if (event.type === "stderr") {
      log.redactor.learn(event.text, "received");
      scope.workspace?.stderr.add(event.text);
    }
    if (event.type === "exit") scope.connections.delete(connection);
    const logged = limiter.event(event);
    if (logged) scope.record(logged, owner, connection);
    const sizes = scope.sizeLimits.get(owner.test) ?? scope.sizeLimits.get(scope.host);
    for (const { finding: found, requestId } of watcher(event, sizes)) {
      const finding = filter(found) && limiter.finding(found);
      if (!finding) continue;
      const cause = owners.ofRequest(requestId) ?? owner;
      const serverLog = (SILENT_FAULTS.includes(finding.rule) && scope.workspace?.endOfLog()) || undefined;
      // A caller that joins a running HTTP server does not get its stderr.
      const joinedLog = finding.stderr === "" && !state.spawned && scope.workspace?.stderr.last(REMEMBERED_LINES);
      const stderr = joinedLog ? endOfLog(joinedLog) : finding.stderr;
      reportTo(cause.test.ended ? { ...cause, test: scope.host } : cause, { ...finding, server, stderr, serverLog });
    }
    // The server has just got a request, so this is the cheapest time to write the log.
    if (sender && event.type === "message" && event.direction === "sent" && state.pending.size === 1) log.catchUp();
  };
  return Object.assign(emit, { close: () => void scope.connections.delete(connection) });
}

/** The owners of a connection's recent and unanswered requests. */
class RequestOwners {
  private readonly byId = new Map<number, { owner: Owner; progressToken?: Json }>();
  private readonly byProgressToken = new Map<Json | undefined, Owner>();

  private added = 0;

  constructor(private readonly state: ConnectionState) {}

  add(event: WireEvent, owner: Owner): void {
    if (event.type !== "message") return;
    const id = Number(event.message.id);
    const progressToken = at(event.message, "params", "_meta", "progressToken");
    this.byId.set(id, { owner, progressToken });
    if (progressToken !== undefined) this.byProgressToken.set(progressToken, owner);
    if (++this.added % REMEMBERED_REQUESTS !== 0) return;
    for (const [oldId, old] of [...this.byId].slice(0, -REMEMBERED_REQUESTS)) {
      if (this.state.requests.get(oldId)?.state === "pending") continue;
      this.byProgressToken.delete(old.progressToken);
      this.byId.delete(oldId);
    }
  }

  /** The server may have sent a numeric id back as a string. */
  ofRequest(id: Json | undefined): Owner | undefined {
    return this.byId.get(Number(id))?.owner;
  }

  /** The owner of the request that an event answers, cancels or reports progress on. */
  of(event: WireEvent): Owner | undefined {
    if (event.type === "refused" || event.type === "unanswered" || event.type === "cancelled")
      return this.ofRequest(event.id);
    if (event.type !== "message") return undefined;
    const { id, method, params } = event.message;
    if (event.direction === "sent")
      return method === "notifications/cancelled" ? this.ofRequest(at(params, "requestId")) : undefined;
    if (method === "notifications/progress") return this.byProgressToken.get(at(params, "progressToken"));
    return method === undefined ? this.ofRequest(id) : undefined;
  }
}
