import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { marked } from "../docs/manual.mjs";
import { add, cli, fixture, project, repository } from "../harness.mjs";
import { parseXml, workflowCommands } from "../report/reports.mjs";
import { cache } from "./parts.mjs";

const oneJob = (name) => marked("docs/guides/ci.md", name)[0];
const sharded = (name) => marked("docs/reference/ci.md", name)[0];

test.concurrent.for([
  ["github", ["actionlint/bin/actionlint"], ["needs: test", "needs: tests"]],
  [
    "gitlab",
    ["check-jsonschema/bin/check-jsonschema", "--builtin-schema", "vendor.gitlab-ci"],
    ["when: always", "when: ever"],
  ],
])("the %s pipelines pass their linter, which sees a mistake", async ([name, [linter, ...flags], mistake]) => {
  const folder = project({
    "one-job.yml": oneJob(name),
    "sharded.yml": sharded(name),
    "bad.yml": sharded(name).replace(...mistake),
  });
  const lint = (...files) => folder.run([...flags, ...files], { program: [join(cache, linter)] });
  expect(await lint("one-job.yml", "sharded.yml")).toMatchObject({ code: 0, stderr: "" });
  expect((await lint("bad.yml")).code).toBe(1);
});

test.concurrent("our own workflow passes actionlint", async () => {
  const workflow = join(repository, ".github/workflows/test.yml");
  const program = [join(cache, "actionlint/bin/actionlint")];
  expect(await project().run([workflow], { program })).toEqual({ code: 0, stdout: "", stderr: "" });
});

/** A job's machine, with a fresh checkout. */
function machine() {
  const folder = project({
    "wiretrial.yaml": { server: { command: fixture() } },
    "a.mcp.json": { tests: [{ name: "adds", ...add }] },
    "b.mcp.json": { tests: [{ name: "adds wrongly", ...add, expect: { data: { sum: 4 } } }] },
    "c.mcp.json": { tests: [{ name: "counts", tool: "count" }] },
    "bin/npx": `#!/bin/sh\nshift; exec node '${cli}' "$@"\n`,
  });
  chmodSync(folder.path("bin/npx"), 0o755);
  const shell = (line, env) =>
    folder.run(["-c", line], { program: ["sh"], env: { PATH: `${folder.path("bin")}:${process.env.PATH}`, ...env } });
  return { ...folder, shell };
}

const commandOf = ({ steps }) => steps.find(({ run }) => run?.includes("wiretrial")).run;
const pathOf = ({ steps }, action) => steps.find(({ uses }) => uses?.includes(action)).with.path;

test.concurrent("the guide's GitHub job marks the failure, and writes the report that it uploads", async () => {
  const job = parse(oneJob("github")).jobs.test;
  const own = machine();
  const { code, stdout } = await own.shell(commandOf(job), { GITHUB_STEP_SUMMARY: "summary" });
  expect([code, workflowCommands(stdout)]).toMatchObject([1, [{ name: "error", file: "b.mcp.json" }]]);
  expect(own.read("summary")).toContain("2 passed, 1 failed");
  expect(own.read(pathOf(job, "upload"))).toMatch(/^<!doctype html>/i);
});

test.concurrent("the guide's GitLab job writes the reports that it uploads", async () => {
  const { script, artifacts } = parse(oneJob("gitlab")).test;
  const own = machine();
  expect((await own.shell(script[0])).code).toBe(1);
  expect(parseXml(own.read(artifacts.reports.junit))).toMatchObject({ tests: "3", failures: "1" });
  expect(own.read(artifacts.paths[0])).toMatch(/^<!doctype html>/i);
});

test.concurrent("the commands of the GitHub workflow run the shards and merge them", async () => {
  const { jobs } = parse(sharded("github"));
  const merger = machine();
  for (const shard of jobs.test.strategy.matrix.shard) {
    const own = machine();
    await own.shell(commandOf(jobs.test).replace("${{ matrix.shard }}", shard).replace("${{ strategy.job-total }}", 3));
    cpSync(own.path(pathOf(jobs.test, "upload")), merger.path(pathOf(jobs.report, "download")), { recursive: true });
  }
  const { code, stdout } = await merger.shell(commandOf(jobs.report), { GITHUB_STEP_SUMMARY: "summary" });
  expect([code, workflowCommands(stdout)]).toMatchObject([1, [{ name: "error", file: "b.mcp.json" }]]);
  expect(merger.read("summary")).toMatch(/2 passed, 1 failed.*Coverage: /s);
  expect(merger.read(pathOf(jobs.report, "upload"))).toMatch(/^<!doctype html>/i);
});

test.concurrent("the commands of the GitLab pipeline run the shards and merge them", async () => {
  const jobs = parse(sharded("gitlab"));
  const merger = machine();
  for (const CI_NODE_INDEX of [1, 2, 3]) {
    const own = machine();
    await own.shell(jobs.test.script[0], { CI_NODE_INDEX, CI_NODE_TOTAL: jobs.test.parallel });
    const [runs] = jobs.test.artifacts.paths;
    cpSync(own.path(runs), merger.path(runs), { recursive: true });
  }
  expect((await merger.shell(jobs.report.script[0])).code).toBe(1);
  expect(parseXml(merger.read(jobs.report.artifacts.reports.junit))).toMatchObject({ tests: "3", failures: "1" });
});
