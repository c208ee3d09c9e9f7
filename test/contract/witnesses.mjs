import Ajv07 from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect } from "vitest";
import { VERDICTS } from "../../src/contract/change.js";
import { compareSchemas } from "../../src/contract/schema/compare-schemas.js";

/** Compiling takes most of the time here, and the tests meet the same schemas again and again. */
function remembered(work) {
  const known = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!known.has(key)) known.set(key, work(...args));
    return known.get(key);
  };
}

/** A validator that shares no code with the comparison. */
export const validatorOf = remembered((schema) => {
  const options = {
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    unicodeRegExp: false,
    code: { optimize: false },
  };
  return addFormats(new (schema.$schema ? Ajv07 : Ajv2020)(options)).compile(schema);
});
export const changesOf = remembered(compareSchemas);

export const gravest = (changes) =>
  VERDICTS.find((verdict) => changes.some((each) => each.verdict === verdict)) ?? "none";
export const sidesOf = (before, after, role) => (role === "input" ? [before, after] : [after, before]);

export function expectWitnessesToHold(changes, before, after, role) {
  for (const { witness, message } of changes.filter(({ verdict }) => verdict === "breaking")) {
    // Only an argument that is gone breaks with no witness.
    if (witness === undefined) expect(message).toMatch(/^input\S+ is gone/);
    else
      expect(
        sidesOf(before, after, role).map((schema) => validatorOf(schema)(witness)),
        JSON.stringify(witness),
      ).toEqual([true, false]);
  }
}
