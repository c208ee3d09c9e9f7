import { expect, test } from "vitest";
import { CLEAN, fuzz, HEALTHY } from "../fuzz-harness.mjs";
import { project } from "../harness.mjs";

test.concurrent.for(HEALTHY.flatMap((row) => [1, 2, 3, 4, 5].map((seed) => [seed, ...row])))(
  "a full run with the seed %i finds nothing in %s",
  async ([seed, , flags, server]) => {
    expect(await fuzz(project(), ["--all-tools", "--seed", `${seed}`, ...flags], server)).toMatchObject(CLEAN);
  },
);
