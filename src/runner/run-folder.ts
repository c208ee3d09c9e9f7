import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../core/summary.js";

const KEPT_RUNS = 20;
const RUN_NAME = /^\d{8}T\d{9}Z-[0-9a-f]{8}$/;

/** `runs/<time>-<id>/`, with the event log and the report of one run. */
export class RunFolder {
  readonly path: string;
  readonly logFile: string;

  constructor(private readonly out: string) {
    const id = randomUUID().slice(0, 8);
    this.path = join(out, "runs", `${new Date().toISOString().replace(/[-:.]/g, "")}-${id}`);
    this.logFile = join(this.path, `events-${id}.jsonl`);
    mkdirSync(this.path, { recursive: true });
  }

  /** Only a finished run has a report, so a run that is still going is never pruned. */
  finish(report: Report): void {
    writeFileSync(join(this.path, "report.json"), `${JSON.stringify(report, null, 2)}\n`);
    const runs = join(this.out, "runs");
    const finished = readdirSync(runs).filter(
      (name) => RUN_NAME.test(name) && existsSync(join(runs, name, "report.json")),
    );
    for (const name of finished.sort().slice(0, -KEPT_RUNS)) rmSync(join(runs, name), { recursive: true, force: true });
  }
}
