import { setTimeout as sleep } from "node:timers/promises";
import { word } from "../../config/schema-parts.js";
import { readLevels } from "../../core/log-levels.js";
import { clip } from "../../core/text.js";
import { defineStep } from "../step.js";

/** Many loggers write from a thread of their own, a moment after the reply. */
const FLUSH_MS = 25;
const MAX_QUOTED = 5;

export const logStep = defineStep({
  key: "log",
  onlyReads: true,
  uses: "server",
  shape: {
    log: word.describe(
      "Reads what the server logged during this test. Give `stderr`, `MCP_LOG_FILE`, or a glob in the workspace. For the first test, the log begins at the server's start. `data` has the numbers of `errors` and `warnings`, and `result` has their lines. A missing log is an error.",
    ),
  },
  describe: ({ log }) => ({ subject: log }),
  async run({ log }, { session }) {
    await sleep(FLUSH_MS);
    const text = await session.logs.read(log);
    if (text === undefined) return { text: "not found", error: { description: `there is no log at ${log}` } };
    const { errors, warnings, understood } = readLevels(text);
    if (!understood)
      return { text, evidence: "no line of the log has a level that wiretrial knows; match its text instead" };
    const evidence = [...errors, ...warnings]
      .slice(0, MAX_QUOTED)
      .map((line) => clip(line, 400))
      .join("\n");
    return { text, data: { errors: errors.length, warnings: warnings.length }, result: { errors, warnings }, evidence };
  },
});
