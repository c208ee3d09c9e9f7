import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { TestSkipped } from "../core/errors.js";
import type { RunContext } from "./scope.js";
import { openScope, type Scope } from "./scope.js";
import type { TestSpec } from "./test-run.js";
import { judgeAtOnce, type TestRun } from "./test-run.js";

export interface Test<Session> extends TestSpec {
  skip?: string;
  run(session: Session, test: TestRun): Promise<void>;
}

/** Tests that run in order on one scope. */
export interface Group<Session = unknown> {
  tests: Test<Session>[];
  /** For tests that share a server: the test that owns its start-up and shutdown. A group without a host has only one test. */
  host?: TestSpec;
  /** Groups with the same lock never run at the same time. */
  lock?: string;
  open(scope: Scope): Promise<Session>;
}

/** A group that is not in memory until its turn comes. */
export interface LazyGroup extends Pick<Group, "lock"> {
  /** How many tests it has. */
  size: number;
  load(): Promise<Group>;
}

/** Says when to skip the remaining tests, as after Ctrl-C or under `--bail`. */
export interface StopCondition {
  reason(): string | undefined;
  failed(): void;
}

/** How long a verdict stays open for a doubled reply or a crash that follows the test's last message. */
export const SETTLE_MS = 10;

export async function runGroup<Session>(group: Group<Session>, run: RunContext, stop: StopCondition): Promise<void> {
  const { host } = group;
  let scope: Scope | undefined;
  let session: Promise<Session> | undefined;
  /** The last test, whose verdict is still open. */
  let settling: TestRun | undefined;
  let timer: NodeJS.Timeout | undefined;
  const endSettling = () => {
    settling?.end();
    if (settling?.failureSummary) stop.failed();
  };
  for (const test of group.tests) {
    const skip = test.skip ?? stop.reason();
    if (skip !== undefined) {
      endSettling();
      judgeAtOnce(run.log, test, (skipped) => skipped.stoppedBy(new TestSkipped(skip)));
      continue;
    }
    const own = scope ?? openScope(run, host ? { ...host, logged: "on-failure" } : test);
    scope = own;
    const running = host ? own.beginTest(test) : own.host;
    await runTest(own, running, async () => {
      session ??= group.open(own);
      const opened = await session;
      if (host) running.restartClock();
      await test.run(opened, running);
    });
    if (running.failureSummary) stop.failed();
    // The next test need not wait for this verdict: any late message of the server arrives before that test's replies.
    endSettling();
    if (!host) continue;
    settling = running;
    timer = timer?.refresh() ?? setTimeout(endSettling, SETTLE_MS);
  }
  if (scope?.workspace) await sleep(SETTLE_MS);
  endSettling();
  await scope?.close();
  if (scope?.host.failureSummary) stop.failed();
}

/** Runs the body of a test that has begun. Whatever it throws becomes the test's outcome. */
export async function runTest(scope: Scope, test: TestRun, body: () => Promise<unknown>): Promise<void> {
  scope.activate(test.owner);
  try {
    await body();
  } catch (error) {
    test.stoppedBy(error);
  }
  test.stopClock();
  // stderr has a pipe of its own. What the server wrote there for this test must be read before the next begins.
  await (test.outcome === "failed" ? sleep(SETTLE_MS) : nextTurn());
}

export function countTests(groups: (Group | LazyGroup)[]): number {
  return groups.reduce((sum, group) => sum + ("load" in group ? group.size : group.tests.length), 0);
}
