import { expect, test } from "vitest";
import { project } from "../harness.mjs";
import { LANGUAGES, leakySuite, MESSAGES } from "./leaky-servers.mjs";

const load = (suite, ...flags) =>
  project({ "a.mcp.json": suite }).report(["load", "--duration", "6s", ...flags], { ownProcess: true });
const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === "error");

test.for([
  ["Go", "request", 150],
  ["Python", "session", 60],
])("a server on the %s SDK that keeps memory for each %s is found", async ([language, keeps, rate]) => {
  const report = await load(leakySuite(language, keeps), "--rate", `${rate}`);
  expect(errorsOf(report)).toMatchObject([{ rule: "memory-leak", message: expect.stringMatching(MESSAGES[keeps]) }]);
});

test.concurrent.for(LANGUAGES)("a healthy server on the %s SDK draws no error", async (language) => {
  const report = await load(leakySuite(language, "nothing"));
  expect([report.code, errorsOf(report), report.load.errors]).toEqual([0, [], 0]);
});

test.concurrent.for(LANGUAGES)("the %s SDK's sessions do not survive two replicas", async (language) => {
  const { findings } = await project({ "a.mcp.json": leakySuite(language, "nothing") }).report([
    "run",
    "--replicas",
    "2",
  ]);
  expect(new Set(findings.map(({ rule }) => rule))).toEqual(new Set(["replica-state"]));
});
