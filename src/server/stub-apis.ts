import type { IncomingMessage, ServerResponse } from "node:http";
import type { RealApis, RecordedTests } from "../backends/real-apis.js";
import type { Project } from "../config/project.js";
import { hasRecordedBackend, originsOf, type Settings, type Stub } from "../config/settings.js";
import type { Variables } from "../config/variables.js";
import type { BackendRequest, Unmatched } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import { formatSize } from "../core/limits.js";
import { isOrigin } from "../core/origin.js";
import { type OwningTest, reportTo } from "../core/request-owner.js";
import { shortList } from "../core/text.js";
import { type BackendReply, type ReceivedRequest, readRequest, sendReply } from "../environment/backend-http.js";
import type { Listener } from "../environment/loopback.js";
import { startStubServer } from "../environment/stub-server.js";
import { certificateRefusal, unreachedOrigin } from "../rules/backends.js";
import type { Scope } from "../runner/scope.js";
import { type BackendOutcome, BackendTraffic } from "./backend-traffic.js";
import { Stubs } from "./stubs.js";
import type { TestEnvironment } from "./test-environment.js";

const errorReply = (status: number, error: string): BackendReply => ({
  status,
  headers: { "content-type": "application/json" },
  body: JSON.stringify({ error }),
});
const NO_MATCH = errorReply(501, "no stub matches this request");

/** Throws `InvalidInput` if these settings replay a broken recording. `testFile` is absent for a command without suites. */
export async function checkRecordings(all: Settings[], testFile: string | undefined, project: Project): Promise<void> {
  if (all.some(hasRecordedBackend)) (await import("../backends/recording-files.js")).readRecordings(testFile, project);
}

/** The backends of one workspace. How they answer depends on the test that is running. */
export class StubApis {
  readonly traffic: BackendTraffic;
  private readonly running = new Map<string, Listener>();
  private readonly stubs: Stubs;
  private realApis?: RealApis;
  private current!: { settings: Settings; variables: Variables };

  /** Without `tests`, as in the global set-up, nothing is recorded or replayed. */
  constructor(
    private readonly scope: Scope,
    private readonly environment: TestEnvironment,
    private readonly tests?: RecordedTests,
  ) {
    this.stubs = new Stubs(environment.workspace.path);
    this.traffic = new BackendTraffic(scope, environment);
  }

  /** Switches to the backends of `settings`, and starts any that is not yet running. */
  async use(settings: Settings, variables: Variables): Promise<void> {
    const { environment } = this;
    this.current = { settings, variables };
    if (settings.backends.size + environment.origins.size === 0) return;
    for (const [name, { real }] of settings.backends) {
      if (real) this.realApis ??= await this.loadRealApis();
      if (isOrigin(name) || this.running.has(name)) continue;
      const listener = await startStubServer(
        (request, response) => this.serve(name, request.url ?? "", request, response),
        (request, why) => this.refuse(name, request, why),
      );
      this.running.set(name, listener);
      variables.bindings.builtIn.set(`backend.${name}`, listener.url);
    }
    if (this.tests && hasRecordedBackend(settings)) this.realApis?.beginRecorded(this.scope.activeOwner.test);
    await environment.startProxy(settings);
    environment.proxy?.handleWith({
      serve: (...request) => this.serve(...request),
      refused: (...refusal) => this.refuse(...refusal),
      distrusted: (origin, alert) => {
        this.traffic.reach(origin);
        // A client that has accepted the certificate before also hangs up, when its request is cancelled.
        if (!alert && this.traffic.used.has(origin)) return;
        reportTo(this.scope.activeOwner, certificateRefusal(origin, alert));
      },
    });
  }

  /** The requests since the last `reset`. Returns `undefined` if there is no such backend. */
  requestsTo(name: string): BackendRequest[] | undefined {
    return this.running.has(name) || this.environment.origins.has(name) ? this.traffic.requestsTo(name) : undefined;
  }

  /** Between tests: clears the requests and the use counts of the test's own stubs. The workspace's stubs keep their counts. */
  reset(): void {
    if (this.traffic.received.length === 0) return;
    this.traffic.clear();
    this.stubs.keepUsesOf([...this.environment.settings.backends.values()].flatMap(({ stubs }) => stubs));
  }

