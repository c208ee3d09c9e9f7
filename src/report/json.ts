import type { Output, Reporter } from "./reporter.js";

export function jsonReporter(output: Output): Reporter {
  return { finish: (report) => output.write(`${JSON.stringify(report, null, 2)}\n`) };
}
