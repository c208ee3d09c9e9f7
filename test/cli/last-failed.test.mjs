import { expect, test } from "vitest";
import { add, fixture, project } from "../harness.mjs";

const config = { server: { command: fixture() } };
const needs = (name) => ({
  name,
  tool: "echo",
  arguments: { text: "${env.MENDED:-}" },
  expect: { text: { $contains: name } },
});
const outcomes = ({ tests }) => tests.map(({ name, status }) => `${name} ${status}`);

test.concurrent("takes the whole file where tests share a server, and else only the failure, from any folder", async () => {
  const folder = project({
    "wiretrial.yaml": config,
    "alone.mcp.json": { isolate: "test", protocol: "2025-06-18", tests: [{ name: "fine", ...add }, needs("x")] },
    "good.mcp.json": { tests: [{ name: "good", ...add }] },
    "noisy.mcp.json": { server: { command: fixture("banner") }, tests: [{ name: "under a banner", ...add }] },
    "sub/shared.mcp.json": { tests: [{ name: "before", ...add }, needs("y")] },
  });
  await folder.run(["run"]);
  await folder.run(["contract", "save"]);
  expect(outcomes(await folder.report(["run", "--last-failed"], { cwd: "sub", env: { MENDED: "x y" } }))).toEqual([
    "x passed",
    "start-up and shutdown failed",
    "under a banner passed",
    "before passed",
    "y passed",
  ]);
  folder.write("noisy.mcp.json", { tests: [{ name: "under a banner", ...add }] });
  await folder.run(["run", "noisy.mcp.json"]);
  expect((await folder.report(["run", "--last-failed"])).tests).toEqual([]);
});

test.concurrent("forgets no failure that a filter or --bail kept from running, and says when none is left", async () => {
  const folder = project({
    "wiretrial.yaml": config,
    "a.mcp.json": { isolate: "test", tests: [needs("x"), needs("y"), { name: "fine", ...add }] },
  });
  const again = (MENDED) => folder.report(["run", "--last-failed", "--bail", "--workers", "1"], { env: { MENDED } });
  expect(await folder.run(["run", "--last-failed"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no earlier run"),
  });
  await folder.run(["run"]);
  await folder.run(["run", "--grep", "fine"]);
  expect(outcomes(await again(""))).toEqual(["x failed", "y skipped"]);
  expect(outcomes(await again("x y"))).toEqual(["x passed", "y passed"]);
  expect(await again("x y")).toMatchObject({
    code: 3,
    stderr: "No tests found: no test with its current name failed in its last run.\n",
  });
});
