import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture, fixturePath, project, repository } from "../harness.mjs";
import { cache, node22 } from "./parts.mjs";

const everything = ["node", join(repository, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")];
const url = ["--url", "http://127.0.0.1:${port}/mcp"];
const conformance = (args, folder = project()) => folder.report(["conformance", "--node", node22, ...args]);
const named = ({ tests }, status) =>
  tests
    .filter((each) => each.status === status)
    .map(({ name }) => name)
    .sort();
const BRIDGE = "it would test wiretrial's HTTP bridge instead of the server";
const BASIC = ["logging-set-level", "ping", "prompts-list", "resources-list", "server-initialize", "tools-list"];

test.concurrent("server-everything over HTTP fails for its two real faults alone", async () => {
  const report = await conformance([...url, "--env", "PORT=${port}", "--", ...everything, "streamableHttp"]);
  expect(named(report, "passed")).toEqual([...BASIC, "server-sse-multiple-streams"].sort());
  expect(named(report, "failed")).toEqual(["dns-rebinding-protection", "server-session-lifecycle"]);
  expect(report.test("tools-call-simple-text")).toMatchObject({
    status: "skipped",
    reason: "it needs the runner's own fixture tools",
  });
});

test.concurrent("server-everything over stdio passes through the bridge", async () => {
  const report = await conformance(["--", ...everything]);
  expect(report).toMatchObject({ code: 0, findings: [] });
  expect(named(report, "passed")).toEqual(BASIC);
  expect(report.test("dns-rebinding-protection").reason).toBe(BRIDGE);
});

test.concurrent("a fault that the runner detects fails, also behind a token, and its rerun line shows it again", async () => {
  const folder = project();
  const signedIn = ["--env", "FIXTURE_TOKEN=${env.HOME}-token", "--header", "Authorization: Bearer ${env.HOME}-token"];
  const report = await conformance(
    [...url, ...signedIn, "--", ...fixture("no-ping", "undeclared-tools"), "--port", "${port}"],
    folder,
  );
  expect(named(report, "failed")).toEqual(["ping"]);
  expect(report.findings).toMatchObject([
    { rule: "conformance", subject: "ping", source: expect.stringContaining("ping") },
  ]);
  expect(report.test("tools-list").reason).toBe("the server does not declare tools");
  expect(report.test("server-session-lifecycle").reason).toBe(BRIDGE);
  expect((await folder.rerun(report.test("ping").rerun)).stdout).toMatch(/^1 failed in/m);
  expect(folder.survivors()).toEqual([]);
});

test.concurrent("2026-07-28 through the bridge", async () => {
  const report = await conformance(["--protocol", "2026-07-28", "--", "node", fixturePath("sdk-v2.mjs")]);
  expect(report).toMatchObject({ code: 0, findings: [] });
  expect(named(report, "passed")).toEqual([
    "caching",
    "prompts-list",
    "resources-list",
    "sep-2164-resource-not-found",
    "tools-list",
  ]);
});

test.concurrent("the project's own, older runner is used, and --scenario forces one that needs fixtures", async () => {
  const folder = project();
  symlinkSync(join(cache, "conformance/node_modules"), folder.path("node_modules"));
  const report = await conformance(
    ["--scenario", "ping", "--scenario", "prompts-get-with-image", "--", ...fixture()],
    folder,
  );
  expect(report.tests.map(({ name, status }) => `${name} ${status}`)).toEqual([
    "ping passed",
    "prompts-get-with-image failed",
  ]);
  const unknown = await folder.run(["conformance", "--node", node22, "--scenario", "caching", "--", ...fixture()]);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('unknown scenario "caching"') });
});

test.concurrent("the running Node is used if it will do, and otherwise one line says what to install", async () => {
  const args = ["conformance", "--scenario", "ping", "--", ...fixture()];
  expect((await project().run(args, { program: [node22, join(repository, "dist/cli.cjs")] })).code).toBe(0);
  const { code, stderr } = await project().run(args);
  expect([code, stderr]).toEqual(
    process.versions.node < "22" ? [2, expect.stringMatching(/^.*needs Node 22.*--node\n$/)] : [0, ""],
  );
});
