import { expectation } from "./expectation.js";
import { openRefused } from "./open-refused.js";
import type { Rule } from "./rule.js";
import { WATCHED_RULES } from "./watcher.js";

export const RULES: Rule[] = [...WATCHED_RULES, openRefused, expectation];

/** The rules whose severity users may set. Without `expectation` no test could fail. */
export const ADJUSTABLE_RULE_IDS = RULES.filter((rule) => rule !== expectation).map(({ id }) => id);
