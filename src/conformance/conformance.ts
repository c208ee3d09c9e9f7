import type { Connection } from "../connection/connection.js";
import { answerOf, type BridgeHandler, HttpBridge } from "../connection/http-bridge.js";
import type { CallOptions } from "../connection/requester.js";
import { callFor } from "../connection/requester.js";
import type { ServerLink } from "../connection/server-link.js";
import { StreamableHttp } from "../connection/streamable-http.js";
import { Deadline } from "../core/deadline.js";
import { InvalidInput, TestSkipped } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { type Json, textAt } from "../core/json.js";
import { nearest } from "../core/nearest-name.js";
import type { Owner } from "../core/request-owner.js";
import { reportTo } from "../core/request-owner.js";
import { clip } from "../core/text.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import { conformance } from "../rules/conformance.js";
import { findingOf } from "../rules/rule.js";
import type { Group } from "../runner/test-group.js";
import type { TestRun } from "../runner/test-run.js";
import { commandGroups } from "../server/command-tests.js";
import type { ServerPlan, Session } from "../server/session.js";
import { type Runner, runScenario, type Scenario } from "./runner.js";

export interface Choice {
  named: string[];
  all: boolean;
  rerun(scenario: string, revision?: string): string[];
}

/** The runner starts a new Node process for each scenario, and gives each 30 s. */
const RUNNER_ALLOWANCE_MS = 45_000;

/** One test for each scenario of the official runner, in each revision. */
export function planConformance(runner: Runner, plan: ServerPlan, choice: Choice): Group<Session>[] {
  const names = runner.scenarios.map(({ name }) => name);
  const unknown = choice.named.filter((name) => !names.includes(name));
  if (unknown.length > 0)
    throw new InvalidInput(
      ...unknown.map((name) => ({ message: `--scenario: unknown scenario "${name}"`, fix: nearest(name, names) })),
    );
  const scenarios = runner.scenarios.filter(({ name }) => choice.named.length === 0 || choice.named.includes(name));
  const forced = choice.all || choice.named.length > 0;
  const tests = scenarios.map((scenario) => ({
    name: scenario.name,
    rerun: (revision?: string) => choice.rerun(scenario.name, revision),
    skip: needsFixtures(scenario) && !forced ? "it needs the runner's own fixture tools" : undefined,
    run: (session: Session, { owner }: TestRun) => test(runner, scenario, session, owner, forced),
  }));
  return commandGroups("conformance", plan, tests, (session) => session);
}

async function test(
  runner: Runner,
  scenario: Scenario,
  session: Session,
  owner: Owner,
  forced: boolean,
): Promise<void> {
  const { server, environment } = session;
  await server.revive();
  const connection = await server.connection(owner);
  const { revision, capabilities } = connection.handshake;
  const { url, headers, credentials } = connection.link.target;
  // The runner accepts only a Streamable HTTP URL, and no headers.
  const direct =
    connection.link.rpc.transport.name === "http" &&
    Object.keys(headers).length === 0 &&
    !credentials &&
    !url?.username;
  const lacking = forced ? [] : undeclared(scenario, capabilities);
  if (!scenario.revisions.some((each) => each === revision || each === "extension"))
    throw new TestSkipped(`it is not for ${revision}`);
  if (lacking.length > 0) throw new TestSkipped(`the server does not declare ${lacking.join(" or ")}`);
  if (!direct && isAboutHttp(scenario.name))
    throw new TestSkipped("it would test wiretrial's HTTP bridge instead of the server");
  const timeoutMs = environment.timeoutMs;
  // Two processes of one server may compete for a port or a lock.
  if (!url) await server.release();
  const bridge = direct ? undefined : bridgeTo(session, connection, owner, timeoutMs);
  try {
    const address = bridge ? await bridge.listen() : `${url}`;
    const deadline = new Deadline(timeoutMs + RUNNER_ALLOWANCE_MS, owner.signal);
    const checks = await runScenario(
      runner,
      scenario,
      address,
      revision,
      { cwd: environment.workspace.folder, env: environment.project.env },
      deadline,
    );
    report(
      checks.filter((check) => direct || !isAboutHttp(textAt(check, "id") ?? "")),
      scenario,
      session,
      owner,
    );
  } finally {
    await bridge?.close();
  }
}

