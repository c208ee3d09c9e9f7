import { commandLine } from "../../core/command-line.js";
import type { RunStart } from "../../core/events.js";
import type { Output, Reporter } from "../reporter.js";
import { documentOf, type Viewer } from "./document.js";
import { Latencies } from "./latencies.js";
import { PageBudget } from "./page-budget.js";
import type { Page } from "./page-data.js";
import { allReadable, readableFinding } from "./payload.js";
import { Traces } from "./traces.js";

export function htmlReporter(output: Output, viewer: Viewer): Reporter {
  const budget = new PageBudget();
  const traces = new Traces(budget);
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
      const page = {
        ...overall,
        findings: findings.map((each) => budget.fit(each, readableFinding)),
        ...traces.finish(tests),
      };
      output.write(documentOf(page, viewer));
    },
  };
}

function runOf({ argv, startedAt, version, merged = false }: RunStart): Page["run"] {
  return { line: commandLine(["wiretrial", ...argv]), startedAt, version, merged };
}
