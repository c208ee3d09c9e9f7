// What is judged only once a test in code has ended, and how its runner is told.

import type { Layer } from "../config/settings.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import { type Finding, toLogged } from "../core/finding.js";
import { explain } from "../report/error-message.js";
import type { TestRun } from "../runner/test-run.js";
import { countedStubs, unusedStubFinding } from "../server/unused-stubs.js";
import type { TestContext } from "../steps/test-context.js";

/** How a test in code ended. */
export interface CodeTestEnd {
  /** A failure that the test runner has not seen yet. */
  error?: string;
  /** Text to append to an error that the test runner already has. */
  footer: string;
  /** The test's folder, if it is kept. */
  kept?: string;
}

/** A test that its runner passed has proved nothing if a call was not awaited, or if its set-up or server failed. */
export function requireProof(test: TestRun, waitingFor: string | undefined, setupError: unknown): void {
  if (waitingFor)
    test.stoppedBy(
      new NoVerdict(`the test ended while a call was still waiting: ${waitingFor}`, {
        fix: "Put `await` before the call.",
      }),
    );
  else if (setupError && test.faults.length === 0)
    test.stoppedBy(setupError instanceof TestFailed ? new NoVerdict(setupError.message) : setupError);
}

/** Checks only the test's own stubs. A stub in a `shared` layer may be meant for another test. */
export function unusedStubsOf({ settings, session }: TestContext, shared: Layer[]): Finding[] {
  const own = settings.layers.filter((layer) => !shared.includes(layer));
  return countedStubs(settings, own)
    .filter((stub) => !session.backends.wasUsed(stub))
    .map(unusedStubFinding);
}

/** What the runner has yet to hear. */
interface Untold {
  faults: Finding[];
  causes: TestRun["causes"];
  notes: Finding[];
  stderr?: string;
  /** The error of a call has shown stderr already. */
  wasRejected: boolean;
  waiting?: string;
  kept?: string;
}

export function describeEnd(untold: Untold, redact: (text: string) => string): CodeTestEnd {
  const { faults, causes, notes, stderr, wasRejected, waiting, kept } = untold;
  const footer = explain(notes.map(toLogged), [], {
    waiting,
    stderr: wasRejected && !waiting ? undefined : stderr,
    kept,
  });
  const error = faults.length + causes.length > 0 ? explain(faults.map(toLogged), causes, { stderr, kept }) : undefined;
  return { error: error && redact(error), footer: redact(footer), kept };
}
