import type { ReadOptions } from "../config/files/read-source.js";
import { readNamedHosts } from "../config/host-profiles.js";
import type { Settings } from "../config/settings.js";
import { InvalidInput, NoVerdict } from "../core/errors.js";
import { countTokens } from "../environment/tokenizer.js";
import { RESULT_LIMITS } from "../rules/hosts/result-limits.js";
import type { SizeLimits } from "../rules/size-limits.js";

/** Most tests share their suite's settings, and need not read its profiles again. */
const bySettings = new WeakMap<Settings, Promise<SizeLimits>>();

/** How large the settings let a result be. */
export function sizeLimitsOf(settings: Settings, options: ReadOptions): Promise<SizeLimits> {
  const limits = bySettings.get(settings) ?? readLimits(settings, options);
  bySettings.set(settings, limits);
  return limits;
}

async function readLimits({ hosts, budget, rules }: Settings, options: ReadOptions): Promise<SizeLimits> {
  const named = await readNamedHosts(hosts, options).catch((error: unknown) => {
    const [problem] = error instanceof InvalidInput ? error.problems : [];
    throw problem ? new NoVerdict(problem.message, { fix: problem.fix, location: problem.location }) : error;
  });
  const all = [
    ...Object.entries(RESULT_LIMITS).flatMap(([id, limit]) => (named.has(id) ? [] : { id, limit, named: false })),
    ...[...named].flatMap(([id, { resultLimit: limit }]) => (limit ? { id, limit, named: true } : [])),
  ];
  return { hosts: rules["result-size"] === "off" ? [] : all, budget: budget.result, countTokens };
}
