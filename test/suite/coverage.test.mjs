import { describe, expect, test } from "vitest";
import { ReportBuilder } from "../../src/core/report-builder.js";
import { matchesTemplate } from "../../src/core/uri-template.js";
import { declaredInputs } from "../../src/suite/coverage/inputs.js";
import { adds, agentProject } from "../agent/harness.mjs";
import { add, fixture, fixturePath, project, runSuite, stable } from "../harness.mjs";

const object = (properties) => ({ type: "object", properties });
const replies = {
  "tools/call 0": { result: { content: [{ type: "text", text: '{"ok":false}' }] } },
  "resources/read 0": { result: { contents: [] } },
  "prompts/get 0": { result: { messages: [] } },
};
const offer = {
  replies,
  tools: [
    {
      name: "orders",
      inputSchema: object({ action: { enum: ["list", "refund", "close"] }, filter: object({ paid: {} }) }),
    },
    { name: "ship", inputSchema: object() },
    { name: "purge\u001b[2J", inputSchema: object({ all: {} }) },
  ],
  resources: [{ uri: "shop://hours", name: "hours" }],
  templates: [
    { uriTemplate: "shop://orders/{id}", name: "order" },
    { uriTemplate: "shop://orders/{id}/lines", name: "lines" },
  ],
  prompts: [{ name: "apology", arguments: [{ name: "to" }, { name: "tone" }] }],
};
const shop = (files, own = offer) =>
  project({
    "offer.json": own,
    "wiretrial.yaml": { server: { command: ["node", fixturePath("offering.mjs")] } },
    ...files,
  });
const suite = (...steps) => ({ tests: [{ name: "a", steps }] });
const orders = (action) => ({ tool: "orders", arguments: { action } });

describe.concurrent("run --coverage", () => {
  const suites = {
    "a.mcp.json": suite(
      orders("list"),
      { resource: "shop://orders/7/lines" },
      { prompt: "apology", arguments: { to: "Ada" } },
    ),
    "b.mcp.json": {
      failsWhen: { data: { ok: false } },
      ...suite(
        { ...orders("refund"), expect: "error" },
        { request: "tools/call", params: { name: "ship" }, expect: "error" },
      ),
    },
  };

  test("names what is missing, and fails below --min-coverage", async ({ expect }) => {
    const folder = shop(suites);
    const { code, stdout } = await folder.run(["run", "--min-coverage", "100", "--workers", "1"]);
    expect(code).toBe(1);
    expect(stable(stdout, folder)).toMatchInlineSnapshot(`
      "✓ a.mcp.json › a (<time>)
      ✓ b.mcp.json › a (<time>)
      ✗ coverage (<time>)

      FAIL  coverage

        coverage-threshold: coverage is 42.8%, below the 100% of --min-coverage
        seen    never with a success: purge, ship, shop://hours, shop://orders/{id}
        fix     For each unused tool, resource, template and prompt, write a test in which it succeeds.

      Coverage of offering
        tools          2 of 3   used, 1 with a success, 2 with an error
        resources      0 of 1   used, 0 with a success, 0 with an error
        templates      1 of 2   used, 1 with a success, 0 with an error
        prompts        1 of 1   used, 1 with a success, 0 with an error
        arguments      2 of 6   sent
        enum values    2 of 3   sent

        Never used
          tools: purge\\u001b[2J
          resources: shop://hours
          templates: shop://orders/{id}
        Never with a success
          tools: ship
        Never with an error
          templates: shop://orders/{id}/lines
          prompts: apology
        Arguments never sent
          orders: filter, filter.paid
          apology: tone
          and 1 in what was never used
        Enum values never sent
          orders: action="close"

      Coverage: 42.8% (3 of 7 tools, resources, templates and prompts had a success)

      2 passed, 1 failed in <time>
      "
    `);
  });

  test("follows from the log in any order, and passes at the minimum", async ({ expect }) => {
    const folder = shop(suites);
    const { code, coverage } = await folder.report(["run", "--min-coverage", "42.8%"]);
    expect([code, coverage]).toMatchObject([0, { percent: 42.8, used: 3, total: 7 }]);
    expect(coverage.items[0]).toMatchObject({
      name: "orders",
      successes: 1,
      errors: 1,
      unsent: { values: ['action="close"'] },
    });
    const summary = new ReportBuilder();
    for (const event of folder.events().reverse()) summary.add(event);
    expect(summary.report().coverage).toEqual(coverage);
  });

  test("counts set-up, and no request that the server does not know", async ({ expect }) => {
    const steps = suite({ prompt: "apology", expect: { error: { code: -32601 } } });
    const own = { ...offer, replies: { "tools/call 0": replies["tools/call 0"] } };
    const { coverage } = await shop({ "a.mcp.json": { setup: [{ tool: "ship" }], ...steps } }, own).report([
      "run",
      "--coverage",
    ]);
    expect(coverage.items.filter(({ successes, errors }) => successes + errors > 0)).toMatchObject([{ name: "ship" }]);
  });

  test.for([
    ["fails", { error: { code: -32603, message: "down" } }, "prompts/list gives JSON-RPC error -32603: down"],
    ["hangs", null, "prompts/list gets no answer"],
  ])("a list that %s leaves the gate without a verdict", async ([, answer, why], { expect }) => {
    const own = { ...offer, replies: { ...replies, "prompts/list 0": answer } };
    const folder = shop({ "a.mcp.json": suite({ ...orders("list"), timeout: "20s" }) }, own);
    const report = await folder.report(["run", "--min-coverage", "0", "--timeout", answer ? "20s" : "2s"]);
    expect(report).toMatchObject({ code: 3, counts: { passed: 1, errored: 1 }, findings: [] });
    expect(report.coverage.incomplete).toEqual([`offering: ${why}`]);
  });

  test("counts the calls of a model", async ({ expect }) => {
    const { code, coverage } = await agentProject().live(adds, ["--coverage"]);
    const used = coverage.items.filter(({ successes }) => successes > 0);
    expect([code, used]).toMatchObject([0, [{ name: "add", sent: { arguments: ["a", "b"] } }]]);
  });

  test("without the flag, nothing more is asked or reported", async ({ expect }) => {
    const report = await runSuite({ server: { command: fixture() }, ...suite(add) });
    expect(report.coverage).toBeUndefined();
    expect(JSON.stringify(report.project.events())).not.toMatch(/prompts\/list|"use"/);
  });

  test("refuses a percentage above 100", async ({ expect }) => {
    expect(await project().run(["run", "--min-coverage", "100.5"])).toMatchObject({ code: 2 });
  });
});

