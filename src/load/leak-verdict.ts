// Turns what the leak check saw into findings, or into a sentence that says how much a pass proves.

import { formatDuration } from "../core/duration.js";
import type { Finding } from "../core/finding.js";
import { clip, count, formatBytes } from "../core/text.js";
import { abandonedSession, handleLeak, memoryLeak } from "../rules/load.js";
import { findingOf } from "../rules/rule.js";
import { costOf, type Growth, type Resource, type Unit } from "./growth.js";
import type { Observations } from "./leak-check.js";
import type { Reading } from "./monitor.js";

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
    const why = unclear ? describe(unclear) : "the load was too short to judge";
    return { finding, unclear: `unclear: ${why}; a longer --duration may tell` };
  }
  return { finding, note: resource === "memory" ? describeLevel(requests, closedSessions) : undefined };
}

/** Both parts have requests and sessions, in different mixes, which gives two equations for the two costs. */
function describeLeak(leak: Growth, requests?: Growth, sessions?: Growth): Pick<Finding, "subject" | "message"> {
  const { resource } = leak;
  const grows = `${NAMES[resource]} ${resource === "memory" ? "grows" : "grow"} by`;
  const follows = (unit: Unit, cost: number, other?: string) => ({
    subject: NAMES[resource],
    message: `${grows} ${each(resource, cost, unit)}${other ? `; it follows ${UNITS[unit]}s, not ${other}` : ""}`,
  });
  const sessionsPerRequest = requests ? ratio(requests, "closedSessions") : 0;
  const requestsPerSession = sessions ? ratio(sessions, "requests") : 0;
  if (!requests || (sessionsPerRequest === 0 && !sessions)) return follows(leak.unit, costOf(leak));
  const overlap = sessionsPerRequest * requestsPerSession;
  if (!sessions || !(sessions.work > 0 && overlap * LEAST_CONTRAST < 1)) {
    const perRequest = costOf(requests);
    const either = `${each(resource, perRequest, "requests")}, or ${each(resource, perRequest / sessionsPerRequest, "closedSessions")}`;
    return { subject: NAMES[resource], message: `${grows} ${either}; this run could not tell which it follows` };
  }
  const perSession = (costOf(sessions) - requestsPerSession * costOf(requests)) / (1 - overlap);
  const perRequest = costOf(requests) - Math.max(0, perSession) * sessionsPerRequest;
  const followsSessions =
    leak === requests ? perSession * sessionsPerRequest > perRequest : perSession > perRequest * requestsPerSession;
  return followsSessions
    ? follows("closedSessions", perSession, "requests")
    : follows("requests", perRequest, "sessions");
}

const ends = ({ readings }: Growth) => [readings[0], readings.at(-1)] as [Reading, Reading];

function done(growth: Growth, unit: Unit): number {
  const [first, last] = ends(growth);
  return last[unit] - first[unit];
}

/** How many of `unit` there were for each unit of the part's own work. */
const ratio = (growth: Growth, unit: Unit) => done(growth, unit) / done(growth, growth.unit);

function each(resource: Resource, cost: number, unit: Unit): string {
  if (resource === "memory") return `${formatBytes(cost)} for each ${UNITS[unit]}`;
  return cost >= 0.75
    ? `${Number(cost.toPrecision(2))} for each ${UNITS[unit]}`
    : `1 for every ${count(Math.round(1 / cost), UNITS[unit])}`;
}

function describe(growth: Growth): string {
  const { resource, unit } = growth;
  const [first, last] = ends(growth);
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
  const [, { memory }] = ends(requests);
  if (requests.byStoredData || sessions?.byStoredData)
    return `Memory reached ${formatBytes(memory)}. It grows by no more than the tests' own calls may have stored. Mark tools that store nothing as read-only, for a stricter check.`;
  const work = [requests, sessions ?? []].flat().map((part) => count(done(part, part.unit), UNITS[part.unit]));
  return `Memory levelled off at ${formatBytes(memory)}, over ${work.join(" and ")}.`;
}
