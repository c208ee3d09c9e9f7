import { clip } from "../../core/text.js";
import { specPage } from "../../protocol/revisions.js";
import type { WatchedRule } from "../rule.js";

export const leakedProcess: WatchedRule = {
  id: "leaked-process",
  severity: "warning",
  summary:
    "A process that the server started is still running after the server exits. wiretrial reports the process and ends it.",
  fix: "End child processes before the server exits.",
  source: specPage("2026-07-28", "basic/transports/stdio#shutdown"),
  watch(event) {
    if (event.type !== "leak") return undefined;
    return {
      subject: event.command.split(" ")[0] ?? "process",
      message: `a process outlived the server: ${clip(event.command, 200)}`,
      evidence: `it had the process id ${event.pid}, and was ended`,
    };
  },
};
