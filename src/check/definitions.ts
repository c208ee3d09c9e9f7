import { some } from "../core/text.js";
import { breachesOf, checkHost } from "../rules/hosts/check-host.js";
import type { HostProfile } from "../rules/hosts/profile.js";
import type { DefinitionRule, Sighting } from "../rules/rule.js";
import type { Survey } from "./survey.js";

export interface Hosts {
  all: HostProfile[];
  /** Those that the user named. Their limits are errors. */
  enforced: Set<HostProfile>;
}

/** The faults of one rule. One that breaks the limits of several hosts is one sighting, which names them all. */
export function inspectDefinitions(
  rule: DefinitionRule,
  { contract, opening, transport }: Survey,
  hosts: Hosts,
): Sighting[] {
  const merged = new Map<string, { sighting: Sighting; sources: Map<string, string[]> }>();
  for (const host of hosts.all) {
    for (const limit of host.limits?.filter((each) => each.rule === rule.id) ?? []) {
      const source = [limit.source, limit.date].filter(Boolean).join(", ");
      for (const sighting of breachesOf(contract, limit)) {
        const key = `${sighting.subject} ${sighting.message}`;
        const entry = merged.get(key) ?? { sighting, sources: new Map<string, string[]>() };
        merged.set(key, entry);
        entry.sources.set(source, [...(entry.sources.get(source) ?? []), host.id]);
        if (hosts.enforced.has(host)) entry.sighting.severity = "error";
      }
    }
  }
  const breaches = [...merged.values()].map(({ sighting, sources }) => ({
    ...sighting,
    message: `${sighting.message} (a limit of ${some([...sources.values()].flat(), 10)})`,
    source: [...sources].map(([source, ids]) => `${source || "its profile"} (${ids.join(", ")})`).join("\n"),
  }));
  return [...(rule.inspect?.(contract, { revision: opening.revision, transport }) ?? []), ...breaches];
}

/** What keeps the server out of a host that the user named, apart from limits, which have rules of their own. */
export function incompatibilities({ contract }: Survey, { enforced }: Hosts): Sighting[] {
  return [...enforced].flatMap((host) =>
    checkHost(contract, { ...host, limits: [] }).reasons.flatMap(({ effect, message }) =>
      effect === "incompatible" ? { subject: host.id, message } : [],
    ),
  );
}
