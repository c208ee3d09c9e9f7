import { agentResultChanged, agentThreshold, answerInPrompt } from "./agent.js";
import { authAccepted, authRefused, authStatus } from "./auth.js";
import { BACKEND_RULES } from "./backends.js";
import { conformance } from "./conformance.js";
import { CONTRACT_RULES } from "./contract.js";
import { DEFINITION_RULES } from "./definitions/all.js";
import { directoryCriterion } from "./directories/criterion.js";
import { expectation } from "./expectation.js";
import { FUZZ_RULES } from "./fuzz.js";
import { HOSTS } from "./hosts/profiles.js";
import { LOAD_RULES, latencyThreshold } from "./load.js";
import { openRefused } from "./open-refused.js";
import { PACKAGE_RULES } from "./package.js";
import { PROBED_RULES, type ProbedId, probedRule } from "./probed.js";
import { hostAltered, hostDropped } from "./real-hosts.js";
import type { Rule } from "./rule.js";
import { serviceExit } from "./service-exit.js";
import { sessionLost } from "./session-lost.js";
import { coverageThreshold, flakyTest, mutationThreshold, weakTest } from "./test-quality.js";
import { transportLimit } from "./transport-limit.js";
import { viewUnchecked } from "./view-unchecked.js";
import { WATCHED_RULES } from "./watcher.js";

export const RULE_GROUPS: { title: string; rules: Rule[] }[] = [
  {
    title: "Watched on every connection",
    rules: [...WATCHED_RULES, openRefused, sessionLost, serviceExit, transportLimit, ...BACKEND_RULES],
  },
  { title: "Definitions, in check", rules: DEFINITION_RULES },
  { title: "Probes, in check", rules: [...(Object.keys(PROBED_RULES) as ProbedId[]).map(probedRule), viewUnchecked] },
  { title: "Authorization", rules: [authAccepted, authRefused, authStatus] },
  { title: "Generated calls, in fuzz", rules: Object.values(FUZZ_RULES) },
  { title: "Load and replicas", rules: LOAD_RULES },
  { title: "Real hosts and directories", rules: [hostDropped, hostAltered, directoryCriterion] },
  { title: "Packages", rules: PACKAGE_RULES },
  { title: "Agent tests", rules: [agentThreshold, agentResultChanged, answerInPrompt] },
  { title: "Contracts", rules: Object.values(CONTRACT_RULES) },
  { title: "Mutation, coverage and repetition", rules: [weakTest, mutationThreshold, coverageThreshold, flakyTest] },
  { title: "Other commands", rules: [expectation, conformance] },
];

export const RULES = RULE_GROUPS.flatMap(({ rules }) => rules);

/** Users may not set the severity of these: without them, a test could not fail. */
export const FIXED_RULE_IDS = [
  expectation,
  agentThreshold,
  agentResultChanged,
  mutationThreshold,
  coverageThreshold,
  flakyTest,
  latencyThreshold,
].map(({ id }) => id);

export const ADJUSTABLE_RULE_IDS = RULES.map(({ id }) => id).filter((id) => !FIXED_RULE_IDS.includes(id));

/** The limits of the built-in hosts that this rule checks. */
export function limitsOf(rule: Rule) {
  return HOSTS.flatMap(({ id: host, limits = [] }) =>
    limits.flatMap(({ rule: id, source, date, effect, ...terms }) => {
      const described = Object.entries(terms).map(([key, value]) => `${key}: ${[value].flat().join(", ")}`);
      return id === rule.id ? { host, terms: described.join("; "), source, date } : [];
    }),
  );
}