/** Over stdio, each client of the bridge gets its own server process. Over HTTP, all use the running server. */
function bridgeTo(
  { server, scope }: Session,
  { link: first }: Connection,
  owner: Owner,
  timeoutMs: number,
): HttpBridge {
  const startDeadline = () => server.startCall(owner).deadline;
  const openLink = async () => {
    // Start-up and shutdown are judged once, on the first connection.
    const link = server.link(
      ({ subject }) => subject !== "stdout" && subject !== "shutdown",
      (target) => (first.client ? { ...target, launch: undefined } : target),
    );
    scope.defer(() => link.close(true));
    await link.open(startDeadline());
    if (first.rpc.transport.name === "sse") await link.useSse(startDeadline());
    return link;
  };
  const call = () => callFor(owner, Math.max(timeoutMs, startDeadline().limitMs));
  return new HttpBridge(async (pass) => linkHandler(await openLink(), pass, call));
}

function report(checks: Json[], { name }: Scenario, { server }: Session, owner: Owner): void {
  const statuses = checks.map((check) => textAt(check, "status"));
  for (const [index, check] of checks.entries()) {
    if (statuses[index] !== "FAILURE" && statuses[index] !== "WARNING") continue;
    const description = textAt(check, "description");
    const details = {
      subject: name,
      server: server.label,
      severity: statuses[index] === "FAILURE" ? ("error" as const) : ("warning" as const),
      message: clip(`${textAt(check, "id")}: ${textAt(check, "errorMessage") ?? description}`, 600),
      evidence: description && `the check: ${clip(description, 400)}`,
      source: textAt(check, "specReferences", 0, "url"),
    };
    reportTo(owner, findingOf(conformance, details));
  }
  // The runner adds a check of the messages' shape to every scenario, even to one that found nothing to test.
  const judged = checks.some(
    (check, index) =>
      ["SUCCESS", "FAILURE", "WARNING"].includes(`${statuses[index]}`) && textAt(check, "id") !== "wire-schema-valid",
  );
  if (!judged) throw new TestSkipped("the runner found nothing to check");
}

/** The scenarios that suit any server, each with the capabilities that it needs. All others call the runner's own fixtures. */
const GENERAL = new Map<string, string[]>([
  ["server-initialize", []],
  ["server-session-lifecycle", []],
  ["server-sse-multiple-streams", ["tools"]],
  ["dns-rebinding-protection", []],
  ["http-header-validation", ["tools"]],
  ["ping", []],
  ["logging-set-level", ["logging"]],
  ["tools-list", ["tools"]],
  ["resources-list", ["resources"]],
  ["prompts-list", ["prompts"]],
  ["sep-2164-resource-not-found", ["resources"]],
  ["caching", ["tools", "resources", "prompts"]],
]);

/** Scenarios and checks about HTTP itself. Behind the bridge, they would test the bridge instead of the server. */
const ABOUT_HTTP = /session|sse-|dns-|header|^server-stateless$/;

const isAboutHttp = (id: string) => ABOUT_HTTP.test(id);

const needsFixtures = ({ name }: Scenario) => !GENERAL.has(name);

function undeclared({ name }: Scenario, capabilities: JsonObject): string[] {
  return GENERAL.get(name)?.filter((capability) => !capabilities[capability]) ?? [];
}

/** Forwards one bridge client's messages over a link of its own, where they are logged and watched like ours. */
function linkHandler(
  link: ServerLink,
  pass: (message: JsonObject) => undefined,
  call: () => CallOptions,
): BridgeHandler {
  const { rpc } = link;
  rpc.onNotification = pass;
  rpc.onRequest = pass;
  return {
    post: (message) => rpc.post(message),
    async request(method, params, stateless) {
      const headers = stateless && params ? mirroredHeaders(method, params) : undefined;
      const reply = await rpc.request(method, params, { ...call(), headers });
      const revision = method === "initialize" ? textAt(reply.result, "protocolVersion") : undefined;
      if (revision && rpc.transport instanceof StreamableHttp) rpc.transport.negotiated(revision);
      return answerOf(reply);
    },
    close: () => link.close(true),
  };
}
