import { STATELESS } from "../protocol/revisions.js";
import type { SignIn } from "../rules/directories/criterion.js";
import type { ProbedId } from "../rules/probed.js";
import type { FindingDetails } from "../rules/rule.js";
import type { Inventory } from "./inventory.js";
import type { ProbeClient } from "./probe-client.js";

/** What the probes learn about the server, apart from findings. */
export interface ProbeFacts {
  /** The revisions that the server was seen to speak. */
  spoken: Set<string>;
  /** The revisions of the older era that the server refused, each with how it refused. */
  refused: Map<string, string>;
  /** The server's `supportedVersions`. */
  listed?: string[];
  /** The inventories of the revisions in which a call showed that the server has `tools/call`. */
  callable: Set<Inventory | undefined>;
  signIn?: SignIn;
}

/** The input of a probe. */
export interface ProbeContext {
  /** Absent if the handshake failed. */
  inventory?: Inventory;
  facts: ProbeFacts;
  overHttp: boolean;
  /** Whether this is the one revision that runs the probes whose answer is the same in every revision. */
  chosen: boolean;
}

/** A request that `check` sends to a fresh server, and how it judges the answer. */
export interface Probe {
  rule: ProbedId;
  /** Needed only where one rule has two probes. */
  name?: string;
  /** What the probe sends, in words, for the message if the server crashes. */
  sends: string;
  /** Over stdio, the probe itself reports a server that exits. Any other exit during a probe is a `process-crash`. */
  reportsExit?: boolean;
  /** The probe finds out which revisions the server speaks, so it runs even if its rule is off. */
  findsRevisions?: boolean;
  /** The probe runs after the others, because it needs what they learn. */
  runsLast?: boolean;
  /** The reason to skip the probe, if there is one. */
  skip(context: ProbeContext): string | undefined;
  run(probeClient: ProbeClient, context: ProbeContext): Promise<FindingDetails[]>;
}

export const NOT_OPEN = "the server did not open";
export const FOR_HTTP = "it is for HTTP";
const ELSEWHERE = "it is the same in every revision, and runs once";

export const needsOpen: Probe["skip"] = ({ inventory }) => (inventory ? undefined : NOT_OPEN);

export const needsStreamableHttp: Probe["skip"] = ({ inventory }) => {
  if (!inventory) return NOT_OPEN;
  return inventory.transport === "http" ? undefined : "it is for Streamable HTTP";
};

export const needsStateless: Probe["skip"] = ({ inventory }) => {
  if (!inventory) return NOT_OPEN;
  return inventory.handshake.supportedVersions ? undefined : `it is for ${STATELESS}`;
};

export const runsOnce: Probe["skip"] = ({ inventory, chosen }) =>
  inventory ? (chosen ? undefined : ELSEWHERE) : NOT_OPEN;

/** A stateless method that the server would serve if the probe did not make the request invalid. */
export const ordinaryMethod = (inventory?: Inventory) =>
  inventory?.handshake.capabilities.tools ? "tools/list" : "server/discover";
