import { cpSync, rmSync } from "node:fs";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { bare, once } from "../agent/harness.mjs";
import { calling, scriptedModel } from "../fixtures/scripted-model.mjs";
import { fixturePath, project } from "../harness.mjs";
import { parseXml, workflowCommands } from "../report/reports.mjs";
import { onWindows } from "./wine.mjs";

const ROOT = "my projéct";

/** The same project twice, once with the line endings that git gives it on Windows. */
function checkouts(suites) {
  return ["\n", "\r\n"].map((newline) => {
    const folder = project();
    const command = ["node", relative(folder.path(ROOT), fixturePath("windows/paths.mjs")), "${workspace}"];
    for (const [name, value] of Object.entries({ "wiretrial.yaml": { server: { command } }, ...suites }))
      folder.write(`${ROOT}/${name}`, JSON.stringify(value, null, 2).replaceAll("\n", newline));
    return { ...folder, root: folder.path(ROOT), run: (args, env) => folder.run(args, { cwd: ROOT, env }) };
  });
}

/** Runs a command on each system, and gives the two versions of a file that it writes. */
async function written([linux, windows], args, file, env) {
  const results = await Promise.all([linux.run(args, env), onWindows(windows, args, env)]);
  for (const { code, stdout, stderr } of results) expect(code, stdout + stderr).toBe(0);
  return [linux, windows].map((each) => each.read(`${ROOT}/${file}`));
}

test.concurrent("a snapshot is the same", async () => {
  const both = checkouts({ "a.mcp.json": { tests: [{ name: "saves", tool: "save", expect: { snapshot: true } }] } });
  const [linux, windows] = await written(both, ["run", "--update"], "a.mcp.json.snap.json");
  expect(linux).toContain("Saved ${workspace}/my notes/a.txt");
  expect(windows).toBe(linux);
});

test.concurrent("a contract is the same", async () => {
  const [linux, windows] = await written(checkouts({}), ["contract", "save"], "wiretrial.contract.json");
  expect(linux).toContain("file://${workspace}/my%20notes/a.txt");
  expect(windows).toBe(linux);
});

test.concurrent("an agent's recording is the same, and replays on Windows", async () => {
  const both = checkouts({ "a.mcp.json": { agent: once, tests: [{ name: "saves", ask: "Save it." }] } });
  const model = await scriptedModel(calling([["save", {}]], () => "Saved."));
  const [linux, windows] = await written(both, ["run", "--live"], "a.mcp.json.recording.json", {
    ...bare,
    ...model.env,
  }).finally(model.close);
  expect(linux).toContain("Saved ${workspace}/my notes/a.txt");
  const untimed = (recording) => recording.replace(/"durationMs": \d+/, "");
  expect(untimed(windows)).toBe(untimed(linux));
  expect(await onWindows(both[1], ["run"], bare)).toMatchObject({ code: 0 });
});

const SUITES = {
  "api/a.mcp.json": { tests: [{ name: "passes", tool: "save" }] },
  "api/deep/b.mcp.json": { tests: [{ name: "fails", tool: "save", expect: { text: "no" } }] },
  "api-c.mcp.json": { tests: [{ name: "passes", tool: "save" }] },
  "api0.mcp.json": { tests: [{ name: "passes", tool: "save" }] },
};
const testsOf = ({ stdout }) =>
  JSON.parse(stdout).tests.map(({ id, file, line, status }) => ({ id, file, line, status }));

test.concurrent("test ids and the paths in reports are the same", async () => {
  const [linux, windows] = checkouts(SUITES);
  const args = ["run", "--reporter", "json", "--reporter", "junit=junit.xml"];
  const [expected, got] = await Promise.all([linux.run(args), onWindows(windows, args)]);
  expect([got.code, testsOf(got)]).toEqual([1, testsOf(expected)]);
  expect(JSON.parse(got.stdout).tests.find(({ kept }) => kept).kept).toMatch(/^\.wiretrial\/tests\//);
  expect(parseXml(windows.read(`${ROOT}/junit.xml`))).toMatchObject({ tests: "4", failures: "1" });
  expect(windows.read(`${ROOT}/junit.xml`)).toContain('classname="api.deep.b"');
  const { stdout } = await onWindows(windows, ["report", "--reporter", "github"]);
  expect(workflowCommands(stdout)).toMatchObject([{ name: "error", file: "api/deep/b.mcp.json" }]);
});

test.concurrent("a shard from each system merges into the whole run", async () => {
  const [linux, windows] = checkouts(SUITES);
  const whole = await linux.run(["run", "--coverage", "--reporter", "json"]);
  const runs = `${ROOT}/.wiretrial/runs`;
  rmSync(linux.path(runs), { recursive: true });
  const shard = (part) => ["run", "--coverage", "--shard", part];
  await Promise.all([linux.run(shard("1/2")), onWindows(windows, shard("2/2"))]);
  cpSync(windows.path(runs), linux.path(runs), { recursive: true });
  const merged = await linux.run([
    "report",
    ...linux.list(runs).map((name) => linux.path(runs, name)),
    "--reporter",
    "json",
  ]);
  expect(merged.stderr).toBe("");
  expect(testsOf(merged)).toEqual(testsOf(whole));
  expect(JSON.parse(merged.stdout).coverage).toEqual(JSON.parse(whole.stdout).coverage);
});
