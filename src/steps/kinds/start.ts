import { basename } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { command, port, refineWith, url, word } from "../../config/schema-parts.js";
import { HttpClient } from "../../connection/http-client.js";
import { describeExit } from "../../core/describe-exit.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict, TestFailed } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { DEFAULT_LIMITS } from "../../core/limits.js";
import { checkRegExp, toRegExp } from "../../core/operators.js";
import { reportTo } from "../../core/request-owner.js";
import { lastLines, shellLine, show } from "../../core/text.js";
import { TimeLimitedRegExp } from "../../core/time-limited-regexp.js";
import { ChildProcessGroup } from "../../environment/child-process-group.js";
import { isListening, isListeningAt } from "../../environment/ports.js";
import { awaitReady } from "../../environment/readiness.js";
import { findingOf } from "../../rules/rule.js";
import { serviceExit } from "../../rules/service-exit.js";
import { defineStep } from "../step.js";
import { fillCommand, launchOf, SLOW_TIMEOUT } from "./run.js";

const readySchema = z
  .strictObject({
    port: port.optional().describe("Waits until something listens on this port."),
    url: url.optional().describe("Waits until this URL responds with a 2xx status."),
    log: word
      .optional()
      .describe(
        "Waits until a line of the service's output contains this text, or matches it as a regular expression. Plain words match only from the start of a word.",
      ),
  })
  .superRefine(refineWith((ready) => (Object.keys(ready).length === 1 ? undefined : "give one of port, url and log")));

const UNRECORDED = { emit() {}, overflow() {}, limits: DEFAULT_LIMITS };

async function answers(address: string): Promise<boolean> {
  const client = new HttpClient(new URL(address), {}, UNRECORDED);
  const response = await client
    .exchange({ method: "GET", headers: {}, signal: AbortSignal.timeout(1000) })
    .catch(() => undefined);
  client.close();
  return response !== undefined && response.status >= 200 && response.status < 300;
}

function lineTest(log = ""): (line: string) => boolean {
  // Plain words must match at the start of a word. Otherwise "ready" would match "Address already in use".
  if (/^\p{L}[\p{L}\d ]*$/u.test(log)) {
    const words = new RegExp(`(?<!\\p{L})${log}`, "u");
    return (line) => words.test(line);
  }
  const pattern = checkRegExp(log) ? undefined : toRegExp(log);
  const search = new TimeLimitedRegExp();
  return (line) => line.includes(log) || (pattern !== undefined && search.run(pattern, line, () => pattern.test(line)));
}

export const startStep = defineStep({
  key: "start",
  timeout: SLOW_TIMEOUT,
  shape: {
    start: command.describe(
      "Starts this command as a background service, and waits until it is `ready`. If the service exits before that, the step fails at once and shows its output. The service is stopped after teardown.",
    ),
    ready: readySchema
      .optional()
      .describe(
        "How to tell that the service is ready. Give one of `port`, `url` and `log`. For any other condition, add a `run` step with `poll`.",
      ),
  },
  fill: ({ start, ready }, variables) => ({
    start: fillCommand(start, variables),
    ready: ready && (variables.value(ready) as JsonObject),
  }),
  describe: ({ start }) => ({ subject: shellLine([start].flat().map(String)) }),
  async run({ start, ready: { port, url, log } = {} }, attempt) {
    const { session, deadline, unmet, call } = attempt;
    if (url ? await isListeningAt(new URL(url)) : port && (await isListening(Number(port)))) {
      throw new NoVerdict(`${url ?? `port ${port}`} answers before its service was started`, {
        fix: "Stop what listens there, or use a free port: ${port.NAME}.",
      });
    }
    const launch = launchOf(start, attempt);
    const child = await ChildProcessGroup.start(launch, session.scope.run.limits);
    session.services.push(child);
    const name = basename(launch.command[0] ?? "");
    const output = session.environment.workspace.outputOf(name);
    const holds = lineTest(log);
    // Lines are queued and tested in the wait loop, not in the listener, since a slow pattern throws.
    const untested: string[] = [];
    let waiting = log !== undefined;
    for (const stream of [child.stdout, child.stderr]) {
      stream.listen((line) => {
        output.add(line);
        if (waiting) untested.push(line);
      });
    }
    const isLogged = () =>
      log === undefined ||
      [...untested.splice(0), child.stdout.unfinished, child.stderr.unfinished].some((line) =>
        holds(stripVTControlCharacters(line)),
      );
    const state = await awaitReady(
      child,
      () => (url ? answers(url) : port ? isListening(Number(port)) : isLogged()),
      deadline,
    ).finally(() => {
      waiting = false;
    });
    const evidence = () => lastLines(output.since()) || "it printed nothing";
    if (state !== "ready") {
      const awaited = url ?? (port ? `port ${port}` : `the line ${show(log)}`);
      const message =
        state === "exited"
          ? `the service ${describeExit(await child.exited)} before it was ready`
          : `the service was not ready within ${formatDuration(deadline.limitMs)}: no sign of ${awaited}`;
      unmet.push({ at: ["start"], message, evidence: evidence() });
      throw new TestFailed(message);
    }
    child.exited.then((exit) => {
      if (exit.after || exit.code === 0) return;
      const finding = findingOf(serviceExit, {
        subject: name,
        message: `the service ${describeExit(exit)}`,
        evidence: evidence(),
      });
      reportTo({ ...session.scope.host.owner, step: call.owner.step }, finding);
    });
    return { text: output.since(), data: { pid: child.pid }, result: { pid: child.pid } };
  },
});
