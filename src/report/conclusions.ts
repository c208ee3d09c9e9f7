// What the terminal and the HTML report both conclude from a report, so that they cannot disagree.

import type { AgentResult, ModelRate } from "../core/agent-events.js";
import { formatDuration } from "../core/duration.js";
import type { Outcome } from "../core/events.js";
import { BEHAVIOURS, type ToolTally } from "../core/fuzz-events.js";
import { groupBy } from "../core/group-by.js";
import type { LoadResult, LoadRun } from "../core/load-events.js";
import type { Report, ReportedFinding, ReportedTest } from "../core/report-builder.js";
import { wilsonInterval } from "../core/statistics.js";
import { count, grouped } from "../core/text.js";

/** Says so if a report is not that of a whole run. */
export function partOf({ shard, command }: Pick<Report, "shard" | "command">): string | undefined {
  if (shard) return `shard ${shard.index}/${shard.count}`;
  return command === "code" ? "only the tests that used a server" : undefined;
}

export const CHANGE_KINDS = ["breaking", "behavioral", "additive"] as const;

export const isChange = ({ rule }: ReportedFinding) => CHANGE_KINDS.some((kind) => rule === `contract-${kind}`);

/** Whether `contract diff` judged every change. Its last test has a reason if it was skipped, or could not prove one. */
export function wasCompared({ status, tests }: Pick<Report, "status" | "tests">): boolean {
  const last = tests.at(-1);
  return status !== "interrupted" && last !== undefined && last.reason === undefined;
}

/** If a smaller fraction of its calls succeeded, a tool's own logic was hardly tested. */
const FEW = 0.1;

const fewSucceeded = ({ valid, succeeded }: ToolTally) => succeeded > 0 && succeeded < valid * FEW;

type Fuzzed<Test> = Pick<Report, "fuzz" | "findings"> & { tests: Test[] };

/** Each tool that `fuzz` called. One that passed with a warning, or with few successes, is marked as a warning. */
export function fuzzedTools<Test extends ReportedTest>({ fuzz, tests, findings }: Fuzzed<Test>) {
  return (fuzz?.tools ?? []).flatMap((tally) => {
    const test = tests.find(({ id }) => id === tally.test);
    if (!test || tally.valid === 0) return [];
    const own = findings.filter((each) => each.severity !== "note" && each.tests.includes(test.id));
    const warned = test.status === "passed" && (own.length > 0 || fewSucceeded(tally));
    const mark: Outcome | "warning" = warned ? "warning" : test.status;
    return { ...tally, test, mark, faults: groupBy(own, ({ rule }) => rule).map(([first]) => first) };
  });
}

/** What the tools were seen to do, and the annotations to set. Tools that are alike in both share an entry. */
export function fuzzedBehaviours<Test extends ReportedTest>(report: Fuzzed<Test>) {
  const all = fuzzedTools(report).flatMap(({ test, seen, suggested = {} }) => {
    const did = seen?.map((each) => BEHAVIOURS[each]).join(", ") || "no effect was seen";
    const hints = Object.entries(suggested).map(([hint, value]) => `${hint}: ${value}`);
    return seen ? { test, did, hints: hints.join(", ") } : [];
  });
  return groupBy(all, ({ did, hints }) => [did, hints]).map((same) => ({
    tests: same.map(({ test }) => test),
    did: same[0].did,
    hints: same[0].hints,
  }));
}

/** Each reason why `fuzz` proved little, with the tools that it applies to. */
export function fuzzDoubts<Test extends ReportedTest>({
  fuzz,
  tests,
}: Fuzzed<Test>): { doubt: string; tests: Test[] }[] {
  const all = tests.flatMap((test) => {
    const tally = fuzz?.tools.find((tool) => tool.test === test.id);
    const skipped = test.status === "skipped" ? [test.reason ?? ""] : [];
    const few = tally && fewSucceeded(tally) ? ["few calls succeeded"] : [];
    return [...skipped, ...few, ...(tally?.doubts ?? [])].map((doubt) => ({ test, doubt }));
  });
  return groupBy(all, ({ doubt }) => doubt).map((same) => ({
    doubt: same[0].doubt,
    tests: same.map(({ test }) => test),
  }));
}

/** Each model's rate, and then that of all together if it is the one that decides the test. */
export function ratesOf({ models, perModel }: AgentResult): ModelRate[] {
  if (perModel || models.length < 2) return models;
  const sum = (key: Exclude<keyof ModelRate, "model" | "rate" | "interval">) =>
    models.reduce((total, each) => total + each[key], 0);
  const [passed, failed] = [sum("passed"), sum("failed")];
  const judged = passed + failed > 0 && {
    rate: passed / (passed + failed),
    interval: wilsonInterval(passed, passed + failed),
  };
  const cost = { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens"), durationMs: sum("durationMs") };
  return [...models, { model: "all together", passed, failed, errored: sum("errored"), ...judged, ...cost }];
}

/** How hard one process of `load` pushed, and for how long. */
export function describeLoadRun({ clients, rate, replicas, durationMs, sessions }: LoadRun): string {
  return [
    `${rate ? `${count(rate, "test")} a second from ` : ""}${count(clients, "client")} for ${formatDuration(durationMs)}`,
    replicas && `on ${replicas} replicas`,
    sessions && `${count(sessions.closed, "session")} closed`,
    sessions?.abandoned && `${grouped(sessions.abandoned)} abandoned`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** The notes of all runs. With several, each says which run it is about. */
export const loadNotes = ({ runs }: LoadResult) =>
  runs.flatMap(({ notes }, index) => notes.map((note) => (runs.length > 1 ? `Run ${index + 1}: ${note}` : note)));
