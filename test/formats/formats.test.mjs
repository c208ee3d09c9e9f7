import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { describe, test } from "vitest";
import { bare } from "../agent/harness.mjs";
import { project, repository } from "../harness.mjs";

// Users keep files like these for years. If a test here fails, mend the reader: the files are never made again.

const frozen = join(repository, "test/formats/1");
const stored = (name) => JSON.parse(readFileSync(join(frozen, name), "utf8"));
const KEPT = "tests/wishful-6ed36056";

/** The project as its user has it. The out folder and its marker have other names here, or git would ignore them. */
function shop() {
  const folder = project();
  cpSync(frozen, folder.root, { recursive: true });
  renameSync(folder.path("out/gitignore"), folder.path("out/.gitignore"));
  renameSync(folder.path("out"), folder.path(".wiretrial"));
  return folder;
}

const whole = stored("out/runs/whole/report.json");
const outcomes = whole.tests.map(({ name, file, line, revision, status }) => ({ name, file, line, revision, status }));

describe.concurrent("the files of format 1", () => {
  test("are as they were made", ({ expect }) => {
    const digest = createHash("sha256");
    const names = readdirSync(frozen, { recursive: true }).map((name) => name.replaceAll(sep, "/"));
    for (const name of names.sort())
      if (statSync(join(frozen, name)).isFile()) digest.update(name).update(readFileSync(join(frozen, name)));
    expect(digest.digest("hex").slice(0, 16)).toBe("0e227bd8abdcd5ce");
  });

  test("the config, suites, case table, snapshots and recording give the verdicts that they gave", async ({
    expect,
  }) => {
    const report = await shop().report(["run", "--coverage"], { env: bare });
    expect(report).toMatchObject({
      code: 1,
      counts: { passed: 9, failed: 1, errored: 0, skipped: 1 },
      tests: outcomes,
      findings: [{ rule: "expectation", sent: 'order {"item":"café","count":3,"password":"[redacted]"}' }],
      coverage: whole.coverage,
    });
    const { agent } = report.test("a model finds the stock");
    expect(agent).toMatchObject(whole.tests[0].agent);
  });

  test("the contract is all that the server offers", async ({ expect }) => {
    const { code, stdout } = await shop().run(["contract", "diff", "--fail-on", "any", "--reporter", "json"]);
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { counts: { passed: 2 }, findings: [] }]);
  });

  test("each part of the host profile is applied", async ({ expect }) => {
    const { hosts, findings } = await shop().report(["check", "--host", "host.yaml"]);
    expect(hosts.at(-1).verdict).toBe("incompatible");
    expect(JSON.stringify(hosts.at(-1))).toMatch(/kiosk.*needs elicitation.*not use the server's prompts/);
    expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
      { rule: "tool-count", message: expect.stringContaining("more than 1") },
      { rule: "description-length", subject: "stock", source: expect.stringContaining("the kiosk's manual, 2026-10") },
      { rule: "host-incompatible", subject: "kiosk" },
    ]);
  });

  test("the event log gives its report.json again, and its messages", async ({ expect }) => {
    const folder = shop();
    const report = await folder.report(["report", ".wiretrial/runs/whole", "-vv", "--reporter", "terminal=run.txt"]);
    expect(report).toMatchObject({ code: 1, ...whole });
    expect(folder.read("run.txt")).toMatch(/Look at the stock before you order.*Open from nine to five/s);
  });

  test("the shards' logs merge into the whole run, and the merge applies their --min-coverage", async ({ expect }) => {
    const report = await shop().report(["report", ".wiretrial/runs/shard-2", ".wiretrial/runs/shard-1"]);
    expect(report).toMatchObject({
      code: 1,
      tests: [...outcomes, { name: "coverage", status: "failed" }],
      findings: [...whole.findings, { rule: "coverage-threshold" }],
      coverage: whole.coverage,
    });
  });

  test("the kept folder shows all of its metadata, and its log", async ({ expect }) => {
    const { code, stdout } = await shop().run(["inspect", "-v", "--logs"]);
    expect(code).toBe(0);
    const metadata = { ...stored(`out/${KEPT}/.test-info.json`), ...stored(`out/${KEPT}/.debug-preserved.json`) };
    for (const [key, value] of Object.entries(metadata)) expect(stdout).toContain(`${key}: ${value}`);
    expect(stdout).toMatch(/wishful\.stderr\.log: .* 1 error/);
    expect(stdout).toMatch(/^1 folder, [^,]* removes them/m);
  });
});
