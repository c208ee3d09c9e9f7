import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Skipped } from "../core/errors.js";
import type { TestInfo } from "../core/events.js";
import { type RunContext, Stage } from "./stage.js";
import { type Policy, Trial } from "./trial.js";

export interface Test<Session> {
  info: TestInfo;
  policy: Policy;
  skip?: string;
  run(session: Session, trial: Trial): Promise<void>;
}

/** Tests that run in order on one stage. */
export interface Group<Session = unknown> {
  tests: Test<Session>[];
  /** Where tests share a server: the test that answers for its start-up and shutdown. */
  host?: Pick<Test<Session>, "info" | "policy">;
  /** Groups with the same lock never run at the same time. */
  lock?: string;
  open(stage: Stage): Promise<Session>;
}

/** Says when the tests that have not started should not. */
export interface Gate {
  reason(): string | undefined;
  failed(): void;
}

/** How long a verdict stays open for a doubled reply or a crash that follows the test's last message. */
export const SETTLE_MS = 10;

export async function runGroup<Session>(group: Group<Session>, run: RunContext, gate: Gate): Promise<void> {
  const host = group.host && new Trial(run.log, group.host.info, group.host.policy, true);
  const trials: Trial[] = [];
  let stage: Stage | undefined;
  let session: Promise<Session> | undefined;
  let settling: NodeJS.Timeout | undefined;
  const end = (trial?: Trial) => {
    trial?.end();
    if (trial?.outcome === "failed" || trial?.outcome === "errored") gate.failed();
  };
  for (const test of group.tests) {
    const trial = new Trial(run.log, test.info, test.policy);
    const skip = test.skip ?? gate.reason();
    if (skip !== undefined) trial.stoppedBy(new Skipped(skip));
    else {
      stage ??= new Stage(run, host ?? trial);
      stage.trial = trial;
      trial.begin();
      try {
        session ??= group.open(stage);
        const opened = await session;
        if (host) trial.restartClock();
        await test.run(opened, trial);
      } catch (error) {
        trial.stoppedBy(error);
      }
      trial.step = undefined;
      trial.stopClock();
      // stderr has a pipe of its own. What the server wrote there for this test must be read before the next begins.
      await (trial.outcome === "failed" ? sleep(SETTLE_MS) : nextTurn());
      if (trial.outcome === "failed" || trial.outcome === "errored") gate.failed();
    }
    // The next test need not wait for this verdict: its own replies follow whatever the server had still to say.
    end(trials.at(-1));
    trials.push(trial);
    if (host) settling = settling?.refresh() ?? setTimeout(() => end(trials.at(-1)), SETTLE_MS);
  }
  if (stage?.workspace) await sleep(SETTLE_MS);
  if (host) end(trials.at(-1));
  await stage?.close();
  await stage?.settleWorkspace(host ? [...trials, host] : trials);
  end(host ?? trials.at(-1));
}

export const countTests = (groups: Group[]) => groups.reduce((sum, { tests }) => sum + tests.length, 0);
