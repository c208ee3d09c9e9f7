import type { Emit } from "../connection/transport.js";
import type { BackendRequest, WireEvent } from "../core/events.js";
import { type Finding, withEvidence } from "../core/finding.js";
import type { Json } from "../core/json.js";
import { REDACTED } from "../core/redactor.js";
import { type Owner, reportTo } from "../core/request-owner.js";
import { clip, count, show } from "../core/text.js";
import { judgeBackendRequest } from "../rules/backends.js";
import type { Scope } from "../runner/scope.js";
import type { TestEnvironment } from "./test-environment.js";

/** What became of a request. */
export type BackendOutcome = Pick<WireEvent & { type: "backend" }, "status" | "failure" | "from" | "unmatched">;

/** Keeps, logs and judges the requests that the backends of one workspace get. */
export class BackendTraffic {
  /** The requests since the last `clear`, in order. */
  readonly received: { backend: string; request: BackendRequest }[] = [];
  private readonly reached = new Set<string>();
  /** The backends that have ever had a request. */
  readonly used = new Set<string>();
  private emit?: Emit;

  constructor(
    private readonly scope: Scope,
    private readonly environment: TestEnvironment,
  ) {}

  requestsTo(name: string): BackendRequest[] {
    return this.received.flatMap(({ backend, request }) => (backend === name ? request : []));
  }

  clear(): void {
    this.received.length = 0;
    this.reached.clear();
  }

  /** Notes that a client has come for a backend, even if it then made no request. */
  reach(name: string): void {
    this.reached.add(name);
  }

  wasReached(name: string): boolean {
    return this.reached.has(name);
  }

  /** Adds the latest request to the failure of a call, since a retry loop or a wrong URL shows nowhere else. */
  explain(fault: Finding): Finding {
    const last = this.received.at(-1);
    if (!last || !fault.request || !["expectation", "no-response"].includes(fault.rule)) return fault;
    const { method, path, query } = last.request;
    const sent = clip(`${method} ${path}${Object.keys(query).length > 0 ? ` with the query ${show(query)}` : ""}`, 300);
    const traffic = `the backends received ${count(this.received.length, "request")}; the last was ${sent}`;
    return withEvidence(fault, traffic);
  }

  /** Call this as a request arrives. Returns the function that logs it, once its outcome is known. */
  add(
    name: string,
    request: BackendRequest,
    owner: Owner,
    sender: "server" | "view" = "server",
  ): (outcome: BackendOutcome) => void {
    this.received.push({ backend: name, request });
    this.reach(name);
    this.used.add(name);
    this.learnSecrets(name, request);
    const calls = sender === "server" ? this.callsInFlight() : [];
    const [call] = new Set(calls.map(({ tool }) => tool)).size === 1 ? calls : [];
    const findings = judgeBackendRequest({ backend: name, request, tool: call?.tool, tokens: this.callerTokens() });
    const during = call && calls.length === 1 ? { connection: call.connection, id: call.id } : undefined;
    return (outcome) => {
      this.emit ??= this.scope.watch("backends");
      this.emit({ type: "backend", name, request, ...outcome, during }, owner);
      for (const finding of findings) reportTo(owner, finding);
    };
  }

  private learnSecrets(name: string, { headers, path }: BackendRequest): void {
    const { redactor } = this.environment.project;
    // A replay gives the server the placeholder as its token.
    for (const [header, value] of Object.entries(headers))
      if (!`${value}`.includes(REDACTED)) redactor.addNamed({ [header]: `${value}` });
    // A whole URL may be a secret, as a webhook's is. Its path is stored apart from its origin, where it would not be found.
    const masked = /^\**/.exec(redactor.mask(name + path))?.[0].length ?? 0;
    if (masked > name.length) redactor.add(path.slice(1, masked - name.length), "a secret URL");
  }

  /** Our requests that a server has not yet answered, each with the definition of its tool. */
  private callsInFlight() {
    return [...this.scope.connections].flatMap(([connection, state]) =>
      [...state.pending]
        .filter(({ method }) => method !== "subscriptions/listen")
        .map((request) => ({ connection, id: request.id, tool: state.tools.get(state.toolOf(request) ?? "") })),
    );
  }

  /** A token that the server was also given in its settings is its own, so it may send it anywhere. */
  private callerTokens(): string[] {
    const { callerTokens, settings, variables } = this.environment;
    const { command = [], env } = settings.server;
    const own: Json[] = [...command, ...Object.values({ ...settings.env, ...env })].map((each) => each ?? "");
    return callerTokens.all.filter((token) => !own.some((each) => variables.lenient.text(each).includes(token)));
  }
}
