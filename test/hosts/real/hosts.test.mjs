import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { MEASURED_HOSTS } from "../../../src/rules/hosts/measured-profiles.js";
import { linkedProject } from "../../code/in-code.mjs";
import { marked } from "../../docs/manual.mjs";
import { USUAL_FILES } from "../../docs/project-parts.mjs";
import { add, fixture, fixturePath, httpFixture, project, repository } from "../../harness.mjs";
import { cache } from "../../real/parts.mjs";

const PATH = [
  ...MEASURED_HOSTS.map(({ id, version }) => join(cache, `${id}-${version}/node_modules/.bin`)),
  process.env.PATH,
].join(delimiter);
const object = (properties = {}, more = {}) => ({ type: "object", properties, ...more });
const string = { type: "string" };
const text = (value) => ({ content: [{ type: "text", text: value }] });
const words = (length) =>
  "word "
    .repeat(length)
    .slice(0, length - 1)
    .concat(".");
const replying = { command: ["node", fixturePath("replying.mjs")] };

/** Each case, with the hosts in which it is not simply compatible. */
const DEFINITIONS = {
  plain: [
    {
      inputSchema: object(
        { query: { ...string, description: "What to find." }, kind: { enum: ["a", "b"] } },
        { required: ["query"] },
      ),
    },
  ],
  "dotted.name": [{}],
  ["a".repeat(115)]: [{}],
  ["b".repeat(116)]: [{}, { "claude-code": "incompatible" }],
  ["c".repeat(125)]: [{}, { "claude-code": "incompatible" }],
  described_in_3000: [{ description: words(3000) }],
  described_in_4096: [{ description: words(4096) }],
  described_in_4097: [{ description: words(4097) }, { "claude-code": "degraded" }],
  root_any_of: [
    { inputSchema: object({ a: string, b: string }, { anyOf: [{ required: ["a"] }, { required: ["b"] }] }) },
    { "claude-code": "degraded", codex: "degraded" },
  ],
  root_one_of: [
    { inputSchema: { type: "object", oneOf: ["a", "b"].map((key) => object({ [key]: string }, { required: [key] })) } },
    { "claude-code": "degraded" },
  ],
  root_all_of: [
    { inputSchema: { type: "object", allOf: ["a", "b"].map((key) => object({ [key]: string }, { required: [key] })) } },
  ],
  bounded: [{ inputSchema: object({ limit: { type: "integer", minimum: 1 } }) }, { codex: "degraded" }],
  patterned: [{ inputSchema: object({ code: { ...string, pattern: "^[A-Z]+$" } }) }, { codex: "degraded" }],
  referring: [
    {
      inputSchema: object(
        { item: { $ref: "#/$defs/item" } },
        { $defs: { item: object({ id: { type: ["string", "null"] } }) } },
      ),
    },
  ],
  odd_argument: [{ inputSchema: object({ "filter[name]": string }) }, { "claude-code": "incompatible" }],
  tuple: [
    {
      inputSchema: object(
        { pair: { type: "array", items: [string, string] } },
        { $schema: "http://json-schema.org/draft-07/schema#" },
      ),
    },
    { codex: "incompatible" },
  ],
};
const toolsOf = (cases) =>
  Object.entries(cases).map(([name, [tool]]) => ({
    name,
    description: `About ${name.slice(0, 20)}.`,
    inputSchema: object(),
    ...tool,
  }));

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const RESULTS = {
  quoted: [{ result: text('A "text"\nof two lines, é.') }],
  copied: [{ result: { ...text('{ "sum": 3 }'), structuredContent: { sum: 3 } } }],
  pictured: [{ result: { content: [{ type: "image", mimeType: "image/png", data: PNG }] } }],
  structured: [{ result: { content: [], structuredContent: { sum: 3 } } }, { "gemini-cli": "incompatible" }],
  both: [{ result: { ...text("Mind the currency."), structuredContent: { sum: 3 } } }, { "claude-code": "degraded" }],
};
const cutBy = (...ids) => Object.fromEntries(ids.map((id) => [id, "degraded"]));
const LONG_RESULTS = {
  of_39500: [{ result: text(words(39_500)) }],
  of_40001: [{ result: text(words(40_001)) }, cutBy("codex", "gemini-cli")],
  of_50000: [{ result: text(words(50_000)) }, cutBy("codex", "gemini-cli")],
  of_51200: [{ result: text(words(51_200)) }, cutBy("codex", "gemini-cli", "claude-code")],
  of_51201: [{ result: text(words(51_201)) }, cutBy("codex", "gemini-cli", "claude-code", "opencode")],
  of_2000_lines: [{ result: text("line\n".repeat(2000).trim()) }],
  of_2001_lines: [{ result: text("line\n".repeat(2001).trim()) }, cutBy("opencode")],
  of_more_bytes: [{ result: text("déjà ".repeat(7600).trim()) }, cutBy("codex", "opencode")],
  raised: [
    { _meta: { "anthropic/maxResultSizeChars": 300_000 }, result: text(words(200_000)) },
    cutBy("codex", "gemini-cli", "opencode"),
  ],
};

