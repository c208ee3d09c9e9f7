import { randomInt } from "node:crypto";

const VALUES = 16 ** 7;
/** Odd, so that every value comes before any repeats, and large, so that one value does not resemble the next. */
const STEP = 0x9e3779b;

let last = randomInt(VALUES);

/** A value for `${unique}`: short, and valid as the name of a table or a bucket. A load takes so many that random ones would collide. */
export function newUnique(): string {
  last = (last + STEP) % VALUES;
  return `u${last.toString(16).padStart(7, "0")}`;
}
