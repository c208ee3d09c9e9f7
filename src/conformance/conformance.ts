import { Bridge } from "../connection/bridge.js";
import type { Connection } from "../connection/connection.js";
import { guestOn } from "../connection/link-guest.js";
import { Deadline } from "../core/deadline.js";
import { InvalidInput, Skipped } from "../core/errors.js";
import { type Json, textAt } from "../core/json.js";
import { nearest } from "../core/nearest.js";
import { clip } from "../core/text.js";
import { conformance } from "../rules/conformance.js";
import { findingOf } from "../rules/rule.js";
import type { Group } from "../runner/group.js";
import { commandGroups } from "../suite/command-groups.js";
import type { ServerPlan, Session } from "../suite/session.js";
import { type Runner, runScenario, type Scenario } from "./runner.js";
import { isAboutHttp, needsFixtures, undeclared } from "./scenarios.js";

export interface Choice {
  named: string[];
  all: boolean;
  rerun(scenario: string, revision?: string): string;
}

/** The runner starts a Node of its own for each scenario, and gives each 30 s. */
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
    run: (session: Session) => test(runner, scenario, session, forced),
  }));
  return commandGroups("conformance", plan, tests, (session) => session);
}

async function test(runner: Runner, scenario: Scenario, session: Session, forced: boolean): Promise<void> {
  const { server, site, stage } = session;
  await server.revive();
  const connection = await server.connection();
  const { revision, capabilities } = connection.opening;
  const { url, headers, credentials } = connection.link.target;
  // The runner takes a URL of Streamable HTTP, and no headers.
  const direct =
    connection.link.rpc.transport.name === "http" &&
    Object.keys(headers).length === 0 &&
    !credentials &&
    !url?.username;
  const lacking = forced ? [] : undeclared(scenario, capabilities);
  if (!scenario.revisions.some((each) => each === revision || each === "extension"))
    throw new Skipped(`it is not for ${revision}`);
  if (lacking.length > 0) throw new Skipped(`the server does not declare ${lacking.join(" or ")}`);
  if (!direct && isAboutHttp(scenario.name)) throw new Skipped("it would test our bridge in place of the server");
  const timeoutMs = site.timeoutMs;
  // Two processes of one server may fight over a port or a lock.
  if (!url) await server.release();
  const bridge = direct ? undefined : bridgeTo(session, connection, timeoutMs);
  try {
    const address = bridge ? await bridge.listen() : `${url}`;
    const deadline = new Deadline(timeoutMs + RUNNER_ALLOWANCE_MS, stage.signal);
    const checks = await runScenario(runner, scenario, address, revision, site.workspace.folder, deadline);
    report(
      checks.filter((check) => direct || !isAboutHttp(textAt(check, "id") ?? "")),
      scenario,
      session,
    );
  } finally {
    await bridge?.close();
  }
}

/** Over stdio each client of the bridge gets a process of its own. Over HTTP they join the one that runs. */
function bridgeTo({ server, stage }: Session, { link: first }: Connection, timeoutMs: number): Bridge {
  const openLink = async () => {
    // Start-up and shutdown are judged once, on the first connection.
    const link = server.link(
      ({ subject }) => subject !== "stdout" && subject !== "shutdown",
      (target) => (first.client ? { ...target, launch: undefined } : target),
    );
    stage.defer(() => link.close(true));
    await link.open(server.startDeadline());
    if (first.rpc.transport.name === "sse") await link.useSse(server.startDeadline());
    return link;
  };
  const deadline = () => new Deadline(Math.max(timeoutMs, server.startDeadline().limitMs), stage.signal);
  return new Bridge(async (pass) => guestOn(await openLink(), pass, deadline));
}

function report(checks: Json[], { name }: Scenario, { stage, server }: Session): void {
  const statuses = checks.map((check) => textAt(check, "status"));
  for (const [index, check] of checks.entries()) {
    if (statuses[index] !== "FAILURE" && statuses[index] !== "WARNING") continue;
    const description = textAt(check, "description");
    const sighting = {
      subject: name,
      server: server.label,
      severity: statuses[index] === "FAILURE" ? ("error" as const) : ("warning" as const),
      message: clip(`${textAt(check, "id")}: ${textAt(check, "errorMessage") ?? description}`, 600),
      evidence: description && `the check: ${clip(description, 400)}`,
      source: textAt(check, "specReferences", 0, "url"),
    };
    stage.trial.report(findingOf(conformance, sighting));
  }
  // The runner adds a check of the messages' shape to every scenario, even to one that found nothing to test.
  const judged = checks.some(
    (check, index) =>
      ["SUCCESS", "FAILURE", "WARNING"].includes(`${statuses[index]}`) && textAt(check, "id") !== "wire-schema-valid",
  );
  if (!judged) throw new Skipped("the runner found nothing to check");
}
