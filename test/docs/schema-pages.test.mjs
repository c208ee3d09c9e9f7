import { expect, test } from "vitest";
import * as z from "zod";
import { keyList, keysOf, withNested } from "./generators/keys.mjs";
import { settingsPage } from "./generators/settings.mjs";
import { stepsPage } from "./generators/steps.mjs";

// `npm run docs` writes the pages.
test("the page of settings is generated from the schemas", async () => {
  await expect(settingsPage()).toMatchFileSnapshot("../../docs/reference/settings.md");
});

test("the page of steps is generated from the schemas", async () => {
  await expect(stepsPage()).toMatchFileSnapshot("../../docs/reference/steps.md");
});

test("a key without a description fails its page, however deep it is", () => {
  const inner = z.union([z.string(), z.strictObject({ bare: z.string() })]);
  const shape = { outer: z.record(z.string(), z.array(inner)).describe("It has a description.") };
  expect(() => keyList(withNested(keysOf(shape)))).toThrow("outer.NAME[].bare needs a description");
});
