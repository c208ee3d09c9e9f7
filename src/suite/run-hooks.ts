import { Failed, NoVerdict, Skipped } from "../core/errors.js";
import type { Observation } from "./observation.js";
import { runStep, type TestScope } from "./run-step.js";
import { registerSecrets } from "./secrets.js";
import { workspaceTemplates } from "./settings.js";
import { flatten, type Step } from "./step.js";
import { namesIn } from "./template.js";

/** Runs a step. If it captures what the settings use as a secret, its events are logged only once that is known. */
export function runSecretly(step: Step, test: TestScope): Promise<Observation> {
  const { settings, scope, session } = test;
  if (!step.capture && !step.children) return runStep(step, test);
  const captured = flatten([step]).flatMap(({ capture = {} }) => Object.keys(capture));
  const used = captured.length > 0 ? namesIn(workspaceTemplates(settings), settings.vars) : [];
  if (!captured.some((name) => used.includes(name))) return runStep(step, test);
  return session.stage.run.log.holdDuring(() =>
    runStep(step, test).finally(() => registerSecrets(settings, scope, session.site.project.redactor)),
  );
}

/** A step of set-up or teardown that falls short says nothing about the server, so it gives no verdict. */
async function runHookStep(step: Step, test: TestScope): Promise<void> {
  const { stage } = test.session;
  const problems: NoVerdict[] = [];
  const onMiss: TestScope["onMiss"] = ({ step: label, sent, message, evidence, fix, location }) => {
    problems.push(
      new NoVerdict(`${label} failed: ${message}`, {
        evidence: [sent, evidence].filter(Boolean).join("\n"),
        fix,
        location,
      }),
    );
  };
  try {
    await runSecretly(step, { ...test, onMiss });
  } catch (error) {
    const location = step.place.locate();
    if (error instanceof Failed)
      throw problems[0] ?? new NoVerdict(`${step.label} failed: ${error.message}`, { location });
    throw error instanceof NoVerdict
      ? new NoVerdict(error.message, { ...error.detail, location: error.detail.location ?? location })
      : error;
  } finally {
    stage.trial.step = undefined;
  }
}

export async function runSetup(steps: Step[], test: TestScope): Promise<void> {
  for (const step of steps) await runHookStep(step, test);
}

/** Runs every step, whatever became of the test and of the steps before it. Ctrl-C does not stop it. */
export async function runTeardown(steps: Step[], test: TestScope): Promise<void> {
  if (steps.length === 0) return;
  const { stage, server } = test.session;
  const { signal } = stage;
  stage.signal = new AbortController().signal;
  for (const step of steps) {
    try {
      await server.revive();
      await runHookStep(step, test);
    } catch (error) {
      if (!(error instanceof Skipped)) stage.trial.stoppedBy(error);
    }
  }
  stage.signal = signal;
}
