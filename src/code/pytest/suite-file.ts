import { setTimeout as sleep } from "node:timers/promises";
import { readSource } from "../../config/files/read-source.js";
import { registerUncheckedSecrets } from "../../config/register-secrets.js";
import { type Problem, TestSkipped } from "../../core/errors.js";
import { asSeenBy } from "../../core/finding-tally.js";
import { portablePath } from "../../core/portable-path.js";
import { loadAgents } from "../../features.js";
import { formatErrors, formatFindings } from "../../report/failures.js";
import { inert, painter } from "../../report/paint.js";
import { openScope, type Scope } from "../../runner/scope.js";
import { ORDERS_PER_FILE } from "../../runner/shards.js";
import { type Group, runTest, SETTLE_MS, type Test } from "../../runner/test-group.js";
import { judgeAtOnce, type TestRun } from "../../runner/test-run.js";
import { StubUsage } from "../../server/unused-stubs.js";
import { parseSuite } from "../../suite/parse-suite.js";
import { type Planning, planSuite } from "../../suite/plan.js";
import { ModelUsage } from "../../suite/plan-agent.js";
import { Snapshots } from "../../suite/snapshots.js";
import { announce, isLive } from "../code-agent.js";
import { refuse } from "../plan-code.js";
import type { ProjectRun } from "./project-run.js";

/** What pytest needs to make an item. Tests with the same `group` share a server. */
export interface CollectedTest {
  id: string;
  name: string;
  revision?: string;
  line?: number;
  tags: string[];
  group: number;
}

export interface Verdict {
  /** In pytest's words. */
  outcome: "passed" | "failed" | "skipped" | "xfailed";
  text?: string;
}

let filesRead = 0;

/** A suite whose tests run one at a time, as pytest asks for them. */
export class SuiteFile {
  readonly tests: CollectedTest[];
  private readonly byId: Map<string, { group: Group; test: Test<unknown> }>;
  private shared?: { scope: Scope; session: Promise<unknown> };
  /** pytest may give up on a test, as on a timeout, and ask for more while that test is still stopping. */
  private last: Promise<unknown> = Promise.resolve();

  static async read(file: string, run: ProjectRun): Promise<SuiteFile> {
    const { project } = run.plan;
    const { config } = run.options;
    const problems: Problem[] = [];
    const place = await readSource(file, project);
    const stopIfInvalid = () => {
      if (problems.length > 0) registerUncheckedSecrets(place.value, project.redactor);
      refuse(problems);
    };
    const suite = parseSuite(place, project.cwd, problems);
    stopIfInvalid();
    const flags = [
      ...(config ? ["--config", portablePath(project.cwd, config)] : []),
      ...(run.plan.strict ? ["--strict"] : []),
    ];
    const planning: Planning = {
      ...run.plan,
      loadAgents,
      under: [],
      over: [],
      snapshots: (source, names) => new Snapshots(source, project.env.WIRETRIAL_UPDATE === "1", project.limits, names),
      usage: isLive() ? new ModelUsage() : undefined,
      rerun: (path) => ["wiretrial", "run", path.startsWith("-") ? `./${path}` : path, ...flags],
      // Python tests come first in the report, since they count from 0.
      planned: ++filesRead * ORDERS_PER_FILE,
      stubs: new StubUsage(),
      problems,
    };
    const groups = await planSuite(suite, { lines: [], tags: [] }, planning);
    stopIfInvalid();
    if (planning.usage) announce(planning.usage, project);
    const tagsAt = new Map(suite.tests.map(({ place, tags }) => [place.locate()?.line, tags]));
    return new SuiteFile(groups, tagsAt, run);
  }

  private constructor(
    groups: Group[],
    tagsAt: Map<number | undefined, string[]>,
    private readonly project: ProjectRun,
  ) {
    this.byId = new Map(groups.flatMap((group) => group.tests.map((test) => [test.info.id, { group, test }])));
    this.tests = groups.flatMap(({ tests }, group) =>
      tests.map(({ info: { id, name, revision, line } }) => ({
        id,
        name,
        revision,
        line,
        tags: (line !== undefined && tagsAt.get(line)) || [],
        group,
      })),
    );
  }

  get isOpen(): boolean {
    return this.shared !== undefined;
  }

  /** Runs a test. If it shares its server, that keeps running until `closeGroup`. */
  run(id: string, cancellation: AbortSignal): Promise<Verdict> {
    return this.inTurn(async () => {
      const { group, test } = this.byId.get(id) as { group: Group; test: Test<unknown> };
      const run = this.project.begin();
      const { skip } = test;
      if (skip !== undefined) {
        judgeAtOnce(run.log, test, (skipped) => skipped.stoppedBy(new TestSkipped(skip)));
        return { outcome: "skipped", text: skip };
      }
      const spec = { ...test, signal: AbortSignal.any([run.signal, cancellation]) };
      const { host } = group;
      const scope = this.shared?.scope ?? openScope(run, host ? { ...host, logged: "on-failure" } : spec);
      const running = host ? scope.beginTest(spec) : scope.host;
      await runTest(scope, running, async () => {
        const session = this.shared?.session ?? group.open(scope);
        if (host) this.shared = { scope, session };
        const opened = await session;
        if (host) running.restartClock();
        await test.run(opened, running);
      });
      // pytest needs this verdict before it starts the next test, so late messages are waited for here.
      await sleep(SETTLE_MS);
      if (host) running.end();
      else await scope.close();
      return this.verdictOf(running, scope);
    });
  }

  /** Stops the shared server, and explains the failure of its start-up or shutdown, if there was one. */
  closeGroup(): Promise<string | undefined> {
    return this.inTurn(async () => {
      const scope = this.shared?.scope;
      this.shared = undefined;
      await scope?.close();
      return scope?.host.failureSummary && this.explain(scope.host, scope);
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.last.then(work);
    this.last = done.catch(() => {});
    return done;
  }

  private verdictOf(test: TestRun, scope: Scope): Verdict {
    if (test.failureSummary) return { outcome: "failed", text: this.explain(test, scope) };
    if (test.outcome === "skipped") return { outcome: "skipped", text: test.skipped };
    const { fails } = test.info;
    return fails === undefined ? { outcome: "passed" } : { outcome: "xfailed", text: fails };
  }

  /** The cause in one line, for pytest's summary, and then the blocks that `wiretrial run` prints for this test. */
  private explain({ info: { id } }: TestRun, { workspace, run: { cwd } }: Scope): string {
    const report = this.project.begin().report();
    // The log names a shared folder only once its server has stopped.
    const kept = workspace && portablePath(cwd, workspace.folder);
    const tests = report.tests.flatMap((test) => (test.id === id ? { ...test, kept } : []));
    const findings = report.findings
      .filter(({ tests, severity }) => tests.includes(id) && (severity !== "warning" || this.project.plan.strict))
      .map((finding) => ({ ...asSeenBy(finding, id), tests: [id] }));
    const plain = painter(false);
    const [first] = findings;
    const named = first && first.rule !== "expectation" ? `${first.rule}: ` : "";
    const cause = inert(`${named}${first?.message ?? tests[0]?.reason}`);
    const blocks = [...formatFindings(findings, { tests }, plain), ...formatErrors({ tests }, plain)];
    return [`${cause}\n`, ...blocks].join("\n").trimEnd();
  }
}
