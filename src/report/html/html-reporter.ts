import type { RunStart } from "../../core/events.js";
import { shellLine } from "../../core/text.js";
import type { Output, Reporter } from "../reporter.js";
import { Allowance } from "./allowance.js";
import { documentOf, type Viewer } from "./document.js";
import { Latencies } from "./latencies.js";
import type { Page } from "./page.js";
import { allReadable } from "./payload.js";
import { Traces } from "./traces.js";

export function htmlReporter(output: Output, viewer: Viewer): Reporter {
  const allowance = new Allowance();
  const traces = new Traces(allowance);
  const latencies = new Latencies();
  let run: Page["run"] = { line: "", startedAt: "", version: "", merged: false };
  return {
    event(event) {
      traces.add(event);
      latencies.add(event);
      if (event.type === "run-start") run = runOf(event);
    },
    finish({ tests, findings, ...report }) {
      const overall = allReadable({ ...report, run, latencies: latencies.result() });
      const page = { ...overall, findings: findings.map((each) => allowance.fit(each)), ...traces.finish(tests) };
      output.write(documentOf(page, viewer));
    },
  };
}

/** Merged shards come with the command line of the first. Without its `--shard`, that is the whole run's. */
function runOf({ argv, startedAt, version, shard }: RunStart): Page["run"] {
  const line = shellLine(["wiretrial", ...argv]);
  const whole = shard ? line : line.replace(/(?<! -- .*) --shard[ =]\d+\/\d+/, "");
  return { line: whole, startedAt, version, merged: whole !== line };
}
