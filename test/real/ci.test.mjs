import { chmodSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { add, cli, fixture, project, repository } from "../harness.mjs";
import { parseXml, workflowCommands } from "../report/reports.mjs";
import { cache } from "./parts.mjs";

const guide = readFileSync(join(repository, "docs/reference/ci.md"), "utf8");
const block = (name) => new RegExp(`^\`\`\`yaml ${name}\n(.*?)^\`\`\``, "ms").exec(guide)[1];

test.concurrent.for([
  ["github", ["actionlint/bin/actionlint"], ["needs: test", "needs: tests"]],
  [
    "gitlab",
    ["check-jsonschema/bin/check-jsonschema", "--builtin-schema", "vendor.gitlab-ci"],
    ["when: always", "when: ever"],
  ],
])("the %s pipeline passes its linter, which sees a mistake", async ([name, [linter, ...flags], mistake]) => {
  const folder = project({ "good.yml": block(name), "bad.yml": block(name).replace(...mistake) });
  const lint = (file) => folder.run([...flags, file], { program: [join(cache, linter)] });
  expect(await lint("good.yml")).toMatchObject({ code: 0, stderr: "" });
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

test.concurrent("the commands of the GitHub workflow run the shards and merge them", async () => {
  const { jobs } = parse(block("github"));
  const commandOf = ({ steps }) => steps.find(({ run }) => run?.includes("wiretrial")).run;
  const pathOf = ({ steps }, action) => steps.find(({ uses }) => uses?.includes(action)).with.path;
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
  const jobs = parse(block("gitlab"));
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
