import type { AgentResult } from "./agent-events.js";
import { type Coverage, CoverageTally } from "./coverage.js";
import {
  type Event,
  FORMAT_VERSION,
  type HostVerdict,
  type Outcome,
  type ServerFacts,
  type Shard,
  type TestResult,
} from "./events.js";
import { FindingTally, type ReportedFinding } from "./finding-tally.js";
import type { FuzzResult } from "./fuzz-events.js";
import type { InitResult } from "./init-events.js";
import type { LoadResult } from "./load-events.js";
import { type Mutants, type Mutation, mutationOf } from "./mutation.js";
import { StderrTails } from "./stderr-tails.js";
import type { TokenChange } from "./token-costs.js";

export interface ReportedTest extends Omit<TestResult, "order"> {
  kept?: string;
  /** The end of the server's stderr, for a test that failed or errored. */
  stderr?: string;
  agent?: AgentResult;
  mutants?: Mutants;
}

export type { ReportedFinding };

export interface Report {
  formatVersion: number;
  command: string;
  status: "passed" | "failed" | "errored" | "interrupted";
  durationMs: number;
  counts: Record<Outcome, number>;
  tests: ReportedTest[];
  findings: ReportedFinding[];
  /** The names of the snapshots that `--update` wrote. */
  snapshots?: string[];
  /** Set if this is only a part of the run. */
  shard?: Pick<Shard, "index" | "count">;
  server?: ServerFacts;
  hosts?: HostVerdict[];
  tokenChange?: TokenChange;
  coverage?: Coverage;
  mutation?: Mutation;
  fuzz?: FuzzResult;
  init?: InitResult;
  load?: LoadResult;
}

/** Folds a log into its report, one event at a time, so that no log has to be held in memory. */
export class ReportBuilder {
  readonly counts: Record<Outcome, number> = { passed: 0, failed: 0, errored: 0, skipped: 0 };
  private readonly tests = new Map<string, { order: number; result: ReportedTest }>();
  private readonly findings = new FindingTally();
  private readonly kept = new Map<string, string>();
  private readonly agents = new Map<string | undefined, AgentResult>();
  private readonly mutants = new Map<string | undefined, Mutants>();
  private readonly coverage = new CoverageTally();
  private readonly stderr = new StderrTails();
  private readonly snapshots: string[] = [];
  private readonly hosts: HostVerdict[] = [];
  private server?: ServerFacts;
  private tokenChange?: TokenChange;
  private fuzz?: FuzzResult;
  private shard?: Report["shard"];
  private init?: InitResult;
  private load?: LoadResult;
  private command = "";
  private finished = false;
  private durationMs = 0;

  add(event: Event): void {
    this.durationMs = Math.max(this.durationMs, event.atMs);
    this.stderr.add(event);
    switch (event.type) {
      case "run-start":
        this.command = event.command;
        this.shard = event.shard && { index: event.shard.index, count: event.shard.count };
        this.finished = false;
        break;
      case "run-end":
        this.finished = !event.interrupted;
        break;
      case "finding":
        this.findings.add(event.finding, event.test);
        break;
      case "test-start":
        // A test runner may try a test again. The last try counts.
        if (!this.tests.has(event.id)) break;
        this.findings.forget(event.id);
        this.kept.delete(event.id);
        break;
      case "test-end": {
        const { type, formatVersion, atMs, test, order, ...result } = event;
        const stderr = this.stderr.take(result.id);
        const bad = result.status === "failed" || result.status === "errored";
        const earlier = this.tests.get(result.id);
        if (earlier) this.counts[earlier.result.status]--;
        this.tests.set(result.id, { order, result: bad ? { ...result, stderr } : result });
        this.counts[result.status]++;
        break;
      }
      case "server":
        this.server = event.server;
        break;
      case "token-change":
        this.tokenChange = event.change;
        break;
      case "fuzz":
        this.fuzz = event.fuzz;
        break;
      case "init":
        this.init = event.init;
        break;
      case "load":
        this.load = event.load;
        break;
      case "host":
        this.hosts.push({
          host: event.host,
          verdict: event.verdict,
          reasons: event.reasons,
          version: event.version,
          manual: event.manual,
        });
        break;
      case "agent":
        this.agents.set(event.test, event.agent);
        break;
      case "offer":
      case "use":
        this.coverage.add(event);
        break;
      case "mutation": {
        const { type, formatVersion, atMs, test, ...mutants } = event;
        this.mutants.set(test, mutants);
        break;
      }
      case "kept":
        for (const id of event.tests) this.kept.set(id, event.folder);
        break;
      case "snapshot":
        this.snapshots.push(`${event.file} › ${event.name}`);
        break;
    }
  }

  report(): Report {
    const tests = [...this.tests.values()].sort((a, b) => a.order - b.order);
    return {
      formatVersion: FORMAT_VERSION,
      command: this.command,
      // A log without a `run-end` event is never a pass.
      status: this.finished ? statusOf(this.counts) : "interrupted",
      durationMs: Math.round(this.durationMs),
      counts: { ...this.counts },
      shard: this.shard,
      server: this.server,
      tokenChange: this.tokenChange,
      fuzz: this.fuzz,
      init: this.init,
      load: this.load,
      hosts: this.hosts.length > 0 ? this.hosts : undefined,
      coverage: this.coverage.result(),
      mutation: mutationOf([...this.mutants.values()]),
      tests: tests.map(({ result }) => this.withAttachments(result)),
      findings: this.findings.result((id) => this.tests.get(id)?.order),
      snapshots: this.snapshots.length > 0 ? this.snapshots.toSorted() : undefined,
    };
  }

  /** Most tests have none, and are not copied, since there may be very many. */
  private withAttachments(test: ReportedTest): ReportedTest {
    const [kept, agent, mutants] = [this.kept.get(test.id), this.agents.get(test.id), this.mutants.get(test.id)];
    return (kept ?? agent ?? mutants) ? { ...test, kept, agent, mutants } : test;
  }
}

/** A run in which nothing passed is never a pass. */
export function statusOf({ passed, failed, errored }: Report["counts"]): Report["status"] {
  if (failed > 0) return "failed";
  return errored > 0 || passed === 0 ? "errored" : "passed";
}
