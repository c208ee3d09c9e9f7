import { statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { locateProject } from "../config/project.js";
import { EXIT_CODES, InvalidInput } from "../core/errors.js";
import type { RunStart } from "../core/events.js";
import { groupBy } from "../core/group-by.js";
import type { LoadEvent } from "../core/load-events.js";
import { shortList } from "../core/text.js";
import { prepareOutFolder } from "../environment/out-folder.js";
import { logsIn, runFolders } from "../runner/run-folder.js";
import { requireAllShards, requireSameServers } from "../runner/shards.js";
import { readStart } from "../runner/stored-log.js";
import { StoredLogPlayer } from "../runner/stored-log-player.js";
import { gateCoverage } from "../suite/coverage/min-coverage.js";
import type { Invocation, ReportFlags } from "./invocation.js";
import { openInBrowser } from "./open-in-browser.js";
import { createReporter, targetsOf } from "./reporters.js";

/** The placeholder for a run whose log ends within its first line. */
const UNKNOWN: RunStart = { command: "run", argv: [], startedAt: "", version: "", planned: 0 };

const NO_COVERAGE = "These runs logged no coverage. Suites log it only under `wiretrial run --coverage`.\n";

/** `wiretrial report`: the report and the exit code of a run, or of several shards or loads together, from the logs alone. */
export async function reportCommand(paths: string[], flags: ReportFlags, invocation: Invocation): Promise<number> {
  const { cwd } = invocation;
  const { out } = locateProject(cwd, flags);
  const folders = paths.length > 0 ? paths.map((path) => resolve(cwd, path)) : [lastRun(out, cwd)];
  const runs = await Promise.all(folders.map((folder) => openRun(folder, cwd)));
  // For coverage, runs of tests in code may be added to one run of suites, or to its shards.
  const added =
    flags.coverage || flags.minCoverage !== undefined ? runs.filter(({ logs }) => logs.every(isOfCode)) : [];
  const parts = runs
    .filter((run) => !added.includes(run))
    .toSorted((a, b) => (a.shard?.index ?? 0) - (b.shard?.index ?? 0));
  const mergesLoads = parts.length > 1 && parts.every(({ logs }) => logs[0]?.start.command === "load");
  if (parts.length > 0) {
    if (mergesLoads) refuseRepeats(parts);
    else requireAllShards(parts);
    await requireSameServers(parts);
  }
  const logs = [...parts, ...added].flatMap((run) => run.logs);
  const { shard, ...start } = logs[0]?.start ?? UNKNOWN;

  const pageOf = (reporter?: string[]) => targetsOf({ reporter }, cwd, out).find(({ name }) => name === "html")?.file;
  const asked = flags.open && !pageOf(flags.reporter) ? [...(flags.reporter ?? []), "html"] : flags.reporter;
  if (asked?.includes("html")) prepareOutFolder(out);
  // What there is to see of a recording, or of a single call, is its messages.
  const verbose = flags.verbose ?? (["record", "call"].includes(start.command) ? 2 : 0);
  const reporter = await createReporter({ reporter: asked, verbose }, invocation, { out, command: start.command });

  const planned = logs.reduce((sum, log) => sum + log.start.planned, 0);
  const loads: LoadEvent[] = [];
  const merged = shard ? { argv: withoutShardFlag(start.argv), merged: true } : {};
  const replay = new StoredLogPlayer({ ...start, planned, ...merged }, (event) => {
    if (event.type === "load") loads.push(event);
    reporter.event(event);
  });
  for (const [position, log] of logs.entries())
    await replay.play(log, shard ? 0 : position, mergesLoads ? `run ${position + 1}` : undefined);
  if (loads.length > 1) replay.add((await import("../load/latencies.js")).mergeLoads(loads));
  const minCoverage = flags.minCoverage ?? shard?.minCoverage;
  const askedForCoverage = flags.coverage || minCoverage !== undefined;
  if (askedForCoverage && !replay.report().coverage) invocation.stderr.write(NO_COVERAGE);
  if (replay.complete && minCoverage !== undefined) gateCoverage(replay, replay.report().coverage, minCoverage);
  const whole = replay.finish();
  // Tests in code log their coverage without being asked.
  const report = askedForCoverage || !logs.every(isOfCode) ? whole : { ...whole, coverage: undefined };
  reporter.finish(report);
  if (flags.open) await openInBrowser(pageOf(asked) ?? "", invocation);
  return EXIT_CODES[report.status];
}

const isOfCode = ({ start }: { start: RunStart }) => start.command === "code";

/** A run that is named twice, or was copied, would be counted twice. */
function refuseRepeats(runs: Awaited<ReturnType<typeof openRun>>[]): void {
  const same = groupBy(runs, ({ logs }) => logs.map(({ file, start }) => [basename(file), start.startedAt])).find(
    ({ length }) => length > 1,
  );
  if (same)
    throw new InvalidInput({
      message: `${shortList(same.map(({ shown }) => shown))} are the same run`,
      fix: "Name each run once.",
    });
}

/** Turns one shard's command line into that of the whole run. */
function withoutShardFlag(argv: string[]): string[] {
  const index = argv.findIndex((word) => word === "--shard" || word.startsWith("--shard="));
  return index < 0 ? argv : argv.toSpliced(index, argv[index] === "--shard" ? 2 : 1);
}

function lastRun(out: string, cwd: string): string {
  const folder = runFolders(out).find((each) => logsIn(each).length > 0);
  if (folder) return folder;
  throw new InvalidInput({
    message: `there is no run in ${relative(cwd, out)}`,
    fix: "Name a run's folder, or run something first.",
  });
}

/** The logs of a run, in the order in which their processes began. */
async function openRun(folder: string, cwd: string) {
  const shown = relative(cwd, folder) || ".";
  const stats = statSync(folder, { throwIfNoEntry: false });
  const files = stats?.isDirectory() ? logsIn(folder) : [];
  if (files.length === 0)
    throw new InvalidInput({
      message: stats ? `${shown} is not a folder with an event log` : `there is no folder ${shown}`,
      fix: "A run is a folder under runs/, such as one of .wiretrial/runs/*.",
    });
  const logs = await Promise.all(
    files.map(async (file) => {
      const log = { file, shown: relative(cwd, file) };
      return { ...log, start: (await readStart(log)) ?? UNKNOWN };
    }),
  );
  logs.sort((a, b) => `${a.start.startedAt}`.localeCompare(b.start.startedAt));
  return { shown, logs, shard: logs[0]?.start.shard };
}
