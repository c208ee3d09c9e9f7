import { literal } from "../config/variable-syntax.js";
import type { Deadline } from "../core/deadline.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import { type Finding, identityOf } from "../core/finding.js";
import type { Json } from "../core/json.js";
import { takeCaptures } from "../expectations/capture.js";
import type { Observation } from "../expectations/observation.js";
import { SETTLE_MS } from "../runner/test-group.js";
import type { TestEnvironment } from "../server/test-environment.js";
import { capturesIn, type Fault, type FuzzAction, type ValueOrigin } from "./actions.js";
import type { FuzzSession } from "./fuzz-session.js";
import { isSuccess } from "./judges/failure-text.js";
import { SEEN_ON_STDERR } from "./judges/internal-error.js";
import { play } from "./send-action.js";
import { captureName, templateOf } from "./templates.js";

/** A fault as it appeared in a replay. */
export interface Replayed extends Fault {
  /** The earlier calls of the replay that got an error. */
  failed: Set<FuzzAction>;
  /** The reply to the last action. */
  reply?: Observation;
  /** The server had seen nothing before these actions. */
  fresh: boolean;
}

/** How long after a reply we wait for a crash, or for a write in the background. */
const LATE_EFFECT_MS = 150;

/** Replays actions in a new workspace. */
export class Replayer {
  /** How many servers it has started. */
  starts = 0;
  private fuzzSession?: FuzzSession;
  /** The last action of the last replay got an error. */
  private wasRefused = false;

  constructor(
    private readonly newSession: () => FuzzSession,
    private readonly first: TestEnvironment,
    /** How long to wait for a reply that is expected not to come. */
    private readonly shortTimeoutMs: number,
    /** A replay is given up when this has passed. */
    private readonly deadline: Deadline,
  ) {}

  /** Checks whether the actions reproduce a fault. Unless `fresh` is set, a server on which nothing was written is reused. */
  async replay(fault: Fault, actions: FuzzAction[], fresh: boolean): Promise<Replayed | undefined> {
    const { rule } = fault.finding;
    const attempt = () => this.attempt(fault, actions, fresh, rule === "no-response" ? this.shortTimeoutMs : Infinity);
    // Writes that are sent at once may miss each other by chance, but those that were refused will be refused again.
    return (await attempt()) ?? (rule === "lost-update" && !this.wasRefused ? attempt() : undefined);
  }

  /** Replays on a new server, and waits for each reply as long as the first run did. */
  confirm(fault: Fault, actions: FuzzAction[]): Promise<Replayed | undefined> {
    return this.attempt(fault, actions, true, Infinity);
  }

  private async attempt(
    fault: Fault,
    actions: FuzzAction[],
    fresh: boolean,
    waitMs: number,
  ): Promise<Replayed | undefined> {
    if (this.deadline.passed) return undefined;
    if (fresh || fault.atShutdown) await this.close();
    const isNew = !this.fuzzSession;
    this.fuzzSession ??= this.newSession();
    try {
      if (isNew) {
        this.starts++;
        await this.fuzzSession.open();
      }
      const replayed = await this.playAll(fault, actions, this.fuzzSession, waitMs);
      return replayed && { ...replayed, fresh: isNew };
    } catch (error) {
      if (!(error instanceof TestFailed || error instanceof NoVerdict)) throw error;
      await this.close();
      return undefined;
    }
  }

  async close(): Promise<void> {
    const { fuzzSession } = this;
    this.fuzzSession = undefined;
    await fuzzSession?.abandon();
    await fuzzSession?.scope.close("never");
  }

  private async playAll(
    { finding: wanted, atShutdown }: Fault,
    actions: FuzzAction[],
    fuzzSession: FuzzSession,
    waitMs: number,
  ) {
    const { variables } = fuzzSession.session.environment;
    const [captures, made, failed] = [capturesIn(actions), [] as ValueOrigin[], new Set<FuzzAction>()];
    const localize = (value: Json) => variables.value(templateOf(value, this.first, made));
    const usualMs = fuzzSession.timeoutMs;
    fuzzSession.timeoutMs = Math.min(usualMs, waitMs);
    // Wait around each call, so that a trace which comes late is not blamed on the next.
    fuzzSession.settleMs = wanted.variant === SEEN_ON_STDERR ? SETTLE_MS : 0;
    const played: FuzzAction[] = [];
    let finding: Finding | undefined;
    let reply: Observation | undefined;
    let used = atShutdown;
    const takeWanted = () => fuzzSession.take().find((each) => isSame(each, wanted));
    for (const action of actions) {
      // Let earlier writes finish, so that their changes are not blamed on the read.
      if (wanted.rule === "read-only-wrote" && used && action === actions.at(-1))
        await fuzzSession.pause(LATE_EFFECT_MS);
      reply = await play(action, { fuzzSession, localize, isShrinking: true });
      played.push(action);
      if (reply?.error) failed.add(action);
      used ||=
        action.kind === "call" ? action.target.effect !== "reads" && isSuccess(reply) : action.kind !== "request";
      for (const source of captures.filter(({ call }) => action.kind === "call" && call.id === action.id)) {
        const { capture = "" } = source;
        const { values } = takeCaptures(
          { value: typeof capture === "string" ? literal(capture) : capture },
          reply ?? { text: "" },
          variables,
        );
        if (!values.has("value")) continue;
        made.push(source);
        variables.bindings.captures.set(captureName(made, source), values.get("value") ?? null);
      }
      finding = takeWanted();
      if (finding || fuzzSession.lost || this.deadline.passed) break;
    }
    if (!finding) await fuzzSession.pause(wanted.rule === "process-crash" ? LATE_EFFECT_MS : SETTLE_MS);
    if (atShutdown) await fuzzSession.session.server.stop();
    finding ??= takeWanted();
    fuzzSession.timeoutMs = usualMs;
    this.wasRefused = reply !== undefined && !isSuccess(reply);
    if (used || fuzzSession.lost || wanted.rule === "read-only-wrote") await this.close();
    return finding && { finding, actions: played, atShutdown, failed, reply };
  }
}

function isSame(finding: Finding, wanted: Finding): boolean {
  // One race may lose a write in one run, and damage the store in the next.
  if (wanted.rule === "lost-update") return finding.rule === wanted.rule && finding.subject === wanted.subject;
  // Compare only the rule for these: a late crash is first blamed on the next call, and a leak's command names a workspace.
  const loose = ["process-crash", "leaked-process"].includes(wanted.rule);
  return loose ? finding.rule === wanted.rule : identityOf(finding) === identityOf(wanted);
}
