import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { countTokens as byLibrary } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { countTokens } from "../../src/environment/tokenizer.js";
import { repository } from "../harness.mjs";

const reference = (text) => byLibrary(text, { disallowedSpecial: new Set() });
const manual = readFileSync(join(repository, "docs/reference/init.md"), "utf8");

test("counts as gpt-tokenizer does", () => {
  const words = [
    "it's",
    "WE'LL",
    "HTTPServer",
    " ",
    "\r\n",
    "\t",
    "12345",
    "théière",
    "e\u0301",
    "水壶",
    "чайник",
    "إبريق",
    "👩‍👩‍👧",
    "\ud800",
    '{"a":',
    "//",
    "<|endoftext|>",
  ];
  const texts = fc
    .array(fc.oneof(fc.constantFrom(...words), fc.string(), fc.base64String()))
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(texts, (text) => countTokens(text).tokens === reference(text)),
    { seed: 1, numRuns: 300 },
  );
  expect(countTokens(manual)).toEqual({ tokens: reference(manual), exact: true });
});

test.for([
  ["prose", manual],
  ["one letter", "a".repeat(1000)],
  ["spaces", " ".repeat(1024)],
])("estimates 20 MB of %s within 5%%", ([, part]) => {
  const times = Math.round(20e6 / part.length);
  const { tokens, exact } = countTokens(part.repeat(times));
  expect([exact, tokens / (times * reference(part))]).toEqual([false, expect.closeTo(1, 1)]);
});
