import { createHash, randomUUID } from "node:crypto";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { parseJson } from "../core/json.js";
import type { Report } from "../core/report-builder.js";
import { withLock } from "../environment/file-lock.js";
import { mergeReports } from "./merge-reports.js";

const KEPT_RUNS = 20;
const RUN_NAME = /^\d{8}T\d{9}Z-[0-9a-f]{8}$/;
const LOG_NAME = /^events-.*\.jsonl$/;
const REPORT_FILE = "report.json";
const TESTS_PER_WRITE = 1000;

/** The folders of the stored runs, the latest first. */
export function runFolders(out: string): string[] {
  const runs = join(out, "runs");
  const names = existsSync(runs) ? readdirSync(runs).filter((name) => RUN_NAME.test(name)) : [];
  return names
    .sort()
    .reverse()
    .map((name) => join(runs, name));
}

/** Returns undefined if the run has not finished or its report is broken. */
export function reportIn(folder: string): Report | undefined {
  const file = join(folder, REPORT_FILE);
  return existsSync(file) ? (parseJson(readFileSync(file, "utf8")) as unknown as Report | undefined) : undefined;
}

export function logsIn(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => (LOG_NAME.test(name) ? join(folder, name) : []));
}

/** Writes the same text as the JSON reporter. The tests go in batches, since the whole text of a large run would double its memory. */
function writeReport(file: string, report: Report): void {
  const { tests } = report;
  const [head, tail] = JSON.stringify({ ...report, tests: [] }, null, 2).split(/(?<=\n {2}"tests": \[)/);
  writeFileSync(file, `${head}`);
  for (let start = 0; start < tests.length; start += TESTS_PER_WRITE) {
    const items = JSON.stringify(tests.slice(start, start + TESTS_PER_WRITE), null, 2).slice("[".length, -"\n]".length);
    appendFileSync(file, `${start > 0 ? "," : ""}${items.replaceAll("\n", "\n  ")}`);
  }
  appendFileSync(file, `${tests.length > 0 ? "\n  " : ""}${tail}\n`);
}

/** `runs/<time>-<id>/`, with the event logs and the report of one run. */
export class RunFolder {
  readonly path: string;
  readonly logFile: string;
  private readonly runs: string;

  /** Processes that give the same `sharedKey`, such as the workers of one test runner, write to the same folder. */
  constructor(
    private readonly out: string,
    private readonly sharedKey?: string,
  ) {
    const own = randomUUID().slice(0, 8);
    const id = sharedKey === undefined ? own : createHash("sha256").update(sharedKey).digest("hex").slice(0, 8);
    this.runs = join(out, "runs");
    mkdirSync(this.runs, { recursive: true });
    this.path = this.locked(() => {
      const name =
        readdirSync(this.runs).find((each) => each.endsWith(`-${id}`)) ??
        `${new Date().toISOString().replace(/[-:.]/g, "")}-${id}`;
      mkdirSync(join(this.runs, name), { recursive: true });
      return join(this.runs, name);
    });
    this.logFile = join(this.path, `events-${own}.jsonl`);
  }

  /** Only a finished run has a report, so a run that is still going is never pruned. */
  finish(report: Report): void {
    const file = join(this.path, REPORT_FILE);
    this.locked(() => {
      const earlier = reportIn(this.path);
      writeReport(`${file}.tmp`, earlier ? mergeReports(earlier, report) : report);
      renameSync(`${file}.tmp`, file);
    });
    const finished = runFolders(this.out).filter((folder) => existsSync(join(folder, REPORT_FILE)));
    for (const folder of finished.slice(KEPT_RUNS)) {
      if (folder !== this.path) rmSync(folder, { recursive: true, force: true });
    }
  }

  private locked<T>(work: () => T): T {
    return this.sharedKey === undefined ? work() : withLock(join(this.runs, ".lock"), work);
  }
}
