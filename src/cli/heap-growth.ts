import { setFlagsFromString } from "node:v8";

/** Left to itself, V8 lets garbage grow to several times the live heap, which is most of the memory of a long run. */
export function limitHeapGrowth(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
