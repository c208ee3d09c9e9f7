import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, project } from "../harness.mjs";

/** A program in the place of Claude Code. It notes what it was given, tries to reach two other hosts through its proxy, and fails. */
const NOSY = (log) => `#!${process.execPath}
if (process.argv[2] === "--version") return console.log("9.8.7 (Nosy)");
const { request } = require("node:http");
const { port } = new URL(process.env.HTTPS_PROXY);
const statusOf = (method, path) =>
  new Promise((resolve) => request({ port, host: "127.0.0.1", method, path }).on("connect", resolve).on("response", resolve).end());
Promise.all([statusOf("CONNECT", "elsewhere.invalid:443"), statusOf("GET", "http://elsewhere.invalid/")]).then((replies) => {
  const statuses = replies.map(({ statusCode }) => statusCode);
  require("node:fs").writeFileSync(${JSON.stringify(log)}, JSON.stringify({ env: process.env, cwd: process.cwd(), statuses }));
  console.error("the licence has expired");
  process.exit(4);
});`;

test("a host gets a scratch home, none of the user's keys and no network, and its own failure is not the server's", async () => {
  const folder = project();
  folder.write("node_modules/.bin/claude", NOSY(folder.path("seen.json")));
  chmodSync(folder.path("node_modules/.bin/claude"), 0o755);
  const key = "sk-ant-api03-Zx81kQ0pLm4Vb7Tn";
  const report = await folder.report(["hosts", "--", ...fixture()], {
    env: { PATH: "", ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key, XDG_CONFIG_HOME: folder.root },
  });
  expect(report).toMatchObject({
    code: 3,
    findings: [],
    tests: [{ name: "claude-code", reason: "claude-code exited with code 4", evidence: "the licence has expired" }],
    hosts: [{ host: "claude-code", version: "9.8.7", verdict: "unknown" }],
  });
  const { env, cwd, statuses } = JSON.parse(folder.read("seen.json"));
  expect(statuses).toEqual([403, 403]);
  expect(JSON.stringify([env, cwd])).not.toMatch(new RegExp(`${key}|${folder.root}`));
  expect([env.HOME.includes("wiretrial-host-"), existsSync(env.HOME)]).toEqual([true, false]);
});
