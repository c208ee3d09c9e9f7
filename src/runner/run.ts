import type { Event, Shard } from "../core/events.js";
import type { Limits } from "../core/limits.js";
import type { Redactor } from "../core/redactor.js";
import { type Report, ReportBuilder } from "../core/report-builder.js";
import { VERSION } from "../core/version.js";
import { describeFileError } from "../environment/file-error.js";
import { EventLog } from "./event-log.js";
import { RunFolder } from "./run-folder.js";
import type { RunContext } from "./scope.js";
import type { StopCondition } from "./test-group.js";
import { type Group, type LazyGroup, runGroup } from "./test-group.js";

export interface RunOptions {
  command: string;
  argv: string[];
  cwd: string;
  out: string;
  redactor: Redactor;
  signal: AbortSignal;
  limits: Limits;
  keep?: boolean;
  shard?: Shard;
  /** Runs with the same key share a folder and a report. */
  sharedKey?: string;
  /** See `EventLog`. */
  batched?: boolean;
  /** Receives each event of the log. */
  listen?: (event: Event) => void;
}

/** One run: its folder, its log, and the report that is computed from the log. */
export class Run implements RunContext {
  readonly log: EventLog;
  readonly cwd: string;
  readonly signal: AbortSignal;
  readonly limits: Limits;
  readonly keep?: boolean;
  readonly sharedKey?: string;
  readonly cleanups: (() => void)[] = [];
  private readonly folder: RunFolder;
  private readonly summary = new ReportBuilder();

  constructor(
    private readonly options: RunOptions,
    planned: number,
  ) {
    const { cwd, out, redactor, signal, keep, sharedKey, batched, listen } = options;
    this.cwd = cwd;
    this.signal = signal;
    this.limits = options.limits;
    this.keep = keep;
    this.sharedKey = sharedKey;
    this.folder = new RunFolder(out, sharedKey);
    this.log = new EventLog(this.folder.logFile, redactor, batched);
    this.log.listen((event) => this.summary.add(event));
    if (listen) this.log.listen(listen);
    this.begin(planned);
  }

  /** The code API calls this again when another test starts after the run has ended. */
  begin(planned: number): void {
    const { command, argv, shard } = this.options;
    const startedAt = new Date().toISOString();
    this.log.add({ type: "run-start", command, argv, startedAt, version: VERSION, planned, shard });
  }

  async groups(
    groups: (Group | LazyGroup)[],
    { workers, bail = false }: { workers: number; bail?: boolean },
  ): Promise<void> {
    let stopped: string | undefined;
    const stop: StopCondition = {
      reason: () => (this.signal.aborted ? "the run was interrupted" : stopped),
      failed() {
        if (bail) stopped = "--bail stopped the run at an earlier test";
      },
    };
    await schedule(groups, workers, async (group) =>
      runGroup("load" in group ? await group.load() : group, this, stop),
    );
  }

  end(): void {
    this.log.add({ type: "run-end", interrupted: this.signal.aborted });
    this.log.catchUp();
    this.log.flush();
  }

  /** The report of the events so far. */
  report(): Report {
    this.log.catchUp();
    return this.summary.report();
  }

  /** Writes the report. Afterwards, `log.failure` says if the run could not be stored. */
  store(): Report {
    const report = this.report();
    try {
      this.folder.finish(report);
    } catch (error) {
      this.log.failure ??= `cannot write the report in ${this.folder.path}: ${describeFileError(error)}`;
    }
    return report;
  }

  finish(): Report {
    for (const cleanup of this.cleanups.splice(0)) cleanup();
    this.end();
    return this.store();
  }
}

/** Runs items in order, `workers` at a time, but never two with the same lock. */
export function schedule<T extends { lock?: string }>(items: T[], workers: number, run: (item: T) => Promise<void>) {
  const waiting = [...items];
  const held = new Set<string | undefined>();
  const work = async (): Promise<void> => {
    for (;;) {
      const index = waiting.findIndex(({ lock }) => lock === undefined || !held.has(lock));
      // Any remaining items wait for locks, and the workers that hold those locks will run them.
      const [item] = index < 0 ? [] : waiting.splice(index, 1);
      if (!item) return;
      held.add(item.lock);
      await run(item).finally(() => held.delete(item.lock));
    }
  };
  return Promise.all(Array.from({ length: Math.min(workers, items.length) }, work));
}
