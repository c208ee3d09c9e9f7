import { commandLine } from "./command-line.js";
import type { Difference } from "./difference.js";
import { abridge, focusOnDifference } from "./difference.js";
import type { Json } from "./json.js";
import { shortList, show } from "./text.js";

export type Severity = "error" | "warning" | "note";

export interface Location {
  /** Relative to the folder in which the run started. */
  file: string;
  line: number;
  column: number;
  /** The text of that line, so that a report needs nothing but the log. */
  excerpt?: string;
}

/** What a step sent: the tool, method or command, and its arguments. */
export interface StepRequest {
  subject: string;
  arguments?: Json;
  /** The caller, if it is not the default one. */
  as?: string;
}

/** Special cases of a rule, which other code handles differently. */
type FindingKind =
  /** An unlisted name or argument, or an unhandled exception. A test in code never intends to catch such an error. */
  | "wrong-error"
  | "unanswered-question"
  /** The server may still be at work on the request. */
  | "timeout"
  | "refused-task"
  /** It shows in a request that a backend got. */
  | "backend-request"
  | "invalid-tool-schema";

/** What is wrong, where, the evidence, the likely fix, and how to see it again. */
export interface Finding {
  rule: string;
  kind?: FindingKind;
  /** It shows nothing of the behaviour under test, since the server did not start or the test has a mistake. */
  inconclusive?: boolean;
  severity: Severity;
  /** The tool, method or resource. */
  subject: string;
  message: string;
  /** Distinguishes this fault from others with the same rule and subject. Set it if the message varies between occurrences. */
  variant?: string;
  /** The server's command or URL as the user wrote it. */
  server?: string;
  evidence?: string;
  differences?: Difference[];
  /** The whole list, where `evidence` names only the first few. */
  items?: string[];
  /** The end of the server's stderr, for faults that only stderr can explain. Empty if the server wrote nothing. */
  stderr?: string;
  /** The end of `MCP_LOG_FILE`, for the same faults. */
  serverLog?: string;
  /** What differs between an installed package and its checkout, if the server is such a package. */
  packageDifferences?: string[];
  fix?: string;
  source?: string;
  location?: Location;
  /** The step that was running, such as `step 2`. */
  step?: string;
  request?: StepRequest;
  /** The calls that lead to the fault, one per line, if `request` alone does not reproduce it. */
  history?: string;
  /** The command that reproduces it. */
  rerun?: string[];
  /** A value that one version of a schema accepts and the other refuses. */
  witness?: Json;
}

/**
 * A finding as the log and reports store it. `evidence` includes the server's logs. `sent` and `reproduce` are the request
 * and the rerun command as text.
 */
export interface LoggedFinding extends Omit<Finding, "history" | "inconclusive" | "packageDifferences"> {
  sent?: string;
  reproduce?: string;
}

/** The fields that a step adds to its findings. It is a function so that steps without findings do not compute them. */
export type StepContext = () => Pick<Finding, "location" | "step" | "request" | "inconclusive">;

export function toLogged({ history, inconclusive, packageDifferences = [], ...finding }: Finding): LoggedFinding {
  const { evidence, stderr, serverLog, request, rerun, differences } = finding;
  const logs = [stderr !== undefined && describeStderr(stderr), serverLog && `the end of MCP_LOG_FILE:\n${serverLog}`];
  return {
    ...finding,
    evidence: [evidence, ...logs, ...packageDifferences].filter(Boolean).join("\n") || undefined,
    differences: differences?.map(focusOnDifference),
    request: request && { ...request, arguments: abridge(request.arguments) },
    sent: history ?? (request && describeRequest(request)),
    reproduce: rerun && commandLine(rerun),
  };
}

/** The finding with one more line at the end of its evidence. */
export function withEvidence(finding: Finding, line: string): Finding {
  return { ...finding, evidence: [finding.evidence, line].filter(Boolean).join("\n") };
}

/** Some names as evidence. A reader of the terminal gets the first few, and other reports have them all. */
export function listAsEvidence(items: string[], most = 5, label = ""): Pick<Finding, "evidence" | "items"> {
  return {
    evidence: label + shortList(items, most),
    items: items.length > most ? items.slice(0, MAX_ITEMS) : undefined,
  };
}

const MAX_ITEMS = 2000;

export const describeStderr = (stderr: string) => (stderr ? `the end of stderr:\n${stderr}` : "nothing on stderr");

export function describeRequest({ subject, arguments: args, as }: StepRequest): string {
  const sent = args === undefined ? subject : `${subject} ${show(args, 400)}`;
  return as === undefined ? sent : `${sent} as ${as}`;
}

/** Findings with the same identity are one fault, which is reported once however many tests it hits. */
export function identityOf(finding: Finding): string {
  const { rule, severity, subject, server, variant, message, location } = finding;
  const place = rule === "expectation" ? [location?.file, location?.line, location?.column] : [];
  return JSON.stringify([rule, severity, subject, server, variant ?? message, place]);
}
