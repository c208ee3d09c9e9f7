import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { marked } from "../docs/manual.mjs";
import { fixturePath, project } from "../harness.mjs";
import { cache } from "./parts.mjs";

const PAGE = "docs/reference/several-users.md";
const recipes = marked(PAGE, "recipe");
/** The bug that each recipe finds, in the page's order, and the step that must report it. */
const BUGS = [
  ["foreign-note", "step 3"],
  ["crossed-replies", expect.stringMatching(/^step 1 /)],
  ["ignored-cancel", "step 3"],
  ["late-update", expect.stringMatching(/^step [56]$/)],
  ["shared-state", "step 3"],
].map(([bug, step], index) => ({ bug, step, recipe: recipes[index] }));

const SERVERS = {
  "the TypeScript SDK": ["node", fixturePath("tenants/main.mjs")],
  FastMCP: [join(cache, "fastmcp/bin/python"), fixturePath("tenants/on_fastmcp.py")],
};
/** Raise it to measure how steady the verdicts are. */
const runs = Number(process.env.RUNS ?? 1);

describe.for(Object.entries(SERVERS))("on %s", ([, command]) => {
  const server = { command: [...command, "${port}"], url: "http://127.0.0.1:${port}/mcp", startTimeout: "2m" };
  const config = { server, env: { FASTMCP_CHECK_FOR_UPDATES: "off" }, ...parse(marked(PAGE, "callers")[0]) };
  const run = (recipe, protocols, BUG) =>
    project({ "wiretrial.yaml": config, "a.mcp.yaml": recipe }).report(
      ["run", "--repeat", `${runs}`, "--workers", "2", ...protocols.flatMap((each) => ["--protocol", each])],
      { env: { BUG, ADA_KEY: "key-of-ada-0001", BOB_KEY: "key-of-bob-0002" } },
    );

  test.for(BUGS)("a short suite fails with $bug, and passes without it", async ({ bug, step, recipe }) => {
    expect(recipe.trimEnd().split("\n").length).toBeLessThanOrEqual(15);
    // In 2026-07-28 there are no sessions, and the SDKs end a subscription themselves.
    const protocols = ["2025-11-25", ...(["late-update", "shared-state"].includes(bug) ? [] : ["2026-07-28"])];
    const total = runs * protocols.length;
    const healthy = await run(recipe, protocols);
    expect(healthy).toMatchObject({ code: 0, findings: [], counts: { passed: total } });
    const broken = await run(recipe, protocols, bug);
    expect(broken).toMatchObject({ code: 1, counts: { passed: 0, failed: total } });
    expect(broken.findings.map((finding) => finding.step)).toEqual(broken.findings.map(() => step));
  });
});
