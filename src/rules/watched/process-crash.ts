import { describeExit } from "../../core/exit.js";
import { specPage } from "../../protocol/revisions.js";
import { nameOf, stderrEvidence } from "../conversation.js";
import type { WatchedRule } from "../rule.js";

export const processCrash: WatchedRule = {
  id: "process-crash",
  severity: "error",
  summary: "The server exited at start or in use.",
  fix: "Read the end of stderr. A failing handler should return an error, not end the process.",
  source: specPage("2026-07-28", "basic/transports/stdio#unexpected-termination"),
  watch(event, before) {
    if (event.type !== "exit" || event.after) return undefined;
    const evidence = stderrEvidence(before);
    if (!before.opened) {
      const fix = "Run the server's command by hand, with the same environment, and see what it needs.";
      return { subject: "start-up", message: `the server ${describeExit(event)} at start`, evidence, fix };
    }
    const request = before.busyWith;
    const last = [...before.requests.values()].at(-1);
    const when = request ? `during ${nameOf(request)}` : `after ${last ? nameOf(last) : "it had started"}`;
    const subject = (request ?? last)?.subject ?? "process";
    return { subject, request: (request ?? last)?.id, message: `the server ${describeExit(event)} ${when}`, evidence };
  },
};