/** The worst effect on each tool. */
function effectsOf({ hosts }, id) {
  const { reasons } = hosts.find(({ host }) => host === id);
  return Object.fromEntries(
    reasons.toReversed().flatMap(({ effect, subjects = [] }) => subjects.map((subject) => [subject, effect])),
  );
}
const expectedOf = (cases, id) =>
  Object.fromEntries(
    Object.entries(cases).flatMap(([name, [, effects]]) => (effects?.[id] ? [[name, effects[id]]] : [])),
  );

/** When each file was last read and written, and when each folder was. The temporary folder is ours. */
const timesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => !name.startsWith("tmp"))
    .sort()
    .map((name) => {
      const stats = statSync(join(folder, name));
      return [name, stats.mtimeMs, stats.isFile() && stats.atimeMs];
    });

describe.for(MEASURED_HOSTS)("$id", ({ id, version }) => {
  const hosts = (folder, args = [], env = {}) => folder.report(["hosts", id, ...args], { env: { PATH, ...env } });

  test("it and its profile agree on each definition, and on the exit code", async () => {
    const folder = project({
      "wiretrial.yaml": { server: replying },
      "tools.json": { tools: toolsOf(DEFINITIONS), instructions: words(5000) },
    });
    const real = await hosts(folder);
    expect(folder.events().filter(({ message }) => message?.method === "tools/call")).toEqual([]);
    const profile = await folder.report(["check", "--host", id]);
    const expected = { ...expectedOf(DEFINITIONS, id), ...(id === "claude-code" && { instructions: "degraded" }) };
    expect(effectsOf(real, id)).toEqual(expected);
    expect(effectsOf(profile, id)).toEqual(expected);
    expect(real.hosts).toMatchObject([
      { host: id, version, verdict: profile.hosts.find(({ host }) => host === id).verdict },
    ]);
    expect(real.code).toBe(profile.code);
  });

  test("it and its profile agree on names that differ only in a dot", async () => {
    const tools = toolsOf({ "a.b": [{}], a_b: [{}] });
    const folder = project({ "wiretrial.yaml": { server: replying }, "tools.json": { tools } });
    const [real, profile] = [await hosts(folder), await folder.report(["check", "--host", id])];
    const dropped = ["claude-code", "opencode"].includes(id) ? ["incompatible"] : [];
    expect([real, profile].map((report) => Object.values(effectsOf(report, id)))).toEqual([dropped, dropped]);
  });

  test("--calls shows what becomes of each result, and result-size foresees each cut", async () => {
    const cases = { ...RESULTS, ...LONG_RESULTS };
    const tests = Object.keys(cases).map((tool) => ({ name: tool, tool }));
    const folder = project({ "a.mcp.json": { server: replying, tests }, "tools.json": { tools: toolsOf(cases) } });
    const report = await hosts(folder, ["--calls", "a.mcp.json"]);
    expect(effectsOf(report, id)).toEqual(expectedOf(cases, id));
    expect(report.code).toBe(id === "gemini-cli" ? 1 : 0);
    const foreseen = report.findings.filter(({ rule, message }) => rule === "result-size" && message.includes(id));
    expect(foreseen.map(({ subject }) => subject).sort()).toEqual(Object.keys(expectedOf(LONG_RESULTS, id)).sort());
  });

  test("a healthy server on the SDK passes with its captures, and the user's home and keys are left alone", async () => {
    const broken = "this is neither JSON nor TOML";
    const settings = [
      ".claude.json",
      ".claude/settings.json",
      ".codex/config.toml",
      ".codex/auth.json",
      ".gemini/settings.json",
      ".config/opencode/opencode.json",
      ".claude/CLAUDE.md",
      ".env",
      ".mcp.json",
      "AGENTS.md",
      "CLAUDE.md",
      "GEMINI.md",
      "opencode.json",
      "tmp/other",
    ];
    const home = project(Object.fromEntries(settings.map((name) => [name, broken])));
    const env = {
      HOME: home.root,
      // As on Windows.
      TMPDIR: home.path("tmp"),
      CLAUDE_CONFIG_DIR: home.path(".claude"),
      CODEX_HOME: home.path(".codex"),
      GEMINI_CLI_HOME: home.root,
      XDG_CONFIG_HOME: home.path(".config"),
      XDG_DATA_HOME: home.path("data"),
      XDG_CACHE_HOME: home.path("cache"),
      ANTHROPIC_BASE_URL: "http://127.0.0.1:1",
    };
    const steps = [
      {
        tool: "create_entities",
        arguments: { entities: [{ name: "${unique}", entityType: "note", observations: [] }] },
        capture: { name: "$.entities[0].name" },
      },
      {
        tool: "open_nodes",
        arguments: { names: ["${name}"] },
        expect: { data: { entities: [{ name: "${unique}" }] } },
      },
    ];
    const server = {
      command: ["node", join(repository, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")],
      env: { MEMORY_FILE_PATH: "${workspace}/memory.jsonl" },
    };
    const folder = project({
      "a.mcp.json": { server, tests: [{ name: "keeps a note", steps }] },
      ".mcp.json": broken,
      "opencode.json": broken,
    });
    for (const name of settings) utimesSync(home.path(name), 1, 2);
    const before = timesIn(home.root);
    const report = await folder.report(["hosts", id, "--calls", "a.mcp.json"], {
      env: { PATH, ...env },
      program: [process.execPath, join(repository, "dist/cli.cjs")],
    });
    expect([report.code, report.counts.passed, report.hosts[0].verdict]).toEqual([
      0,
      2,
      expect.stringMatching(/compatible|degraded/),
    ]);
    expect(timesIn(home.root)).toEqual(before);
    readFileSync(home.path(".env"));
    expect(timesIn(home.root), "this file system must record reads").not.toEqual(before);
  });

  test("over HTTP it gets in with our token, which it never sees", async () => {
    const server = { ...httpFixture(), env: { ISSUER: "${issuer}" } };
    const tests = [{ name: "adds", ...add, expect: { data: { sum: 3 } } }];
    const report = await hosts(
      project({ "a.mcp.json": { server, auth: { kind: "oauth", scopes: ["read"] }, tests } }),
      ["--calls", "a.mcp.json"],
    );
    expect(report.test(`${id} › adds`).status).toBe("passed");
    // This server has several pages of tools.
    const errors = report.findings.filter(({ severity }) => severity === "error").map(({ message }) => message);
    expect(errors).toEqual(id === "gemini-cli" ? ["gemini-cli does not read the last page of the tools"] : []);
    const profile = await project().report(["check", "--host", id, "--", ...fixture()]);
    expect(profile.code).toBe(report.code);
  });

  test("a server that is down leaves it without a verdict", async () => {
    const report = await hosts(project(), ["--url", "http://127.0.0.1:1/mcp"]);
    expect([report.code, report.findings, report.test(id).reason]).toEqual([
      3,
      [],
      expect.stringContaining("the connection was refused"),
    ]);
  });

  test("a server that it cannot connect to is host-dropped", async () => {
    const replies = { "initialize 0": { error: { code: -32603, message: "no database" } } };
    const report = await hosts(project({ "offer.json": { replies } }), ["--", "node", fixturePath("offering.mjs")]);
    expect([report.code, report.hosts[0].verdict]).toEqual([1, "incompatible"]);
    expect(report.findings).toMatchObject([
      {
        rule: "host-dropped",
        message: `${id} cannot connect to the server`,
        evidence: expect.stringContaining("no database"),
      },
    ]);
  });
});

describe("the docs, with the host in node_modules/.bin", () => {
  const linesOf = (page) => marked(page, "hosts").flatMap((block) => block.match(/(?<=^npx wiretrial ).*/gm));
  function withClaude(files) {
    const folder = linkedProject(files);
    mkdirSync(folder.path("node_modules/.bin"));
    symlinkSync(join(PATH.split(delimiter)[0], "claude"), folder.path("node_modules/.bin/claude"));
    return folder;
  }

  test("the lines of the reference pass", async () => {
    const folder = withClaude(USUAL_FILES);
    const lines = linesOf("docs/reference/hosts.md");
    expect(lines).toHaveLength(2);
    for (const line of lines)
      expect(await folder.run(line.split(" "))).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/claude-code [\d.]+ +compatible/),
      });
  });

  test("the host drops the tool of the guide, as the guide shows", async () => {
    const page = "docs/guides/hosts.md";
    const folder = withClaude({ "server.js": marked(page, "server")[0] });
    const { code, stdout } = await folder.run(linesOf(page)[0].split(" "));
    expect(code).toBe(1);
    expect(stdout.split("\n")).toEqual(expect.arrayContaining(marked(page, "dropped")[0].split("\n")));
  });
});
