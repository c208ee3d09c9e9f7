import { isAbove, isBelow, type Shape } from "./schema-shape.js";

const OFFSETS = Array.from({ length: 12 }, (_, index) => [index, -index]).flat();
const LARGE = [100, 1000, 2 ** 31, 2 ** 32, 1e15];

/** Removes the error of binary arithmetic, as in 0.30000000000000004, and the sign of zero. */
const rounded = (value: number) => (Number.isSafeInteger(value) ? value + 0 : Number(value.toPrecision(16)));

/** Numbers within a shape's bounds, simplest first. They may still break its other constraints. */
export function exampleNumbers({ min, max, multiples }: Shape): number[] {
  const start = Math.min(Math.max(0, min.value), max.value);
  const product = multiples.reduce((all, each) => all * each, 1);
  const around = (step: number, offsets = OFFSETS) =>
    offsets.map((offset) => rounded((Math.round(start / step) + offset) * step));
  const wanted = [...multiples, product].map((step) => around(step));
  const candidates = [
    ...wanted.flatMap((numbers) => numbers.slice(0, 6)),
    ...[0.5, 0.1].flatMap((step) => around(step, OFFSETS.slice(0, 6))),
    min.value,
    max.value,
    (min.value + max.value) / 2,
    ...wanted.flat(),
    ...[...LARGE, start * 2].flatMap((size) => [size * product, -size * product]),
    start + 0.001,
    start - 0.001,
  ];
  const inside = (value: number) => Number.isFinite(value) && !isAbove(min, { value }) && !isBelow(max, { value });
  return [...new Set(candidates.filter(inside))];
}