  close(): void {
    for (const listener of this.running.values()) void listener.close();
    this.realApis?.save();
  }

  /** Whether a stub has answered a request. */
  wasUsed(stub: Stub): boolean {
    return this.stubs.wasUsed(stub);
  }

  /** For a test that failed without any request: a note on each origin that no client came for. */
  unreached(): Finding[] {
    const { settings } = this.current;
    const { command, create } = settings.server;
    return (this.traffic.received.length === 0 ? originsOf(settings) : [])
      .filter((origin) => !this.traffic.wasReached(origin))
      .map((origin) => ({
        ...unreachedOrigin(origin, (command ?? create) !== undefined),
        location: settings.backends.get(origin)?.place.locate(true),
      }));
  }

  explain(fault: Finding): Finding {
    return this.traffic.explain(fault);
  }

  private async loadRealApis(): Promise<RealApis> {
    const { RealApis } = await import("../backends/real-apis.js");
    const { scope, environment, tests = {} } = this;
    const { project, variables } = environment;
    const values = { workspace: variables.text("${workspace}"), unique: variables.text("${unique}") };
    const userEnvironment = () => ({ ...project.env, ...environment.ownEnvironment() });
    return new RealApis({ scope, project, tests, values, userEnvironment });
  }

  private refuse(name: string, request: BackendRequest, why: string): void {
    this.traffic.add(name, request, this.scope.activeOwner)({ status: NO_MATCH.status, unmatched: { nearest: [why] } });
  }

  async serve(
    name: string,
    target: string,
    message: IncomingMessage,
    response: ServerResponse,
    sender: "server" | "view" = "server",
  ): Promise<void> {
    const received = await readRequest(message, target, this.environment.project.limits.backendBodySize);
    const owner = this.scope.activeOwner;
    const log = this.traffic.add(name, received.request, owner, sender);
    try {
      await this.respond({ origin: name, received, response, test: owner.test }, log);
    } catch (error) {
      (owner.test.ended ? this.scope.host : owner.test).stoppedBy(error, owner.step);
      if (response.headersSent) response.destroy();
      else sendReply(response, errorReply(502, "the backend failed"));
    }
  }

  /** The stubs answer first, and then the recording or the real API. */
  private async respond(
    exchange: { origin: string; received: ReceivedRequest; response: ServerResponse; test: OwningTest },
    log: (outcome: BackendOutcome) => void,
  ): Promise<void> {
    const { origin: name, received, response } = exchange;
    const { settings, variables } = this.current;
    const backend = settings.backends.get(name);
    const send = (reply: BackendReply, from?: BackendOutcome["from"]) => {
      log({ status: reply.failure ? 0 : reply.status, failure: reply.failure, from });
      sendReply(response, reply);
    };
    const refuse = (unmatched: Unmatched) => {
      log({ status: NO_MATCH.status, unmatched });
      sendReply(response, NO_MATCH);
    };
    if (!received.body) return refuse(this.tooLarge());
    if (!backend && isOrigin(name))
      return refuse({
        kind: "unnamed-origin",
        nearest: [`the named origins are ${shortList([...this.environment.origins])}`],
      });
    const stubbed = this.stubs.answer(backend?.stubs ?? [], received.request, variables);
    if (!("nearest" in stubbed)) return send(stubbed);
    const { realApis } = this;
    if (!backend?.real || !realApis) return refuse(stubbed);
    if (realApis.isLive(backend.real))
      return realApis.forward(exchange, backend.real, (status) => log({ status, from: "real API" }));
    const recorded = realApis.recordedReply(exchange, backend.real);
    if (!Array.isArray(recorded)) return send(recorded, "recording");
    refuse({ kind: "unrecorded", nearest: recorded, location: backend.place.locate(true) });
  }

  private tooLarge(): Unmatched {
    const limit = formatSize(this.environment.project.limits.backendBodySize);
    return { kind: "too-large", nearest: [`its body is larger than ${limit}`] };
  }
}
