import type { Variables } from "../config/variables.js";
import { StreamableHttp } from "../connection/streamable-http.js";
import type { BufferedRun, BufferedRuns } from "../runner/buffered-runs.js";
import type { TestRun, TestSpec } from "../runner/test-run.js";
import { Senders } from "../server/senders.js";
import type { Session } from "../server/session.js";
import { newUnique } from "../server/unique.js";
import type { SuiteTest } from "./select-tests.js";

/** What all clients share. */
export interface Target {
  session: Session;
  /** The variables as the set-up left them. */
  variables: Variables;
  runs: BufferedRuns;
}

/** One simulated user. Over HTTP it has its own session with the server, and otherwise it shares the one connection. */
export class Client {
  private readonly session: Session;

  constructor(private readonly target: Target) {
    const { server } = target.session;
    const own = target.session.environment.settings.server.url === undefined ? server : server.newClient();
    this.session = { ...target.session, server: own, senders: new Senders() };
  }

  get hasOwnSession(): boolean {
    return this.session.server !== this.target.session.server;
  }

  get isConnected(): boolean {
    return this.session.server.connections.length > 0;
  }

  set usesReplicas(uses: boolean) {
    this.session.server.usesReplicas = uses;
  }

  /** Forgets the captures of the last suite, and takes a new `${unique}`. */
  beginSuite(): void {
    this.session.variables = this.target.variables.fork({ unique: newUnique() });
  }

  /** `onConnected` is called just before the first step. */
  run(
    test: SuiteTest,
    { sink, onConnected }: Pick<TestSpec, "sink"> & { onConnected?(test: TestRun): void } = {},
  ): Promise<BufferedRun> {
    return this.target.runs.run(specOf(test, sink), async (running) => {
      await this.open(running);
      onConnected?.(running);
      await test.run(this.session, running);
    });
  }

  /** Opens a session and sends nothing more. A failure counts against `test`. */
  connect(test: SuiteTest, sink: TestSpec["sink"]): Promise<BufferedRun> {
    return this.target.runs.run(specOf(test, sink), (running) => this.open(running));
  }

  /** Ends the session as the protocol asks. Returns false if the server does not let clients end sessions. */
  async close(): Promise<boolean> {
    const transports = this.transports();
    if (this.hasOwnSession) await this.session.server.stop();
    return !transports.some(({ keepsSessions }) => keepsSessions);
  }

  /** Drops its sockets and says nothing, as a host that quits does. Returns whether the server had given it a session. */
  async vanish(): Promise<boolean> {
    const transports = this.transports().filter(({ session }) => session !== undefined);
    for (const transport of transports) transport.forgetSession();
    await this.close();
    return transports.length > 0;
  }

  /** Only if the tests have used the default caller, since the server may refuse that one. */
  private async open(running: TestRun): Promise<void> {
    if (this.hasOwnSession && this.target.session.server.isOpen) await this.session.server.connection(running.owner);
  }

  private transports(): StreamableHttp[] {
    return this.session.server.connections.flatMap(({ link: { rpc } }) =>
      rpc.transport instanceof StreamableHttp ? rpc.transport : [],
    );
  }
}

/** Without the rerun line, which takes time to write. The reported test has it. */
export function specOf({ info: { id, name, order }, policy }: SuiteTest, sink?: TestSpec["sink"]): TestSpec {
  return { info: { id, name, order }, policy, sink };
}
