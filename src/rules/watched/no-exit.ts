import { specPage } from "../../protocol/revisions.js";
import type { WatchedRule } from "../rule.js";

export const noExit: WatchedRule = {
  id: "no-exit",
  severity: "warning",
  summary: "A stdio server is still running 2 s after its stdin closed. It then gets SIGTERM, and SIGKILL 2 s later.",
  fix: "Exit when stdin ends: clear timers and close sockets and watchers, or call exit. Hosts otherwise pile up dead servers.",
  source: specPage("2026-07-28", "basic/transports/stdio#shutdown"),
  watch(event, { transport }) {
    if (event.type !== "exit" || transport !== "stdio" || !event.after || event.after === "stdin") return undefined;
    const ending = event.after === "SIGKILL" ? "it ignored SIGTERM too, and needed SIGKILL" : "it needed SIGTERM";
    return { subject: "shutdown", message: `the server was still running 2s after stdin closed; ${ending}` };
  },
};
