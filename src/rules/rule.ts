import type { RequestId, TransportName, WireEvent } from "../core/events.js";
import type { Finding, Severity } from "../core/finding.js";
import type { Contract } from "../protocol/contract.js";
import type { Conversation } from "./conversation.js";
import type { HostLimit } from "./hosts/profile.js";

export interface Rule {
  id: string;
  severity: Severity;
  /** The fault, in a sentence or two. */
  summary: string;
  /** What usually mends it. */
  fix: string;
  /** The section of the specification, or the report, that makes it a fault. */
  source?: string;
}

/** One sighting of a fault. What it leaves out comes from its rule. */
export interface Sighting extends Partial<Omit<Finding, "rule">> {
  subject: string;
  message: string;
  /** The request that caused it, so that a late fault fails the test that sent that request. */
  request?: RequestId;
}

/** A sighting whose subject its caller knows. */
export type Fault = Omit<Sighting, "subject">;

export interface WatchedRule extends Rule {
  /** `before` is the conversation up to, and without, this event. */
  watch(event: WireEvent, before: Conversation): Sighting | Sighting[] | undefined;
}

export function findingOf(rule: Rule, { request, ...sighting }: Sighting): Finding {
  return {
    rule: rule.id,
    ...sighting,
    severity: sighting.severity ?? rule.severity,
    fix: sighting.fix ?? rule.fix,
    source: sighting.source ?? rule.source,
  };
}

/** A rule that `check` applies to what a server lists. */
export interface DefinitionRule extends Rule {
  /** Faults under the specification, whatever the host. */
  inspect?(contract: Contract, opened: { revision: string; transport: TransportName }): Sighting[];
  /** What breaks one limit of one host. */
  breaks?(contract: Contract, limit: HostLimit): Sighting[];
}
