import { listAll } from "../connection/lists.js";
import { Failed, NoVerdict, type Problem } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { isObject, type JsonObject } from "../core/json.js";
import { isReadOnly, type Lists } from "../protocol/contract.js";
import { LIST_NAMES, LISTS } from "../protocol/messages.js";
import type { Expectation } from "../suite/expectation-flaws.js";
import { unfiled } from "../suite/files/place.js";
import { judge } from "../suite/judge.js";
import type { Observation } from "../suite/observation.js";
import { lackedBy } from "../suite/openings.js";
import { parseStep } from "../suite/parse-step.js";
import { runStep } from "../suite/run-step.js";
import { beginTest } from "../suite/run-test.js";
import type { Session } from "../suite/session.js";
import type { Draft } from "./drafts.js";
import type { Sample } from "./expectation.js";
import type { Sieve } from "./sieve.js";

/** Unless `timeout` is set. A first suite should be quick, and each step is sent several times. */
const PATIENCE = "5s";

const LONGEST_REASON = 160;

/** What came of sending a draft once. With none of these, it does not apply in this revision. */
export interface Rehearsal {
  sample?: Sample;
  /** Why it makes no test as it is. */
  trouble?: string;
  /** A rule that the server broke. Skipping the test would hide that. */
  fault?: string;
}

/** What the server lists to a client that offers what a suite does. */
export async function listsOf({ server }: Session): Promise<Lists> {
  const connection = await server.connection();
  const lists: Lists = { tools: [], resources: [], templates: [], prompts: [] };
  for (const name of LIST_NAMES) {
    if (!connection.opening.capabilities[LISTS[name].capability]) continue;
    lists[name] = (await listAll(connection, name, { deadline: server.startDeadline() })).items.filter(isObject);
  }
  return lists;
}

/** Sends a draft as a suite would. What goes wrong is for the suite to show, so it is no finding of this run. */
export async function rehearse(draft: Draft, session: Session, sieve: Sieve): Promise<Rehearsal> {
  const { server, site } = session;
  const { settings, scope } = site;
  const problems: Problem[] = [];
  const step = parseStep(unfiled({ ...draft.step, timeout: settings.timeout ?? PATIENCE }), undefined, problems);
  if (!step) return { trouble: problems[0]?.message };
  const faults: Finding[] = [];
  const misses: Finding[] = [];
  let reply: Observation | undefined;
  server.judges = (finding) => {
    if ((settings.rules[finding.rule] ?? finding.severity) === "error") faults.push(finding);
    return false;
  };
  session.observer = {
    tried({ observation }) {
      reply = observation;
    },
    conclude() {},
  };
  const test = { session, settings, scope, onMiss: (miss: Finding) => misses.push(miss) };
  let stopped: string | undefined;
  try {
    await beginTest(test);
    if (lackedBy((await server.connection()).opening.revision, [step])) return {};
    if (!(await maySend(draft.step, session))) return { trouble: "not always listed, or not always marked read-only" };
    await runStep(step, test);
  } catch (error) {
    if (!(error instanceof Failed || error instanceof NoVerdict)) throw error;
    stopped = misses.find(({ message }) => message.includes("asked for"))?.message;
    stopped ??= reply?.error ? `it gave an error: ${reply.text || reply.error.description}` : error.message;
  }
  if (faults.some(({ variant }) => variant === "timeout" || variant === "task-unfinished")) {
    // It may still be at work, and would keep the next call waiting.
    await server.stop();
    return { trouble: `it took over ${step.timeout}` };
  }
  const [fault] = faults.map(({ rule, message }) => sieve.prose(`${rule}: ${message}`));
  if (stopped !== undefined || !reply)
    return { fault, trouble: sieve.prose(stopped || "it gave no reply", LONGEST_REASON) };
  const observation = reply;
  const { text, data, result } = observation;
  const holds = (expect: JsonObject) =>
    judge(scope.matcher(expect) as Expectation, observation, { durationMs: 0 }).length === 0;
  return { fault, sample: { views: sieve.template({ text, data, result }) as JsonObject, holds } };
}

/** A list may change between two starts, or two calls, so the mark counts as it is now. */
async function maySend({ tool }: JsonObject, { server, site }: Session): Promise<boolean> {
  if (tool === undefined) return true;
  const tools = await (await server.connection()).tools({ deadline: server.startDeadline() });
  return isReadOnly(tools.get(site.scope.text(tool)) ?? {});
}
