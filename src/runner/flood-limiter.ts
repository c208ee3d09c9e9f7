import type { WireEvent } from "../core/events.js";
import { type Finding, identityOf } from "../core/finding.js";
import type { Limits } from "../core/limits.js";
import { adviceToRaise, FIXED_LIMITS } from "../core/limits.js";

const NOTICE: WireEvent = {
  type: "stderr",
  text: "(wiretrial: the server sends too much; the rest is left out of the log until the next request)",
};

/** Limits how much one connection adds to the log between two of our requests. The rules still see every event. */
export class FloodLimiter {
  private events = 0;
  private size = 0;
  private overLimit = false;
  private readonly awaited = new Set<number>();
  private readonly findings = new Map<string, Set<string>>();

  constructor(private readonly limits: Limits) {}

  /** What to log for an event, if anything. */
  event(event: WireEvent): WireEvent | undefined {
    if (event.type === "message") {
      const { id, method } = event.message;
      const ours = event.direction === "sent";
      if (ours && method !== undefined) {
        if (id === undefined) return event;
        [this.events, this.size, this.overLimit] = [0, 0, false];
        if (this.findings.size > 0) this.findings.clear();
        this.awaited.add(Number(id));
        return event;
      }
      if (!ours && method === undefined && this.awaited.delete(Number(id))) return event;
    } else if (event.type !== "stderr") return event;
    if (this.overLimit) return undefined;
    this.overLimit = ++this.events > FIXED_LIMITS.unaskedEvents || this.size > this.limits.stderrSize;
    this.size += (event.type === "stderr" ? event.text : JSON.stringify(event.message)).length;
    return this.overLimit ? NOTICE : event;
  }

  /** What to report for a finding, if anything. The limit is per rule, so a flood of one fault cannot hide another. */
  finding(finding: Finding): Finding | undefined {
    const key = `${finding.rule} ${finding.severity}`;
    const seen = this.findings.get(key) ?? new Set();
    if (seen.size > this.limits.findings) return undefined;
    this.findings.set(key, seen.add(identityOf(finding)));
    if (seen.size <= this.limits.findings) return finding;
    const { rule, severity, source } = finding;
    const message = `more than ${this.limits.findings} of these came in a row, and the rest are left out`;
    return { rule, severity, source, subject: "stream", message, fix: `To see them, ${adviceToRaise("findings")}.` };
  }
}
