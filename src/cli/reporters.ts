import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { InvalidInput } from "../core/errors.js";
import { nearest } from "../core/nearest.js";
import { describeFileError } from "../environment/file-error.js";
import { jsonReporter } from "../report/json.js";
import type { Output, Reporter, ReporterOptions } from "../report/reporter.js";
import { terminalReporter } from "../report/terminal.js";
import { outputTo } from "./console.js";
import type { SharedFlags } from "./program.js";

const REPORTERS = new Map<string, (output: Output, options: ReporterOptions) => Reporter>([
  ["terminal", terminalReporter],
  ["json", jsonReporter],
]);

/** The reporters that the flags ask for. If all of them write to files, the terminal gets its usual one too. */
export function createReporters({ reporter = [], verbose = 0 }: SharedFlags, cwd: string, command: string): Reporter[] {
  const asked = reporter.map((text) => /^([^=]*)(?:=(.+))?/s.exec(text)?.slice(1) as [string, string | undefined]);
  const onStdout = asked.filter(([, file]) => file === undefined).length;
  if (onStdout > 1)
    throw new InvalidInput({
      message: "two reporters would both write to stdout",
      fix: "Give one a file: --reporter json=report.json.",
    });
  return [...asked, ...(onStdout === 0 ? [["terminal", undefined] as const] : [])].map(([name, file]) => {
    const create = REPORTERS.get(name);
    if (!create)
      throw new InvalidInput({
        message: `--reporter: unknown reporter "${name}"`,
        fix: nearest(name, REPORTERS.keys()),
      });
    const options = { verbosity: verbose, command };
    return file === undefined
      ? create(outputTo(process.stdout), options)
      : toFile(resolve(cwd, file), (output) => create(output, options));
  });
}

function toFile(file: string, create: (output: Output) => Reporter): Reporter {
  if (/(\.mcp\.\w+|[\\/]wiretrial\.yaml|\.snap\.json)$/.test(file))
    throw new InvalidInput(`--reporter: ${file} is named like a file of your own, which it would overwrite`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    // Emptied now, so that a bad path is found before the run, and an older report is never taken for this one's.
    writeFileSync(file, "");
  } catch (error) {
    throw new InvalidInput(`--reporter: cannot write ${file}: ${describeFileError(error)}`);
  }
  let text = "";
  const reporter = create({
    color: false,
    write(more) {
      text += more;
    },
  });
  return {
    event: (event) => reporter.event?.(event),
    finish(report) {
      reporter.finish(report);
      writeFileSync(file, text);
    },
  };
}
