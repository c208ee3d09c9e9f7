import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { DIRECTORIES, missedCriteria, submissionOf } from "../../src/check/directories.js";
import { fixturePath, project, repository } from "../harness.mjs";

const [CLAUDE, CHATGPT] = DIRECTORIES.keys();
const VIEW = "ui://shop/orders";
const TOOL = {
  name: "list_orders",
  title: "List orders",
  description: "Lists the orders.",
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
  _meta: { ui: { resourceUri: VIEW } },
};
const META = { ui: { csp: {} }, "openai/widgetDomain": "https://views.example.com" };
const taking = (method) => ({ tool: { inputSchema: { type: "object", properties: { method } } } });
const withUi = (ui, more) => ({ meta: { ...META, ui: { ...META.ui, ...ui }, ...more } });
const hinted = (annotations) => ({ tool: { annotations } });
/** The first 32 digits of the SHA-256 of https://example.com/mcp. */
const DOMAIN = "c3d80a4ed901ee05b21755a88273b4a4.claudemcpcontent.com";

function submission({ tool, meta = META, listed, transport = "http", url = "https://example.com/mcp", signIn }) {
  const views = new Map([[VIEW, { result: { contents: [{ _meta: meta }] } }]]);
  const contract = { tools: [{ ...TOOL, ...tool }], resources: [{ uri: VIEW, _meta: listed }] };
  return submissionOf({ contract, transport, url: new URL(url), views }, signIn ?? "none");
}

/** A change to a ready server, and the criterion that it then misses in Claude's directory and in ChatGPT's. */
const CASES = [
  ["nothing", {}],
  ["no title", { tool: { title: undefined } }, /no title/],
  ["a blank title", { tool: { title: " " } }, /no title/],
  ["a title in annotations", { tool: { title: undefined, annotations: { ...TOOL.annotations, title: "Orders" } } }],
  ["no hints", hinted(undefined), /not marked read-only/, /readOnlyHint, destructiveHint, openWorldHint/],
  ["only readOnlyHint", hinted({ readOnlyHint: true }), undefined, /state destructiveHint, openWorldHint/],
  ["a write of no kind", hinted({ readOnlyHint: false, openWorldHint: true }), /destructive/, /state destructiveHint/],
  ["a destructive write", hinted({ readOnlyHint: false, destructiveHint: true, openWorldHint: true })],
  ["a null hint", hinted({ ...TOOL.annotations, openWorldHint: null }), undefined, /state openWorldHint/],
  ["a name of 64 characters", { tool: { name: "a".repeat(64) } }],
  ["a name of 65", { tool: { name: "a".repeat(65) } }, /longer than 64/],
  ["no description", { tool: { description: "" } }, /no description/, /no description/],
  ["GET and POST", taking({ enum: ["get", "post"] }), /reads and writes/],
  ["GET and DELETE", taking({ oneOf: [{ const: "GET" }, { const: "DELETE" }] }), /reads and writes/],
  ["methods that all write", taking({ enum: ["POST", "PUT"] })],
  ["words that are not all methods", taking({ enum: ["head", "post", "comment"] })],
  ["a status of 64", { tool: { _meta: { ...TOOL._meta, "openai/toolInvocation/invoking": "a".repeat(64) } } }],
  [
    "a status of 65",
    { tool: { _meta: { ...TOOL._meta, "openai/toolInvocation/invoked": "a".repeat(65) } } },
    undefined,
    /invoked is longer/,
  ],
  ["stdio", { transport: "stdio" }, undefined, /over stdio/],
  ["plain HTTP", { url: "http://example.com/mcp" }, /not HTTPS/, /not HTTPS/],
  ["plain HTTP on loopback", { url: "http://localhost:3000/mcp" }],
  ["OAuth", { signIn: "oauth" }],
  ["a key", { signIn: "other" }, /offers no OAuth/, /offers no OAuth/],
  ["no CSP", withUi({ csp: undefined }), undefined, /no CSP/],
  ["a CSP under ChatGPT's key", withUi({ csp: undefined }, { "openai/widgetCSP": {} })],
  ["all of it on the listed resource", { meta: {}, listed: META }],
  ["no domain", { meta: { ui: META.ui } }, undefined, /no domain/],
  [
    "a domain with a path",
    withUi({}, { "openai/widgetDomain": "https://example.com/a" }),
    undefined,
    /not an HTTPS origin/,
  ],
  [
    "the shared domain",
    withUi({}, { "openai/widgetDomain": "https://web-sandbox.oaiusercontent.com" }),
    undefined,
    /not an HTTPS origin/,
  ],
  ["ChatGPT's domain in ui.domain", { meta: { ui: { csp: {}, domain: "https://example.com" } } }, /Claude refuses/],
  ["Claude's domain", withUi({ domain: DOMAIN })],
  ["Claude's domain alone", { meta: { ui: { csp: {}, domain: DOMAIN } } }, undefined, /not an HTTPS origin/],
  ["another address's domain", { ...withUi({ domain: DOMAIN }), url: "https://example.com/mcp/" }, /Claude refuses/],
  ["Claude's domain on loopback", { ...withUi({ domain: DOMAIN }), url: "http://127.0.0.1/mcp" }],
  ["a frame", withUi({ csp: { frameDomains: ["https://maps.example.com"] } }), /embeds/, /embeds/],
];

