import fc from "fast-check";
import { expect, test } from "vitest";
import { randomPairs, randomValue } from "./random-schemas.mjs";
import { changesOf, expectWitnessesToHold, gravest, sidesOf, validatorOf } from "./witnesses.mjs";

/** The same schema, with patterns that mean the same in Python and that JavaScript cannot compile. */
const inPython = (schema) => JSON.parse(JSON.stringify(schema).replace(/"(\^a|b\$|\^x)"/g, '"(?P<all>$1)"'));

test.for([
  ["as they are", (schema) => schema, 1 / 20],
  ["with patterns that cannot be read", inPython, 1 / 10],
])("on random pairs %s, every witness holds, and no value refutes a safe verdict", ([, spell, mostUnproved]) => {
  const seen = { breaking: 0, safe: 0, unproved: 0, values: 0 };
  const property = fc.property(randomPairs, fc.constantFrom("input", "output"), ({ before, after, random }, role) => {
    const changes = changesOf(spell(before), spell(after), role);
    expectWitnessesToHold(changes, before, after, role);
    const unproved = changes.some(({ verdict }) => verdict === "unproved");
    const outcome = gravest(changes) === "breaking" ? "breaking" : unproved ? "unproved" : "safe";
    seen[outcome]++;
    if (outcome !== "safe") return;
    const sides =
      changes.length === 0
        ? [
            [before, after],
            [after, before],
          ]
        : [sidesOf(before, after, role)];
    for (const [narrower, wider] of sides) {
      const fits = (branch, value) => validatorOf({ ...branch, $defs: narrower.$defs })(value);
      const values = Array.from({ length: 60 }, () => randomValue(narrower, random, fits)).filter(
        validatorOf(narrower),
      );
      const accepts = validatorOf(wider);
      seen.values += values.length;
      expect(values.filter((value) => !accepts(value))).toEqual([]);
    }
  });
  const numRuns = Number(process.env.PAIRS ?? 300);
  fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns, endOnFailure: true });
  if (process.env.PAIRS) console.log(seen);
  // A comparison that always said "could not prove" would keep both laws.
  expect(Math.min(seen.breaking, seen.safe)).toBeGreaterThan(numRuns / 5);
  expect(seen.unproved).toBeLessThan(numRuns * mostUnproved);
  expect(seen.values).toBeGreaterThan(numRuns * 10);
});
