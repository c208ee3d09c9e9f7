import { join } from "node:path";
import { expect, test } from "vitest";
import { bare } from "../agent/harness.mjs";
import { fixture, project, repository } from "../harness.mjs";

const demo = join(repository, "examples/reference");

test.concurrent("the demo passes on the reference servers, and shows their one real fault", async () => {
  const folder = project();
  const report = await folder.report(["run", demo], { env: bare });
  expect(report.findings.map(({ rule, severity }) => `${rule} ${severity}`)).toEqual(["no-exit warning"]);
  expect(report).toMatchObject({ code: 0, counts: { passed: 45, skipped: 0 } });
  expect(report.test("finds a fact with the search tool").agent).toMatchObject({
    live: false,
    runs: [{ model: "granite-4.0-350m", status: "passed" }],
  });
  const transports = folder.events().flatMap(({ type, transport }) => (type === "open" ? transport : []));
  expect(new Set(transports)).toEqual(new Set(["stdio", "http", "sse"]));
});

test.concurrent.for(["all-errors", "all-empty"])(
  "no test of the demo passes on a server with the fault %s",
  async (fault) => {
    const report = await project().report(["run", demo, "--timeout", "300ms", "--", ...fixture(fault)], { env: bare });
    // Three tests need tasks, which this server does not declare.
    expect(report.counts).toEqual({ passed: 0, failed: 42, errored: 3, skipped: 0 });
  },
);
