import { resolve } from "node:path";
import { earlyVariables } from "../config/project.js";
import { DEFAULT_TIMEOUT } from "../config/settings.js";
import { whenCancelled } from "../connection/requester.js";
import { NoVerdict } from "../core/errors.js";
import type { Run } from "../runner/run.js";
import { runSoleTest } from "../server/command-tests.js";
import { openSession, type ServerPlan } from "../server/session.js";
import type { TestEnvironment } from "../server/test-environment.js";
import type { ConversationSaver } from "./conversation-saver.js";
import { RecordingProxy } from "./proxy/proxy.js";
import { proxyStdio, type StdioClient } from "./proxy/stdio-proxy.js";

export interface RecordOptions {
  /** The port for HTTP clients, or else the streams of the one stdio client. */
  clients: number | Pick<StdioClient, "input" | "output">;
  /** Ends the recording. That is its usual end, so the run does not count as interrupted. */
  stop: AbortSignal;
  /** Prints a line of our own on stderr. */
  say(line: string): void;
  /** Prints a line of the server's stderr, which hosts keep in their logs. */
  passOn(line: string): void;
  createSaver?(environment: TestEnvironment): ConversationSaver;
}

/** Watches the conversation as one test. */
export async function record(run: Run, plan: ServerPlan, options: RecordOptions): Promise<void> {
  const { clients, stop, say, passOn } = options;
  run.log.onFailure = (failure) => say(`${failure}. The conversation goes on, but the rest of its timeline is lost.`);
  run.log.listen((event) => {
    if (event.type === "finding") say(`${event.finding.severity} ${event.finding.rule}: ${event.finding.message}`);
  });
  await runSoleTest(run, plan, { name: "the conversation", order: 0 }, async (scope) => {
    const session = await openSession(scope, { ...plan, name: "record", suite: "record", revisionChoice: {} }, stop);
    const saver = options.createSaver?.(session.environment);
    const proxy = new RecordingProxy(session, { ...scope.host.owner, signal: stop }, () => {
      const save = saver?.connection();
      return (event) => (event.type === "stderr" ? passOn(event.text) : save?.(event));
    });
    if (typeof clients === "number") {
      const listener = await proxy.listen(clients);
      say(`recording at ${listener.url}; press Ctrl-C to stop`);
      await Promise.race([whenCancelled(stop), proxy.serverExited]);
      await listener.close();
    } else await proxy.serveStdio({ ...clients, stop, watchesFirst: saver !== undefined });
    const lost = saver?.finish();
    if (lost) scope.host.stoppedBy(new NoVerdict(lost));
    proxy.requireConnected();
  });
}

/** Connects a host to its stdio server with no log, no workspace and no rules, for when nothing at all can be written. */
export async function passThrough(
  { project, settings }: ServerPlan,
  client: StdioClient,
  passOn: RecordOptions["passOn"],
): Promise<void> {
  const variables = earlyVariables(project, settings.vars);
  const { command = [], origin, cwd, env } = settings.server;
  const launch = {
    command: command.map((word) => variables.text(word)),
    cwd: cwd ? resolve(cwd.folder, variables.text(cwd.path)) : (origin?.folder ?? project.cwd),
    env: { ...project.env, ...variables.texts({ ...settings.env, ...env }) },
  };
  const ignore = () => {};
  await proxyStdio(launch, client, {
    limits: project.limits,
    timeoutMs: variables.duration(settings.timeout ?? DEFAULT_TIMEOUT),
    connect: () => (event) => event.type === "stderr" && passOn(event.text),
    onHeaders: ignore,
    onEnded: ignore,
    onMissed: ignore,
  });
}
