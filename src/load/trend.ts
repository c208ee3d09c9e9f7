// Whether a quantity keeps growing with the work done. A garbage collector makes memory rise and fall, so only the lowest
// value of each stretch of work counts: a leak is what raises that floor, stretch after stretch.

import { groupBy } from "../core/group-by.js";

const STRETCHES = 5;
/** A leak does not slow down. These are the least growth of any stretch and of the last, as shares of the average. */
const LEAST_SHARE = 0.2;
const LEAST_LAST_SHARE = 0.5;

export interface Point {
  /** The units of work so far, such as requests. */
  work: number;
  value: number;
}

export interface Trend {
  /** From the floor of the first stretch to that of the last. */
  growth: number;
  work: number;
  /** The same over the second half. */
  lateGrowth: number;
  lateWork: number;
  /** The floor rose in every stretch, at much the same rate. */
  steady: boolean;
  /** It rose in both stretches of the second half. */
  risesLate: boolean;
}

/** `points` are in order. Returns `undefined` if some stretch has none. */
export function trendOf(points: Point[]): Trend | undefined {
  const [start = 0, end = 0] = [points[0]?.work, points.at(-1)?.work];
  const stretches = groupBy(points, ({ work }) =>
    Math.min(STRETCHES - 1, Math.floor((STRETCHES * (work - start)) / (end - start))),
  );
  if (stretches.length < STRETCHES) return undefined;
  const floors = stretches.map((stretch) => ({
    work: stretch[0].work,
    value: Math.min(...stretch.map(({ value }) => value)),
  }));
  const rise = (from: number, to: number) => {
    const [start, end] = [floors[from], floors[to]] as [Point, Point];
    return { growth: end.value - start.value, work: end.work - start.work };
  };
  const last = STRETCHES - 1;
  const [whole, late] = [rise(0, last), rise(last / 2, last)];
  const keepsUp = ({ growth, work }: typeof whole, share: number) =>
    growth > 0 && growth * whole.work >= share * whole.growth * work;
  const steady = floors
    .slice(1)
    .every((_, index) => keepsUp(rise(index, index + 1), index === last - 1 ? LEAST_LAST_SHARE : LEAST_SHARE));
  return {
    ...whole,
    lateGrowth: late.growth,
    lateWork: late.work,
    steady,
    risesLate: rise(last - 2, last - 1).growth > 0 && rise(last - 1, last).growth > 0,
  };
}