test("arguments and values are found through references, unions and lists, and a cycle ends", () => {
  const edit = {
    oneOf: ["cut", "paste"].map((kind) => object({ kind: { const: kind }, next: { $ref: "#/$defs/edit" } })),
  };
  const schema = {
    ...object({ edits: { items: { $ref: "#/$defs/edit" } }, level: { anyOf: [{ enum: [1, null] }] } }),
    $defs: { edit },
  };
  expect(declaredInputs(schema)).toEqual({
    arguments: ["edits", "level", "edits[].kind", "edits[].next"],
    values: ["level=1", "level=null", 'edits[].kind="cut"', 'edits[].kind="paste"'],
  });
});

test.for([
  ["a://{id}", "a://7", true],
  ["a://{id}", "a://", false],
  ["a://{id}", "a://7/lines", false],
  ["a://{+path}", "a://7/lines", true],
  ["a://{path*}.md", "a://x/y.md.md", true],
  ["a://x{?q,limit}", "a://x?q=1&limit=2", true],
  ["a://x{?q}", "a://x", true],
  ["a://x{/rest}", "a://xy", false],
  ["file://${workspace}/{name}", "file://${workspace}/a", true],
  [`${"{a}".repeat(40)}!`, "a".repeat(500), false],
])("the template %s and the URI %s match: %s", ([template, uri, matches]) => {
  expect(matchesTemplate(template, uri)).toBe(matches);
});

test.concurrent("coverage counts only what had a success", async ({ expect }) => {
  const fails = { name: "fails", tool: "raw", arguments: { result: '{"content":[],"isError":true}' }, expect: "error" };
  const report = await runSuite(
    { server: { command: ["node", fixturePath("offering.mjs")] }, tests: [fails] },
    ["--min-coverage", "100"],
    {
      files: {
        "offer.json": {
          tools: [{ name: "raw", inputSchema: { type: "object" } }],
          replies: { "tools/call 0": { result: { content: [], isError: true } } },
        },
      },
    },
  );
  expect(report).toMatchObject({
    code: 1,
    coverage: { percent: 0, used: 0 },
    findings: [{ evidence: "never with a success: raw" }],
  });
});
