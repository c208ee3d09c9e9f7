import { shortList } from "../core/text.js";
import { limitViolations } from "../rules/hosts/check-host.js";
import type { HostProfile } from "../rules/hosts/profile.js";
import type { DefinitionRule, FindingDetails } from "../rules/rule.js";
import { hostReasons } from "./host-verdicts.js";
import type { Inventory } from "./inventory.js";

export interface Hosts {
  all: HostProfile[];
  /** The hosts that the user named. Breaking one of their limits is an error. */
  enforced: Set<HostProfile>;
}

/** The findings of one rule. A definition that breaks the limits of several hosts is one finding, which names them all. */
export function inspectDefinitions(
  rule: DefinitionRule,
  { contract, handshake, transport }: Inventory,
  hosts: Hosts,
): FindingDetails[] {
  const merged = new Map<string, { details: FindingDetails; sources: Map<string, string[]> }>();
  for (const host of hosts.all) {
    for (const limit of host.limits?.filter((each) => each.rule === rule.id) ?? []) {
      const source = [limit.source, limit.date].filter(Boolean).join(", ");
      for (const details of limitViolations(contract, limit)) {
        const key = `${details.subject} ${details.message}`;
        const entry = merged.get(key) ?? { details, sources: new Map<string, string[]>() };
        merged.set(key, entry);
        entry.sources.set(source, [...(entry.sources.get(source) ?? []), host.id]);
        // A measured host is judged as `wiretrial hosts` judges it, where a tool that still works is no error.
        if (hosts.enforced.has(host) && !(host.version && limit.effect === "degraded"))
          entry.details.severity = "error";
      }
    }
  }
  const breaches = [...merged.values()].map(({ details, sources }) => ({
    ...details,
    message: `${details.message} (a limit of ${shortList([...sources.values()].flat(), 10)})`,
    source: [...sources].map(([source, ids]) => `${source || "its profile"} (${ids.join(", ")})`).join("\n"),
  }));
  return [...(rule.inspect?.(contract, { revision: handshake.revision, transport }) ?? []), ...breaches];
}

/** Why the server is incompatible with the hosts that the user named. Limits are left out: they have rules of their own. */
export function incompatibilities(inventory: Inventory, { enforced }: Hosts): FindingDetails[] {
  return [...enforced].flatMap((host) =>
    hostReasons({ ...host, limits: [] }, inventory).flatMap(({ effect, message, subjects }) =>
      effect === "incompatible" ? { subject: host.id, message, evidence: subjects && shortList(subjects, 10) } : [],
    ),
  );
}
