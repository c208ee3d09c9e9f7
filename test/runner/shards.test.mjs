import { beforeAll, describe, expect, test } from "vitest";
import { add, fixture, fixturePath, project, stable } from "../harness.mjs";
import { dataOf, everyReporter, FILE_REPORTERS } from "../report/reports.mjs";

const broken = { command: fixture("output-schema") };
const files = {
  "wiretrial.yaml": `server:\n  command: ${JSON.stringify(fixture())}\n`,
  // The slow test makes a later file see the shared fault first.
  "a.mcp.json": {
    server: broken,
    tests: [
      { name: "waits", tool: "sleep", arguments: { ms: 300 } },
      { name: "adds", ...add },
    ],
  },
  "b.mcp.json": { server: broken, tests: [{ name: "adds too", steps: [{ tool: "count" }, add] }] },
  "c/é.mcp.json": {
    tests: [
      { name: "fails", tool: "fail", arguments: { message: "no", stderr: "why" } },
      { name: "later", skip: "not yet", ...add },
    ],
  },
  "d.mcp.json": { server: { command: fixture("banner") }, tests: [{ name: "echoes", tool: "echo" }] },
};

/** Runs a shard in a checkout of its own, as another machine would, and gives the folder of its run. */
async function runShard(shard, flags = [], own = files) {
  const folder = project(own);
  const report = await folder.report(["run", "--shard", shard, ...flags]);
  return { ...report, run: folder.path(".wiretrial/runs", folder.list(".wiretrial/runs")[0]) };
}

describe("three shards", () => {
  const flags = ["--min-coverage", "90"];
  const withCrlf = { ...files, "wiretrial.yaml": `\ufeff${files["wiretrial.yaml"].replaceAll("\n", "\r\n")}` };
  let shards;
  beforeAll(async () => {
    shards = await Promise.all([runShard("1/3", flags), runShard("2/3", flags, withCrlf), runShard("3/3", flags)]);
  });

  test("split the files, and none judges coverage alone", () => {
    const filesOf = ({ tests }) => [...new Set(tests.map(({ file }) => file))];
    expect(shards.map(filesOf)).toEqual([["a.mcp.json", "d.mcp.json"], ["b.mcp.json"], ["c/é.mcp.json"]]);
    expect(shards[1].shard).toEqual({ index: 2, count: 3 });
  });

  test("merge into the whole run, in every reporter", async () => {
    const folder = project(files);
    const whole = await folder.run(["run", ...flags, ...everyReporter("whole"), "--reporter", "html=whole/html"]);
    const merged = await folder.run([
      "report",
      ...shards.map(({ run }) => run).reverse(),
      ...everyReporter("merged"),
      "--reporter",
      "html=merged/html",
    ]);
    expect([whole.code, merged.code]).toEqual([1, 1]);
    const read = (path) => {
      const text = stable(folder.read(path), folder).replace(/("durationMs": |time=")[\d.]+/g, "$1");
      // The terminal lists tests as they end.
      return path.endsWith("terminal") ? text.replace(/^.*?\n\n/s, (list) => list.split("\n").sort().join("\n")) : text;
    };
    for (const name of FILE_REPORTERS) expect(read(`merged/${name}`)).toBe(read(`whole/${name}`));
    const inPage = (path) => {
      const { tests, counts, findings, coverage, status } = dataOf(folder.read(path));
      return {
        counts,
        findings,
        coverage,
        status,
        tests: tests.map(({ id, status, trace }) => [id, status, trace?.entries.length]),
      };
    };
    expect(inPage("merged/html")).toEqual(inPage("whole/html"));
    const { findings, coverage } = JSON.parse(folder.read("merged/json"));
    expect(findings.map(({ rule, tests, location }) => [rule, tests.length, location?.file])).toEqual([
      ["output-schema", 2, "a.mcp.json"],
      ["expectation", 1, "c/é.mcp.json"],
      ["stdout-noise", 1, "d.mcp.json"],
      ["coverage-threshold", 1, undefined],
    ]);
    expect(coverage.used).toBe(4);
  });

  const changed = { ...files, "b.mcp.json": { tests: [{ name: "other", ...add }] } };
  const plainRun = async () => {
    const folder = project(files);
    await folder.run(["run", "c"]);
    return { run: folder.path(".wiretrial/runs", folder.list(".wiretrial/runs")[0]) };
  };
  test.concurrent.for([
    ["a missing shard", () => [shards[0], shards[2]], "missing shard 2/3"],
    ["one shard alone", () => [shards[1]], "missing shards 1/3, 3/3"],
    ["a repeated shard", () => [...shards, shards[2]], "shard 3/3 is repeated"],
    ["another count", async () => shards.with(2, await runShard("3/4", flags)), "are shards of 3 and of 4"],
    [
      "a suite that differs in another shard",
      async () => shards.with(2, await runShard("3/3", flags, changed)),
      "are shards of different suites",
    ],
    [
      "other flags",
      async () => shards.with(2, await runShard("3/3")),
      "different flags: --min-coverage 90 against none",
    ],
    ["a run that is no shard", async () => [...shards, await plainRun()], "is not a shard"],
  ])("refuse %s", async ([, runs, message]) => {
    const { code, stdout, stderr } = await project().run(["report", ...(await runs()).map(({ run }) => run)]);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});

test.concurrent("a shard without files has no verdict, and does not keep the whole from passing", async () => {
  const one = { "wiretrial.yaml": files["wiretrial.yaml"], "a.mcp.json": { tests: [{ name: "adds", ...add }] } };
  const [first, second] = await Promise.all([runShard("1/2", [], one), runShard("2/2", [], one)]);
  expect(second).toMatchObject({ code: 3, stderr: expect.stringContaining("shards are split by file") });
  expect(await project().report(["report", first.run, second.run])).toMatchObject({ code: 0, counts: { passed: 1 } });
});

test.concurrent.for([["0/2"], ["3/2"], ["2"], ["1/2", "--watch"]])("--shard %s %s is exit 2", async (words) => {
  const { code, stderr } = await project(files).run(["run", "--shard", ...words]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("--shard") });
});

test.concurrent("shards merge only if they tested the same server", async ({ expect }) => {
  const edges = { command: ["node", fixturePath("edges.mjs")] };
  const suite = (more) => ({ ...more, tests: [{ name: "t", tool: "touch" }] });
  const merged = async (env, own) => {
    const folder = project({ "wiretrial.yaml": { server: edges }, "a.mcp.json": suite(), "b.mcp.json": suite(own) });
    await folder.run(["run", "--shard", "1/2"]);
    await folder.run(["run", "--shard", "2/2"], { env });
    return folder.run(["report", ...folder.list(".wiretrial/runs").map((run) => `.wiretrial/runs/${run}`)]);
  };
  expect(await merged({ EDGES_VERSION: "2" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"edges 1" against "edges 2"'),
  });
  expect((await merged({ EDGES_NAME: "other" })).code).toBe(2);
  expect((await merged({}, { env: { EDGES_NAME: "its own" } })).code).toBe(0);
});
