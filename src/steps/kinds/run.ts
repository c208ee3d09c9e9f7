import { dirname } from "node:path";
import { command } from "../../config/schema-parts.js";
import { type Command, wordsOf } from "../../config/split-command.js";
import type { Variables } from "../../config/variables.js";
import { describeExit } from "../../core/describe-exit.js";
import { formatDuration } from "../../core/duration.js";
import { TestFailed } from "../../core/errors.js";
import { parseData } from "../../core/json-data.js";
import { lastLines, shellLine } from "../../core/text.js";
import type { Launch } from "../../environment/child-process-group.js";
import { runToEnd } from "../../environment/run-to-end.js";
import type { Observation } from "../../expectations/observation.js";
import { type Attempt, defineStep } from "../step.js";

export const SLOW_TIMEOUT = "5m";

/** A command is split first, so that no value can add a word to it. */
export function fillCommand(template: Command, variables: Variables): string[] {
  return wordsOf(template).map((word) => variables.text(word));
}

/** A step's command runs in the workspace. A relative program path is resolved against the folder of the step's file. */
export function launchOf(words: Command, { session: { environment }, step, variables }: Attempt): Launch {
  const { file } = step.place.source;
  const command = environment.locate([words].flat().map(String), file ? dirname(file) : environment.project.root);
  return { command, cwd: environment.workspace.path, env: environment.commandEnvironment(variables) };
}

export async function observeCommand(
  launch: Launch,
  { session, deadline, unmet, step }: Attempt,
): Promise<Observation> {
  const { exit, stdout, stderr } = await runToEnd(launch, deadline, {
    adopt: (child) => session.services.push(child),
    limits: session.scope.run.limits,
  });
  const output = [lastLines(stdout), lastLines(stderr)].filter(Boolean).join("\n") || undefined;
  const evidence = output ?? "it printed nothing";
  if (!exit || exit.signal) {
    // A timeout or a signal always fails the step, even if the test expects an error.
    const message = `the command ${exit ? describeExit(exit) : `did not finish within ${formatDuration(deadline.limitMs)}`}`;
    unmet.push({ at: [step.kind.key], message, evidence });
    throw new TestFailed(message);
  }
  const views = { text: stdout, data: parseData(stdout), result: { exitCode: exit.code, stderr }, output };
  return exit.code === 0
    ? views
    : {
        ...views,
        evidence,
        error: { description: `the exit code ${exit.code}`, extraText: stderr, code: exit.code ?? undefined },
      };
}

export const runCommandStep = defineStep({
  key: "run",
  timeout: SLOW_TIMEOUT,
  shape: {
    run: command.describe(
      "Runs this command in the workspace, without a shell. `text` is its stdout, `data` is its stdout parsed as JSON, and `result` has `exitCode` and `stderr`. A non-zero exit code is an error that `expect` can match. A signal or a timeout never counts as the expected error.",
    ),
  },
  fill: ({ run }, variables) => ({ run: fillCommand(run, variables) }),
  describe: ({ run }) => ({ subject: shellLine([run].flat().map(String)) }),
  run: ({ run }, attempt) => observeCommand(launchOf(run, attempt), attempt),
});
