import { setTimeout as sleep } from "node:timers/promises";
import type { Offer } from "../connection/offer.js";
import { InvalidInput } from "../core/errors.js";
import { at, type JsonObject, listAt } from "../core/json.js";
import { SETTLE_MS } from "../runner/group.js";
import { Stage } from "../runner/stage.js";
import type { Trial } from "../runner/trial.js";
import type { Ask } from "../suite/agents.js";
import { lockOf } from "../suite/plan.js";
import type { Opening } from "../suite/server.js";
import { openSession, type Session } from "../suite/session.js";
import type { CodePlan } from "./plan-code.js";
import type { ProcessRun } from "./process-run.js";
import { Turns } from "./turns.js";

/** Code cannot say ahead which notifications it will wait for, so all that the server declares are asked for. */
const AWAITED = ["message", "tools/list_changed", "prompts/list_changed", "resources/list_changed"].map(
  (name) => `notifications/${name}`,
);

/** Servers that start at one fixed address cannot run side by side. */
const addresses = new Map<string, Turns>();

/** A workspace and its server for tests in code: one test's own, or shared by those of a file. */
export class Room {
  readonly stage: Stage;
  readonly trials = new Set<Trial>();
  /** Tests that share it go one at a time. */
  readonly turns = new Turns();
  /** What calls have scripted, on top of `client`. */
  private readonly offer: Offer = { awaited: AWAITED };
  private used = false;
  private opening?: Promise<Session>;

  constructor(
    private readonly plan: CodePlan,
    { run }: ProcessRun,
    host: Trial,
    private readonly about: { name: string; suite: string; opening: Opening; ask?: Ask },
  ) {
    this.stage = new Stage(run, host);
    this.trials.add(host);
  }

  session(): Promise<Session> {
    this.opening ??= this.open();
    return this.opening;
  }

  /** Offers what a step's answers need. The older era declares that once, so it can be redone only before any request. */
  async offerFor({ answer }: JsonObject, { server, site }: Session): Promise<void> {
    const scripted = (["elicitation", "sampling"] as const).filter((kind) =>
      listAt(answer).some((each) => at(each, kind) !== undefined),
    );
    const lacking = scripted.filter((kind) => !this.offer[kind] && site.settings.client[kind] === undefined);
    const connection = lacking.length > 0 && server.isOpen ? await server.connection() : undefined;
    if (connection && !connection.stateless && this.used) {
      const fix = `Set client.${lacking[0]} in the config to a default answer, or make this the first call.`;
      throw new InvalidInput({
        message: `the server was not offered ${lacking.join(" or ")} when the connection opened`,
        fix,
      });
    }
    for (const kind of lacking) for (const offer of [this.offer, connection?.offer ?? {}]) offer[kind] = true;
    if (connection && !connection.stateless) await server.stop();
    this.used = true;
  }

  async close(settle = true): Promise<void> {
    const { stage, plan } = this;
    await this.opening?.catch(() => {});
    if (this.used && !plan.settings.server.create) await sleep(SETTLE_MS);
    stage.signal = stage.run.signal;
    await stage.close();
    if (settle) await stage.settleWorkspace([...this.trials]);
  }

  private async open(): Promise<Session> {
    const { plan, stage } = this;
    const lock = plan.settings.server.command && lockOf(plan.settings, plan);
    if (lock) {
      const turns = addresses.get(lock) ?? new Turns();
      addresses.set(lock, turns);
      stage.defer(await turns.take());
    }
    return openSession(stage, { ...plan, ...this.about, steps: [], offer: this.offer });
  }
}
