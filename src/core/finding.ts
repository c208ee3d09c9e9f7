import type { Json } from "./json.js";

export type Severity = "error" | "warning" | "note";

export interface Location {
  /** Relative to the folder in which the run started. */
  file: string;
  line: number;
  column: number;
  /** The text of that line, so that a report needs nothing but the log. */
  excerpt?: string;
}

/** What is wrong, where, the evidence, the likely fix, and how to see it again. */
export interface Finding {
  rule: string;
  severity: Severity;
  /** The tool, method or resource. */
  subject: string;
  message: string;
  /** What tells this fault from others of its rule and subject, where the message varies between sightings. */
  variant?: string;
  /** The server's command or URL as the user wrote it. */
  server?: string;
  evidence?: string;
  fix?: string;
  source?: string;
  location?: Location;
  /** The step that was running, such as `step 2`. */
  step?: string;
  /** The request of that step. */
  sent?: string;
  reproduce?: string;
  /** A value that one version of a schema accepts and the other refuses. */
  witness?: Json;
}

/** What a step adds to the findings that arise in it. A function, since most steps have none. */
export type StepContext = () => Pick<Finding, "location" | "step" | "sent">;

/** Findings with one identity are one fault, which is reported once however many tests it hits. */
export function identityOf(finding: Finding): string {
  const { rule, severity, subject, server, variant, message, location } = finding;
  const place = rule === "expectation" ? [location?.file, location?.line, location?.column] : [];
  return JSON.stringify([rule, severity, subject, server, variant ?? message, place]);
}
