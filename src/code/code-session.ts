import { setTimeout as sleep } from "node:timers/promises";
import type { Offer } from "../connection/client-capabilities.js";
import { InvalidInput } from "../core/errors.js";
import type { Scope } from "../runner/scope.js";
import { SETTLE_MS } from "../runner/test-group.js";
import type { RevisionChoice } from "../server/revisions.js";
import type { ServerPlan } from "../server/session.js";
import { lockOf, openSession, type Session } from "../server/session.js";
import type { Step } from "../steps/step.js";
import { offerFor } from "../steps/step.js";
import type { TestContext } from "../steps/test-context.js";
import { coverageObserver } from "../suite/coverage/observer.js";

/** Code cannot declare which notifications it will wait for, so we subscribe to all that the server offers. */
const AWAITED = ["message", "tools/list_changed", "prompts/list_changed", "resources/list_changed"].map(
  (name) => `notifications/${name}`,
);

/** What a call's answers may need us to offer, with its name in a message and the setting that offers it. */
const SCRIPTED = [
  ["elicitation", "elicitation", "client.elicitation in the config to a default answer"],
  ["sampling", "sampling", "client.sampling in the config to a default answer"],
  ["samplingTools", "sampling with tools", "client.sampling in the config to { tools: true }"],
] as const;

/** Servers that start at one fixed address cannot run side by side. */
const addresses = new Map<string, Mutex>();

/** A workspace and its server for tests in code: one test's own, or shared by those of a file. */
export class CodeSession {
  /** Tests that share the session run one at a time. */
  readonly mutex = new Mutex();
  /** The capabilities that the calls' scripted answers need, on top of the `client` settings. */
  private readonly offer: Offer;
  /** Set once the set-up has run. */
  opened?: Session;
  private used = false;
  private starting?: Promise<Session>;

  constructor(
    readonly scope: Scope,
    private readonly plan: ServerPlan,
    private readonly about: {
      name: string;
      suite: string;
      file?: string;
      revisionChoice: RevisionChoice;
      apps?: boolean;
    },
  ) {
    this.offer = { awaited: AWAITED, apps: about.apps };
  }

  /** `signal` interrupts the set-up, if this is the call that runs it. */
  session(signal: AbortSignal): Promise<Session> {
    this.starting ??= this.open(signal);
    return this.starting;
  }

  /**
   * Offers the capabilities that a step's answers need. The older era declares them only in the handshake, so the server is
   * restarted for that, which is allowed only before the first request.
   */
  async offerFor(step: Step, { session: { server } }: TestContext): Promise<void> {
    const [needed, offered] = step.fields.answer ? [offerFor([step]), server.offer()] : [];
    const lacking = SCRIPTED.filter(([kind]) => needed?.[kind] && !offered?.[kind]);
    const mustRestart = lacking.length > 0 && server.connections.some(({ stateless }) => !stateless);
    const [, name, setting] = lacking[0] ?? [];
    if (mustRestart && this.used) {
      throw new InvalidInput({
        message: `the server was not offered ${name} when the connection opened`,
        fix: `Set ${setting}, or make this the first call.`,
      });
    }
    for (const [kind] of lacking)
      for (const offer of [this.offer, ...server.connections.map((connection) => connection.offer)]) offer[kind] = true;
    if (mustRestart) await server.stop();
    this.used = true;
  }

  /** Waits for the set-up, and for faults that follow the last message. The scope may be closed after this. */
  async settle(): Promise<void> {
    await this.starting?.catch(() => {});
    if (this.used && !this.plan.settings.server.create) await sleep(SETTLE_MS);
  }

  private async open(signal: AbortSignal): Promise<Session> {
    const { plan, scope } = this;
    const lock = plan.settings.server.command && lockOf(plan.settings, plan);
    if (lock) {
      const mutex = addresses.get(lock) ?? new Mutex();
      addresses.set(lock, mutex);
      scope.defer(await mutex.acquire());
    }
    const tests = { file: this.about.file };
    const session = await openSession(scope, { ...plan, ...this.about, offer: this.offer, tests }, signal);
    this.opened = session;
    scope.defer(() => codeCoverage.onTestsEnd?.(session));
    return session;
  }
}

class Mutex {
  private last = Promise.resolve();

  /** Waits for all earlier holders, and returns the function that releases the lock. */
  acquire(): Promise<() => void> {
    const before = this.last;
    let end!: () => void;
    this.last = new Promise((resolve) => {
      end = resolve;
    });
    return before.then(() => end);
  }
}

/** Tests in code always log what they use, since `wiretrial report --coverage` asks only afterwards. */
export const codeCoverage = coverageObserver({ listOnce: true });
