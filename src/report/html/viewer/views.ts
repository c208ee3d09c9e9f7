import type { FunctionComponent } from "preact";
import { isChange } from "../../conclusions.js";
import type { Page } from "../page-data.js";
import { ChangesView } from "./views/changes.js";
import { CoverageView } from "./views/coverage.js";
import { FindingsView } from "./views/findings.js";
import { FuzzView } from "./views/fuzz.js";
import { HostsView } from "./views/hosts.js";
import { LatencyView } from "./views/latency.js";
import { LoadView } from "./views/load.js";
import { isAgentTest, ModelsView } from "./views/models.js";
import { MutationView } from "./views/mutation.js";
import { SetupView } from "./views/setup.js";
import { TestsView } from "./views/tests.js";
import type { ViewProps } from "./views/view.js";

export interface View {
  name: string;
  title: string;
  badge?: string | number;
  Body: FunctionComponent<ViewProps>;
}

/** The view that opens first, for each command. */
const OPENS_AT: Record<string, string> = {
  check: "findings",
  "contract diff": "changes",
  fuzz: "fuzz",
  hosts: "hosts",
  load: "load",
  mutate: "mutation",
};

/** The views for which the run has something, and the one to open first. */
export function viewsOf(page: Page): { views: View[]; first: View } {
  const { command, status, counts, tests, findings, hosts, coverage, mutation, fuzz, latencies, setup } = page;
  const changes = findings.filter(isChange).length;
  const faults = findings.length - changes;
  const inPercent = (share?: number) => (share === undefined ? undefined : `${share}%`);
  const all: View = { name: "tests", title: "Tests", badge: tests.length, Body: TestsView };
  const views = [
    all,
    (faults > 0 || page.server) && { name: "findings", title: "Findings", badge: faults, Body: FindingsView },
    command === "contract diff" && { name: "changes", title: "Changes", badge: changes, Body: ChangesView },
    fuzz && { name: "fuzz", title: "Fuzz", Body: FuzzView },
    page.load && { name: "load", title: "Load", Body: LoadView },
    hosts && { name: "hosts", title: "Hosts", Body: HostsView },
    tests.some(isAgentTest) && { name: "models", title: "Models", Body: ModelsView },
    coverage && { name: "coverage", title: "Coverage", badge: inPercent(coverage.percent), Body: CoverageView },
    mutation && { name: "mutation", title: "Mutation", badge: inPercent(mutation.score), Body: MutationView },
    // `check` and `auth` call only a tool that does not exist, and the log of `load` has only samples.
    latencies.length > 0 &&
      !["check", "auth", "load"].includes(command) && { name: "latency", title: "Latency", Body: LatencyView },
    setup.length > 0 && { name: "setup", title: "Set-up", Body: SetupView },
  ].filter((view) => typeof view === "object");
  // Only the tests say why a run has no verdict.
  const judged = status === "passed" || (status === "failed" && counts.errored === 0);
  // The changes do not explain a `contract diff` that failed for a fault of the server.
  const serverFailed =
    command === "contract diff" &&
    status === "failed" &&
    findings.some((each) => !isChange(each) && each.severity !== "note");
  const opensAt = serverFailed ? "findings" : OPENS_AT[command];
  return { views, first: views.find(({ name }) => judged && name === opensAt) ?? all };
}
