// The tests that judge a load as a whole.

import { setTimeout as sleep } from "node:timers/promises";
import { Deadline } from "../core/deadline.js";
import { formatLatency } from "../core/duration.js";
import type { LoadResult } from "../core/load-events.js";
import { count } from "../core/text.js";
import type { ChildProcessGroup } from "../environment/child-process-group.js";
import { commonest, usageOf } from "../environment/resource-usage.js";
import { latencyThreshold } from "../rules/load.js";
import { findingOf } from "../rules/rule.js";
import type { TestRun } from "../runner/test-run.js";
import type { Resource } from "./growth.js";
import type { Observations } from "./leak-check.js";
import { leakVerdict } from "./leak-verdict.js";

/** How long files and processes get to close once the load has ended. */
const SETTLE_MS = 5000;
/** These open a session. They are gated only if the tests send nothing else. */
const HANDSHAKE = ["initialize", "server/discover", "tools/list"];

/** Returns what a pass shows. */
export async function judgeLeaks(
  test: TestRun,
  resources: Resource[],
  observations: Observations,
  processes: ChildProcessGroup[],
): Promise<string[]> {
  const notes: string[] = [];
  for (const resource of resources) {
    const seen = observations[resource];
    if (resource !== "memory" && (await isReleased(resource, seen, processes, test.owner.signal))) continue;
    const { finding, unclear, note } = leakVerdict(
      resource,
      seen,
      resource === "memory" ? [] : commonest(processes, resource),
    );
    if (unclear && test.spec.policy.strict) test.addCause({ reason: unclear });
    else test.skipped ??= unclear;
    if (note) notes.push(note);
    if (!finding) continue;
    test.report(finding);
    // A process holds files, so a leak of processes would be reported twice.
    break;
  }
  return notes;
}

/** Whether the files or processes that built up go away once the server is idle. Then they were work in progress. */
async function isReleased(
  resource: Resource,
  seen: Observations[Resource],
  processes: ChildProcessGroup[],
  signal: AbortSignal,
): Promise<boolean> {
  const rose = Object.values(seen).find(({ state, staysUp }) => state !== "level" || staysUp);
  const before = rose?.readings[0]?.[resource];
  if (!rose || before === undefined) return false;
  for (const deadline = new Deadline(SETTLE_MS); ; await sleep(100)) {
    const usage = usageOf(processes);
    if (usage.processes > 0 && usage[resource] <= before + Math.max(0, rose.growth) / 4) return true;
    if (deadline.passed || signal.aborted || usage.processes === 0) return false;
  }
}

export function judgeLatency(test: TestRun, { tools, methods }: LoadResult, maxP95Ms: number): void {
  const own = [...tools, ...methods.filter(({ name }) => !HANDSHAKE.includes(name))];
  const gated = own.length > 0 ? own : methods;
  if (gated.length === 0) test.skipped = "no request was measured";
  for (const { name, p95Ms, medianMs, maxMs, requests } of gated.filter(({ p95Ms }) => p95Ms > maxP95Ms))
    test.report(
      findingOf(latencyThreshold, {
        subject: name,
        message: `the 95th percentile of ${name} is ${formatLatency(p95Ms)}, above ${formatLatency(maxP95Ms)}`,
        evidence: `${count(requests, "request")}; the median is ${formatLatency(medianMs)}, and the slowest took ${formatLatency(maxMs)}`,
      }),
    );
}
