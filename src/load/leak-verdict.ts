// Turns what the leak check saw into findings, or into a sentence that says how much a pass proves.

import { formatDuration } from "../core/duration.js";
import type { Finding } from "../core/finding.js";
import { clip, count, formatBytes } from "../core/text.js";
import { abandonedSession, handleLeak, memoryLeak } from "../rules/load.js";
import { findingOf } from "../rules/rule.js";
import { costIfSessions, costOf, done, endsOf, type Growth, type Resource, ratio, type Unit } from "./growth.js";
import type { Observations } from "./leak-check.js";

const NAMES: Record<Resource, string> = {
  memory: "memory",
  descriptors: "open files and sockets",
  processes: "child processes",
};
const UNITS: Record<Unit, string> = {
  requests: "request",
  closedSessions: "closed session",
  abandonedSessions: "abandoned session",
};
/** The two parts of the check tell requests from sessions only if their mixes differ by at least this factor. */
const LEAST_CONTRAST = 2;

export interface LeakVerdict {
  finding?: Finding;
  /** Set if there is no verdict. */
  unclear?: string;
  /** What a pass shows. */
  note?: string;
}

/** `held` lists the commonest of the files or processes that the server has now. */
export function leakVerdict(resource: Resource, seen: Observations[Resource], held: [string, number][]): LeakVerdict {
  const { requests, closedSessions, abandonedSessions } = seen;
  const parts = [requests, closedSessions].filter((part) => part !== undefined);
  const kinds = held.map(([name, number]) => `${number} like this: ${clip(name, 200)}`);
  const leak = parts.find(({ state }) => state === "leak");
  if (leak) {
    const { message, subject } = describeLeak(leak, requests, closedSessions);
    const evidence = [...parts.map(describe), ...kinds].join("\n");
    return { finding: findingOf(resource === "memory" ? memoryLeak : handleLeak, { subject, message, evidence }) };
  }
  const finding = abandonedSessions?.staysUp
    ? findingOf(abandonedSession, {
        subject: NAMES[resource],
        message: `${NAMES[resource]} stay${resource === "memory" ? "s" : ""} in use after a client vanishes: ${each(resource, abandonedSessions.lateGrowth / abandonedSessions.lateWork, "abandonedSessions")}`,
        evidence: [describe(abandonedSessions), ...kinds].join("\n"),
      })
    : undefined;
  const unclear = parts.find(({ state }) => state !== "level");
  if (unclear || !requests) {
    const why = unclear
      ? `${describe(unclear)}. ${whyUnclear(unclear)}`
      : "the load was too short to tell. Double --duration";
    return { finding, unclear: `unclear: ${why}` };
  }
  return { finding, note: resource === "memory" ? describeLevel(requests, closedSessions) : undefined };
}

function whyUnclear({ isLarge }: Growth): string {
  return isLarge
    ? "That is enough for a leak, but the growth was uneven. Double --duration, or load one test at a time with --grep"
    : "That is too little for a leak, but it has not levelled off. Double --duration";
}

/**
 * Each cause predicts how much the part with many sessions grows. The predictions lie far apart, and a heap blurs each by some
 * factor, so the one that is nearer on a logarithmic scale wins.
 */
function describeLeak(leak: Growth, requests?: Growth, sessions?: Growth): Pick<Finding, "subject" | "message"> {
  const { resource } = leak;
  const finding = (cost: string) => ({
    subject: NAMES[resource],
    message: `${NAMES[resource]} ${resource === "memory" ? "grows" : "grow"} by ${cost}`,
  });
  const costIn = (part: Growth) => each(resource, costOf(part), part.unit);
  if (!requests || (!sessions && done(requests, "closedSessions") === 0)) return finding(costIn(leak));
  const ifSessions = costIfSessions(requests);
  const ifRequests = sessions ? costOf(requests) * ratio(sessions, "requests") : ifSessions;
  if (sessions && requests.growth <= 0) return finding(`${costIn(sessions)}; it follows closed sessions, not requests`);
  if (!sessions || ifSessions < LEAST_CONTRAST * ifRequests)
    return finding(
      `${costIn(requests)}, or ${each(resource, ifSessions, "closedSessions")}; this run could not tell which it follows`,
    );
  const followsSessions = costOf(sessions) > Math.sqrt(ifRequests * ifSessions);
  return finding(
    followsSessions
      ? `${costIn(sessions)}; it follows closed sessions, not requests`
      : `${costIn(requests)}; it follows requests, not sessions`,
  );
}

function each(resource: Resource, cost: number, unit: Unit): string {
  if (resource === "memory") return `${formatBytes(cost)} for each ${UNITS[unit]}`;
  return cost >= 0.75
    ? `${Number(cost.toPrecision(2))} for each ${UNITS[unit]}`
    : `1 for every ${count(Math.round(1 / cost), UNITS[unit])}`;
}

function describe(growth: Growth): string {
  const { resource, unit } = growth;
  const [first, last] = endsOf(growth);
  const [from, to] = [first, last].map((reading) =>
    resource === "memory" ? formatBytes(reading.memory) : reading[resource],
  );
  const sessions = unit === "abandonedSessions" ? unit : "closedSessions";
  const work = [
    count(done(growth, "requests"), "request"),
    done(growth, sessions) > 0 && count(done(growth, sessions), UNITS[sessions]),
  ];
  return `${NAMES[resource]} went from ${from} to ${to} in ${formatDuration(last.at - first.at)}, over ${work.filter(Boolean).join(" and ")}`;
}

function describeLevel(requests: Growth, sessions?: Growth): string {
  const [, { memory }] = endsOf(requests);
  if (requests.byStoredData || sessions?.byStoredData)
    return `Memory reached ${formatBytes(memory)}. The data that the tests' own calls stored could explain this growth. For a stricter check, set readOnlyHint on each tool that stores nothing.`;
  const work = [requests, sessions ?? []].flat().map((part) => count(done(part, part.unit), UNITS[part.unit]));
  return `Memory levelled off at ${formatBytes(memory)}, over ${work.join(" and ")}.`;
}
