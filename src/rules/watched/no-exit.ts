import { formatDuration } from "../../core/duration.js";
import { exitGraceMs, SHORTEST_GRACE_MS } from "../../protocol/exit-grace.js";
import { specPage } from "../../protocol/revisions.js";
import type { WatchedRule } from "../rule.js";

export const noExit: WatchedRule = {
  id: "no-exit",
  severity: "warning",
  summary:
    "A stdio server keeps running after its stdin is closed. wiretrial waits four times the server's start-up time, but at least 2 s and at most 20 s. It then sends SIGTERM, and SIGKILL 2 s later.",
  fix: "Exit when stdin ends: clear timers and close sockets and watchers, or call exit. Otherwise unused server processes pile up on the user's machine.",
  source: specPage("2026-07-28", "basic/transports/stdio#shutdown"),
  watch(event, { transport, startMs }) {
    if (event.type !== "exit" || transport !== "stdio" || !event.after || event.after === "stdin") return undefined;
    const ending = event.after === "SIGKILL" ? "it ignored SIGTERM too, and needed SIGKILL" : "it needed SIGTERM";
    const graceMs = exitGraceMs(startMs);
    const given = `it took ${formatDuration(startMs)} to start, so it was given ${formatDuration(graceMs)} to exit`;
    return {
      subject: "shutdown",
      message: `the server was still running 2s after stdin closed; ${ending}`,
      evidence: graceMs > SHORTEST_GRACE_MS ? given : undefined,
    };
  },
};
