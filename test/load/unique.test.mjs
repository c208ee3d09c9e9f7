import { expect, test } from "vitest";
import { newUnique } from "../../src/server/unique.js";

test("no two of a long load's values of ${unique} are equal, and all have the same form", () => {
  const values = new Set(Array.from({ length: 200_000 }, newUnique));
  expect(values.size).toBe(200_000);
  expect([...values].filter((value) => !/^u[0-9a-f]{7}$/.test(value))).toEqual([]);
});
