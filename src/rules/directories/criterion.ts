import type { TransportName } from "../../core/events.js";
import type { JsonObject } from "../../core/json.js";
import type { Contract } from "../../protocol/contract.js";
import type { FindingDetails, Rule } from "../rule.js";

/** How a server treats a client that has no credentials. With `other`, it refuses the client and offers no OAuth. */
export type SignIn = "none" | "oauth" | "other";

/** What `check` saw of a server, as far as a directory asks about it. */
export interface Submission {
  contract: Contract;
  transport: TransportName;
  /** Set if the server is not on loopback, so that this may be the address that will be listed. */
  publicUrl?: URL;
  signIn?: SignIn;
  /** The `_meta` of each view that could be read, by its URI. */
  views: Map<string, JsonObject>;
}

/** One published requirement that a program can judge. */
export interface Criterion {
  /** The requirement, as a sentence. */
  requires: string;
  /** A warning is for what the reviewers may accept if it is explained. */
  severity?: "warning";
  source: string;
  fix: string;
  find(submission: Submission): FindingDetails[];
}

export interface Directory {
  /** The month in which its criteria were read. */
  date: string;
  criteria: Criterion[];
  /** The requirements that only a person can judge. */
  manual: string[];
}

export const directoryCriterion: Rule = {
  id: "directory-criterion",
  severity: "error",
  summary:
    "The server does not meet a published criterion of a directory that you named. It is a warning if the directory's reviewers may accept an explanation.",
  fix: "Follow the fix that is printed with the finding. The manual's page on directories lists the criteria.",
};