test.for(CASES)("the criteria, with %s", ([, change, ...expected]) => {
  const missed = [CLAUDE, CHATGPT].map((id) => missedCriteria(id, submission(change)).map(({ message }) => message));
  expect(missed).toEqual([0, 1].map((index) => (expected[index] ? [expect.stringMatching(expected[index])] : [])));
});

test.for([...DIRECTORIES])("each criterion of %s has a case that misses it, and a row in the docs", ([, directory]) => {
  const page = readFileSync(`${repository}/docs/reference/directories.md`, "utf8");
  for (const { requires, source, find } of directory.criteria) {
    expect(
      CASES.filter(([, change]) => find(submission(change)).length > 0),
      requires,
    ).not.toEqual([]);
    expect(
      page.split("\n").find((line) => line.includes(requires)),
      requires,
    ).toContain(source);
  }
});

describe.concurrent("check", () => {
  const server = { command: ["node", fixturePath("submitted.mjs"), "${port}"], url: "http://127.0.0.1:${port}/mcp" };
  const rules = { "app-view": "off" };
  const folderOf = (offer, more) =>
    project({
      "wiretrial.yaml": { server: { ...server, headers: { "x-key": "open sesame" } }, rules, ...more },
      "submission.json": { tools: [TOOL], views: { [VIEW]: META }, ...offer },
    });
  const both = ["check", "--host", CLAUDE, "--host", CHATGPT];
  const verdictsOf = ({ hosts }) => hosts.filter(({ manual }) => manual).map(({ verdict }) => verdict);

  test("passes a ready server, and lists what only a person can judge", async () => {
    const { code, stdout } = await folderOf().run(both);
    expect(code, stdout).toBe(0);
    expect(stdout).toMatch(/claude-directory +compatible\n +chatgpt-directory +compatible/);
    expect(stdout).toMatch(/Check these yourself for chatgpt-directory\n(.*\n)*.*privacy policy/);
  });

  test("judges a directory only if it is named, and gives each criterion's source and date", async () => {
    const folder = folderOf({ tools: [{ ...TOOL, title: undefined }] });
    const unnamed = await folder.report(["check"]);
    expect([unnamed.code, verdictsOf(unnamed)]).toEqual([0, []]);
    const named = await folder.report(both);
    expect([named.code, verdictsOf(named)]).toEqual([1, ["incompatible", "compatible"]]);
    expect(named.findings.filter(({ severity }) => severity === "error")).toMatchObject([
      {
        rule: "directory-criterion",
        subject: "list_orders",
        message: "the tool has no title (a criterion of claude-directory)",
        source: "https://claude.com/docs/connectors/building/review-criteria, 2026-12",
      },
    ]);
  });

  const resource = { resource: "%ORIGIN%/mcp" };
  const challenge = (text) => ({ status: 401, headers: { "www-authenticate": text } });
  test.for([
    ["a bare 401", { refuses: challenge("Bearer") }, "incompatible"],
    ["a 403", { refuses: { status: 403 } }, "incompatible"],
    ["metadata that is not there", { refuses: challenge('Bearer resource_metadata="%ORIGIN%/m"') }, "incompatible"],
    [
      "metadata in the challenge",
      { refuses: challenge('Bearer resource_metadata="%ORIGIN%/m"'), documents: { "/m": resource } },
      "compatible",
    ],
    [
      "metadata at its well-known address",
      { refuses: challenge("Bearer"), documents: { "/.well-known/oauth-protected-resource/mcp": resource } },
      "compatible",
    ],
  ])("finds out how clients sign in from %s", async ([, offer, verdict]) => {
    const report = await folderOf(offer).report(both);
    expect([report.code, verdictsOf(report)]).toEqual([verdict === "compatible" ? 0 : 1, [verdict, verdict]]);
  });

  test("gives no verdict on what it did not see", async () => {
    const unprobed = await folderOf({}, { rules: { ...rules, "auth-challenge": "off" } }).report(both);
    const tools = [{ ...TOOL, _meta: { "openai/outputTemplate": "ui://shop/unlisted" } }];
    const unread = await folderOf({ tools }).report(both);
    for (const report of [unprobed, unread])
      expect([report.code, verdictsOf(report)]).toEqual([3, ["unknown", "unknown"]]);
  });

  test("warns of a tool that is both read-only and destructive, for any server", async () => {
    const tools = [{ ...TOOL, annotations: { readOnlyHint: true, destructiveHint: true } }];
    const found = async (offer) =>
      (await folderOf(offer).report(["check"])).findings.filter(({ rule }) => rule === "annotations");
    expect(await found({ tools })).toMatchObject([{ severity: "warning", subject: "list_orders" }]);
    expect(await found({})).toEqual([]);
  });
});
