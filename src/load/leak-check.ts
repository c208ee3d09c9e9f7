// The measured time gives a first look at the server's resources. Where that is unclear, the load goes on. Over HTTP, clients then
// open and close sessions as fast as they can, which shows whether growth follows requests or sessions, and last abandon them.

import { programsOf } from "../environment/resource-usage.js";
import type { Driver, SessionPattern } from "./driver.js";
import { costIfSessions, endsOf, type Growth, growthOf, RESOURCES, type Resource, type Unit } from "./growth.js";
import type { Monitor } from "./monitor.js";
import type { Stop } from "./supervisor.js";

// How long a part takes, in multiples of `--duration`, which counts here as a minute at most.
const SHORTEST = 0.25;
/** Growth that has lasted this long is a leak. Growth that goes on, but is small or uneven, is watched for longer. */
const USUAL = 2;
const LONGEST = 4;
const LONGEST_DURATION_MS = 60_000;
/** It takes at least this many to tell whether a known leak follows them. */
const ENOUGH_SESSIONS = 50;
/** Enough to measure their cost, and few enough for a server's own limit. */
const MAX_ABANDONED = 1000;
const ABANDONING_MS = 6000;

/** What each part of the check saw. A part is absent if it did not run, or had too few readings. */
export type Observations = Record<Resource, Partial<Record<Unit, Growth>>>;

export interface LeakCheck {
  monitor: Monitor;
  driver: Driver;
  durationMs: number;
  /** When clients stopped vanishing. */
  since: number;
  /** Whether clients have sessions to close, and whether the server keeps those that they abandon. */
  sessions: { closed: boolean; abandoned: boolean };
  /** Lets the load run until `isDone`, or for `ms`. Returns why the load had to stop, if it had to. */
  runFor(title: string, ms: number, isDone: () => boolean): Promise<Stop | undefined>;
}

export async function checkLeaks({
  monitor,
  driver,
  durationMs,
  since,
  sessions,
  runFor,
}: LeakCheck): Promise<Observations> {
  const observations: Observations = { memory: {}, descriptors: {}, processes: {} };
  const programs = programsOf(monitor.processes);
  const scale = Math.min(durationMs, LONGEST_DURATION_MS);
  const leaks = (resource: Resource) => Object.values(observations[resource]).some(({ state }) => state === "leak");

  /** If the known leak followed sessions, it would have outgrown any free heap by now. */
  function hasToldCause(growth: Growth): boolean {
    const { requests } = observations[growth.resource];
    if (requests?.state !== "leak" || growth.work < ENOUGH_SESSIONS) return false;
    return growth.work * costIfSessions(requests) >= 2 * endsOf(growth)[0][growth.resource];
  }

  /** Returns false if the load had to stop. */
  async function observe(unit: Unit, title: string, pattern?: SessionPattern): Promise<boolean> {
    const startedAt = performance.now();
    driver.pattern = pattern ?? driver.pattern;
    const look = () =>
      RESOURCES.map((resource) => growthOf(monitor.since(pattern ? startedAt : since), resource, unit, programs));
    const hasLasted = (times: number) => performance.now() - startedAt >= times * scale;
    const isDecided = (growth: Growth | undefined) => {
      if (growth && leaks(growth.resource)) return hasToldCause(growth) || hasLasted(USUAL);
      if (growth?.state === "level" || growth?.state === "leak") return true;
      // A heap grows in steps, so a large leak can pause for a while.
      return hasLasted(USUAL) && !(growth?.state === "unclear" && (growth.stillRises || growth.isLarge));
    };
    const abandonedBefore = monitor.latest?.abandonedSessions ?? 0;
    const hasAbandonedEnough = () =>
      driver.refusedSession ||
      (monitor.latest?.abandonedSessions ?? 0) - abandonedBefore >= MAX_ABANDONED ||
      (hasLasted(SHORTEST) && look().some((growth) => growth?.staysUp && growth.steady));
    const stop =
      unit === "abandonedSessions"
        ? await runFor(title, ABANDONING_MS, hasAbandonedEnough)
        : await runFor(title, LONGEST * scale, () => (!pattern || hasLasted(SHORTEST)) && look().every(isDecided));
    for (const growth of look())
      if (growth)
        observations[growth.resource][unit] =
          growth.state === "growing" && (!stop || stop.by === "limit") ? { ...growth, state: "leak" } : growth;
    return !stop;
  }

  if (!(await observe("requests", "Running longer, to see whether the server's resources level off")))
    return observations;
  if (sessions.closed && !(await observe("closedSessions", "Opening and closing sessions", "closed")))
    return observations;
  if (sessions.abandoned && !RESOURCES.some(leaks))
    await observe("abandonedSessions", "Abandoning sessions", "abandoned");
  return observations;
}
