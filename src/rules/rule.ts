import type { RequestId, TransportName, WireEvent } from "../core/events.js";
import type { Finding, Severity } from "../core/finding.js";
import type { Contract } from "../protocol/contract.js";
import type { ConnectionState } from "./connection-state.js";
import type { GivenSecrets } from "./given-secrets.js";
import type { HostLimit } from "./hosts/profile.js";
import type { NotificationState } from "./notification-state.js";
import type { SizeLimits } from "./size-limits.js";

export interface Rule {
  id: string;
  severity: Severity;
  /** The fault, in a sentence or two. */
  summary: string;
  /** The usual fix. */
  fix: string;
  /** The section of the specification, or the report, that makes it a fault. */
  source?: string;
}

/** The details of one occurrence of a fault. The rule supplies defaults for the missing fields. */
export interface FindingDetails extends Partial<Omit<Finding, "rule">> {
  subject: string;
  message: string;
  /** The request that caused it, so that a late fault fails the test that sent that request. */
  requestId?: RequestId;
}

/** `FindingDetails` without the subject, which the caller adds. */
export type Fault = Omit<FindingDetails, "subject">;

/** What a watched rule may need besides the state of the connection. */
interface WatchContext {
  notifications: NotificationState;
  secrets: GivenSecrets;
  /** Those of the test that the event belongs to. */
  sizes?: SizeLimits;
}

export interface WatchedRule extends Rule {
  /** `before` is the connection's state just before this event. */
  watch(
    event: WireEvent,
    before: ConnectionState,
    context: WatchContext,
  ): FindingDetails | FindingDetails[] | undefined;
}

export function findingOf(rule: Rule, { requestId, ...details }: FindingDetails): Finding {
  return {
    rule: rule.id,
    ...details,
    severity: details.severity ?? rule.severity,
    fix: details.fix ?? rule.fix,
    source: details.source ?? rule.source,
  };
}

/** A rule that `check` applies to what a server lists. */
export interface DefinitionRule extends Rule {
  /** Faults under the specification, whatever the host. */
  inspect?(contract: Contract, opened: { revision: string; transport: TransportName }): FindingDetails[];
  /** Finds violations of one host limit. */
  breaks?(contract: Contract, limit: HostLimit): FindingDetails[];
}
