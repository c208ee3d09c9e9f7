// When growth counts as a leak, for each resource of the server.

import type { ResourceUsage } from "../environment/resource-usage.js";
import type { Reading } from "./monitor.js";
import { type Trend, trendOf } from "./trend.js";

export type Resource = keyof ResourceUsage;
export type Unit = "requests" | "closedSessions" | "abandonedSessions";

export const RESOURCES: Resource[] = ["memory", "descriptors", "processes"];

const MB = 1e6;

interface Thresholds {
  /** Growth by less than this, for each request or each session, is too small to tell from none. */
  resolution: { request: number; session: number };
  /** What a server at rest may vary by. */
  noise: number;
  /** What a healthy server may gain steadily before it levels off. */
  slack: number;
  /** Steady growth by this much is a leak at once. Less has to last for the whole check. */
  decisive: number;
  /** What one more client may cost. */
  perClient: number;
}

const THRESHOLDS: Record<Resource, Thresholds> = {
  memory: {
    resolution: { request: 1000, session: 20_000 },
    noise: 2 * MB,
    slack: 24 * MB,
    decisive: 800 * MB,
    perClient: 2 * MB,
  },
  descriptors: { resolution: { request: 0.001, session: 0.02 }, noise: 4, slack: 40, decisive: 2000, perClient: 5 },
  processes: { resolution: { request: 0.001, session: 0.02 }, noise: 2, slack: 20, decisive: 150, perClient: 2 },
};

/** These runtimes let garbage pile up before they collect it, which looks like a leak until they do. */
const LAZY_COLLECTORS = /^(node|nodejs|bun|deno|java|dotnet)(\.exe)?$/;
const LAZY_SLACK = 200 * MB;
/** Their free heap can take up about this much of a leak before the process grows. */
const LAZY_FREE_HEAP = 15 * MB;
/** Under `--rate`, a stall calls for many clients. A leak first fills the heap that they leave behind. */
const FREED_BY_CLIENT = 100_000;
/** Without enough work for a leak of this many times the resolution to show, nothing is called level. */
const LARGE_LEAK = 10;

/** What a call that is not read-only may store: a record, and its arguments several times over, as objects and indexes hold them. */
const STORED = { perCall: 3000, perByte: 6 };

export interface Growth extends Trend {
  resource: Resource;
  unit: Unit;
  /** `level` and `leak` are final. `growing` is a leak if it lasts. */
  state: "level" | "unclear" | "growing" | "leak";
  /** It is level only if what the tests may have stored is left out. */
  byStoredData: boolean;
  /** In the second half it rose by more than the noise, however little that is. Free heap can hide the first half's growth. */
  staysUp: boolean;
  /** It has grown by as much as a leak must, however unevenly. */
  isLarge: boolean;
  /** It still rose in the second half, by a fair share of all its growth. */
  stillRises: boolean;
  readings: Reading[];
}

/** `programs` are those of the server's processes. */
export function growthOf(readings: Reading[], resource: Resource, unit: Unit, programs: string[]): Growth | undefined {
  const { resolution, noise, slack: usual, decisive, perClient } = THRESHOLDS[resource];
  const isMemory = resource === "memory";
  const isLazy = isMemory && programs.some((each) => LAZY_COLLECTORS.test(each));
  const [slack, free] = isLazy ? [LAZY_SLACK, LAZY_FREE_HEAP] : [usual, noise];
  const unseen = free + (isMemory ? departedClients(readings) * FREED_BY_CLIENT : 0);
  const stored = ({ writes, writtenBytes }: Reading) =>
    isMemory ? writes * STORED.perCall + writtenBytes * STORED.perByte : 0;
  const trend = (value: (reading: Reading) => number) =>
    trendOf(readings.map((reading) => ({ work: reading[unit], value: value(reading) })));
  const [seen, explained] = [
    trend((reading) => reading[resource]),
    trend((reading) => stored(reading) + reading.clients * perClient),
  ];
  if (!seen || !explained) return undefined;
  const rest = {
    ...seen,
    growth: seen.growth - Math.max(0, explained.growth),
    lateGrowth: seen.lateGrowth - Math.max(0, explained.lateGrowth),
  };
  const least = resolution[unit === "requests" ? "request" : "session"];

  const isLevel = ({ lateGrowth, lateWork }: Trend) =>
    lateWork * least * LARGE_LEAK >= unseen && lateGrowth <= Math.max(noise, lateWork * least);
  const isLarge = rest.growth >= slack;
  const grows = seen.steady && isLarge;
  const state = grows ? (rest.growth >= decisive ? "leak" : "growing") : isLevel(rest) ? "level" : "unclear";
  const byStoredData = state === "level" && !isLevel(seen);
  const stillRises = rest.lateGrowth > Math.max(noise, rest.growth / 3);
  return {
    ...seen,
    resource,
    unit,
    state,
    byStoredData,
    staysUp: seen.risesLate && rest.lateGrowth > noise,
    isLarge,
    stillRises,
    readings,
  };
}

/** Only clients with sessions count, since the others share one connection. */
function departedClients(readings: Reading[]): number {
  const last = readings.at(-1);
  return last?.closedSessions ? Math.max(...readings.map(({ clients }) => clients)) - last.clients : 0;
}

/** How much of the resource each unit of work costs. */
export const costOf = ({ growth, work }: Trend) => growth / work;

export const endsOf = ({ readings }: Growth) => [readings[0], readings.at(-1)] as [Reading, Reading];

/** How many of `unit` a part of the check had. */
export function done(growth: Growth, unit: Unit): number {
  const [first, last] = endsOf(growth);
  return last[unit] - first[unit];
}

/** How many of `unit` there were for each unit of the part's own work. */
export const ratio = (growth: Growth, unit: Unit) => done(growth, unit) / done(growth, growth.unit);

/** What each session would cost, if the few sessions among all those requests had caused the growth. */
export const costIfSessions = (requests: Growth) => costOf(requests) / ratio(requests, "closedSessions");
