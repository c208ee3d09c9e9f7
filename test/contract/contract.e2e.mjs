import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { env, linkedProject } from "../code/in-code.mjs";
import { fixture, fixturePath, httpFixture, project, repository, stable } from "../harness.mjs";

const FILE = "wiretrial.contract.json";
const server = { command: ["node", fixturePath("offering.mjs")] };
const guide = readFileSync(join(repository, "docs/reference/contracts.md"), "utf8");
const block = (kind) => new RegExp(`^\`\`\`\\w+ ${kind}\\n(.*?)^\`\`\``, "ms").exec(guide)[1];

const search = (limit, description = "Finds orders by text.") => ({
  name: "search",
  description,
  inputSchema: { type: "object", properties: { query: { type: "string" }, ...limit }, required: ["query"] },
});
const plain = (name) => ({ name, inputSchema: { type: "object" } });
const upTo = (maximum) => ({ limit: { type: "integer", maximum } });
const OFFER = {
  instructions: "Ask first.",
  tools: [search(upTo(100)), plain("ping"), plain("émoji")],
  resources: [{ uri: "note://a", name: "a" }],
  templates: [{ uriTemplate: "note://{id}", name: "note" }],
  prompts: [{ name: "hello" }],
};
const contractOf = (offer) => ({
  formatVersion: 1,
  revisions: ["2025-06-18", "2025-11-25"],
  capabilities: { tools: {}, resources: {}, prompts: {} },
  ...OFFER,
  ...offer,
});
const serving = (offer, files) =>
  project({ "wiretrial.yaml": { server }, "offer.json": { ...OFFER, ...offer }, ...files });
const reportOf = async (folder, ...args) => {
  const { code, stdout } = await folder.run(["contract", args[0], "--reporter", "json", ...args.slice(1)]);
  return { code, ...JSON.parse(stdout) };
};

test("save writes all pages, in the same bytes whatever the order, the workspace and the secrets", async () => {
  const schema = (keys) => ({
    type: "object",
    properties: Object.fromEntries(keys.map((key) => [key, { enum: keys }])),
    required: keys,
  });
  const offer = (order) => ({
    instructions: `Serves %WHERE% on port %PORT% with %API_TOKEN%.${order(["\n", "\r\n"])[0]}`,
    tools: order([...OFFER.tools, { name: "sets", inputSchema: schema(order(["a", "b"])) }]),
    resources: [{ uri: "file://%WHERE%/a", name: "a", size: order([1, 2])[0] }],
  });
  const saved = [];
  for (const [order, token] of [
    [(list) => list, "first-secret"],
    [(list) => list.toReversed(), "second-secret"],
  ]) {
    const config = {
      server: { ...server, env: { WHERE: "${workspace}", PORT: "${port}", API_TOKEN: token } },
      needs: ["roots"],
    };
    const folder = serving(offer(order), { "wiretrial.yaml": config });
    expect((await folder.run(["contract", "save"])).stdout).toContain(
      `saves 4 tools, 1 resource, 1 template, 1 prompt to ${FILE}`,
    );
    saved.push(folder.read(FILE));
    if (saved.length === 2)
      expect(await folder.run(["contract", "diff", "--fail-on", "any"])).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("No change to report."),
      });
  }
  expect(saved[0]).toBe(saved[1]);
  expect(JSON.parse(saved[0])).toMatchObject({
    formatVersion: 1,
    revisions: ["2025-06-18", "2025-11-25"],
    needs: ["roots"],
    instructions: "Serves ${workspace} on port ${port} with [redacted].\n",
    tools: ["ping", "search", "sets", "émoji"].map((name) => ({ name })),
    resources: [{ uri: "file://${workspace}/a" }],
  });
});

test("the caller's secrets change no verdict, and one that the server echoes is neither stored nor shown", async () => {
  const offer = {
    tools: [
      {
        name: "login",
        description: "Opens mariadb with %API_TOKEN%.",
        inputSchema: { type: "object", properties: { password: { const: "%API_TOKEN%" } }, required: ["password"] },
      },
    ],
  };
  const config = { server: { ...server, env: { API_TOKEN: "a-real-secret" } } };
  const folder = serving(offer, { "wiretrial.yaml": config });
  const unrelated = { env: { DB_PASSWORD: "mariadb", X_PASSWORD: "password" } };
  for (const [saving, comparing] of [
    [unrelated, {}],
    [{}, unrelated],
  ]) {
    expect((await folder.run(["contract", "save"], saving)).code).toBe(0);
    expect(folder.read(FILE)).not.toContain("a-real-secret");
    expect(folder.read(FILE).includes("mariadb")).toBe(saving !== unrelated);
    expect((await folder.run(["contract", "diff", "--fail-on", "any"], comparing)).code).toBe(0);
  }
  const outputSchema = (id) => ({ type: "object", properties: { id: { const: id } }, required: ["id"] });
  folder.write(FILE, contractOf({ tools: [{ ...plain("login"), outputSchema: outputSchema(1) }] }));
  folder.write("offer.json", { ...OFFER, tools: [{ ...plain("login"), outputSchema: outputSchema("%API_TOKEN%") }] });
  const report = await reportOf(folder, "diff");
  expect(report.findings[0].witness).toEqual({ id: "[redacted]" });
  expect(JSON.stringify(report)).not.toContain("a-real-secret");
});

test.concurrent("save finds all five revisions over HTTP", async () => {
  const folder = project({ "wiretrial.yaml": { server: httpFixture() } });
  expect((await folder.run(["contract", "save", "a b/c.json"])).code).toBe(0);
  expect(JSON.parse(folder.read("a b/c.json")).revisions).toHaveLength(5);
  expect(folder.survivors()).toEqual([]);
});

test("a server that dies of server/discover, has no templates and does not declare its tools is saved", async () => {
  const folder = project();
  const { code } = await folder.run([
    "contract",
    "save",
    "--",
    ...fixture("discover-crash", "no-templates", "undeclared-tools"),
  ]);
  const { revisions, templates, tools } = JSON.parse(folder.read(FILE));
  expect([code, revisions.at(-1), templates]).toEqual([0, "2025-11-25", []]);
  expect(tools.map(({ name }) => name)).toContain("add");
});

const broken = { error: { code: -32603, message: "no database" } };
const FAULTY = {
  "tools/list 2": broken,
  "resources/list 0": { result: {} },
  "resources/templates/list 0": broken,
  "prompts/list 0": { result: { prompts: [], nextCursor: "0" } },
};
test.for([
  [
    "fails at once or on its second page, is no list or never ends",
    { replies: FAULTY },
    /tools.list gives [^;]*no database; resources.list gives no list[^;]*; resources.templates.list gives JSON-RPC error -32603[^;]*; prompts.list .*never ends/,
    ["--rule", "capability-unimplemented=off", "--rule", "invalid-message=off"],
  ],
  // It is the only list, so that no other has to come within the short timeout.
  [
    "never comes",
    { capabilities: { prompts: {} }, replies: { "prompts/list 0": null } },
    /prompts.list/,
    ["--timeout", "100ms"],
  ],
])("a list that %s is neither saved nor compared", async ([, offer, words, flags]) => {
  const folder = serving(offer, { [FILE]: contractOf() });
  const before = folder.read(FILE);
  for (const command of ["save", "diff"]) {
    const { code, findings, tests } = await reportOf(folder, command, ...flags);
    expect([code, ...tests.map(({ status }) => status)]).toEqual([1, "failed", "skipped"]);
    expect(findings).toMatchObject([{ message: expect.stringMatching(words) }]);
  }
  expect(folder.read(FILE)).toBe(before);
});

test.concurrent("diff prints what the guide shows, and its rerun line fails again", async () => {
  const before = { instructions: undefined, tools: [search(upTo(100))] };
  const tools = [search({ ...upTo(50), cursor: { type: "string" } }, "Finds open orders by text.")];
  const folder = serving(
    { ...before, tools },
    { [FILE]: `\ufeff${JSON.stringify(contractOf(before), null, 2).replaceAll("\n", "\r\n")}` },
    project,
  );
  const { code, stdout } = await folder.run(["contract", "diff"]);
  expect([code, stable(stdout, folder)]).toEqual([1, stable(block("output"), folder)]);
  const [finding] = JSON.parse(
    folder.read(`.wiretrial/runs/${folder.list(".wiretrial/runs")[0]}/report.json`),
  ).findings;
  expect(finding).toMatchObject({ rule: "contract-breaking", subject: "search", witness: { query: "a", limit: 51 } });
  expect((await folder.rerun(finding.reproduce)).code).toBe(1);
});

test("--fail-on sets the mildest change that fails, and two files need no server", async () => {
  const folder = project({
    "wiretrial.yaml": { server: { command: "node ${env.NOT_SET}" } },
    "old.json": contractOf(),
    "behavioral.json": contractOf({ instructions: "Act \x1b[2Jfirst." }),
    "additive.json": contractOf({ prompts: [{ name: "hello" }, { name: "bye" }] }),
  });
  const run = (file, ...flags) => folder.run(["contract", "diff", "old.json", `${file}.json`, ...flags]);
  const results = [
    await run("behavioral"),
    await run("behavioral", "--fail-on", "behavioral"),
    await run("additive", "--fail-on", "behavioral"),
    await run("additive", "--fail-on", "any"),
  ];
  expect(results.map(({ code }) => code)).toEqual([0, 1, 0, 1]);
  expect(results[0].stdout).not.toContain("\x1b");
});

function committed(files) {
  const folder = project(files);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: folder.root });
  git("init", "-q", "-b", "main");
  git("add", ".");
  git("commit", "-qm", "first");
  return folder;
}

test("git:REF reads the contract of a commit, in a root below that of the repository", async () => {
  const folder = committed({
    "é x/wiretrial.yaml": {},
    [`é x/${FILE}`]: contractOf(),
    "é x/src/other.json": contractOf({ prompts: [] }),
  });
  folder.write(`é x/${FILE}`, contractOf({ prompts: [] }));
  const run = (old) => folder.run(["contract", "diff", old, `../${FILE}`], { cwd: "é x/src" });
  expect(await run("git:main")).toMatchObject({ code: 1, stdout: expect.stringContaining("the prompt is gone") });
  expect((await run("git:HEAD:other.json")).code).toBe(0);
});

describe("bad input", () => {
  let folder;
  beforeAll(() => {
    folder = committed({
      "wiretrial.yaml": { server },
      "good.json": contractOf(),
      "cut.json": '{"formatVersion": 1, "tools": [',
      "newer.json": { formatVersion: 2 },
      "package.json": { name: "mine" },
      "nameless.json": contractOf({ tools: [{}] }),
    });
  });

  test.for([
    [["diff"], `there is no contract at ${FILE}`],
    [["diff", "cut.json"], /cut\.json:1:\d+.*broken JSON/s],
    [["diff", "newer.json"], "has the newer format 2"],
    [["diff", "package.json"], "is not a contract"],
    [["diff", "nameless.json"], /nameless\.json:\d+:\d+.*"name" is missing/s],
    [["diff", "git:nowhere"], 'git cannot find the commit "nowhere"'],
    [["diff", "git:main"], `that commit has no file ${FILE}`],
    [["diff", "good.json", "good.json", "--", "true"], "Name either a contract or a server, not both"],
    [["diff", "git:--output=written"], "is not a git ref"],
    [["save", "package.json"], "would be overwritten"],
    [["save", "newer.json"], "has the newer format 2"],
  ])("contract %j is exit 2", async ([args, words]) => {
    expect(await folder.run(["contract", ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
    expect(folder.list(".")).not.toContain("written");
  });
});

test("a file that cannot be written is no verdict, and a fault of the server leaves the old file", async () => {
  const folder = serving({}, { [FILE]: "<<<<<<< ours" });
  expect(await folder.run(["contract", "save", "offer.json/a.json"])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("cannot write offer.json/a.json"),
  });
  expect((await folder.run(["contract", "save", "--", ...fixture("banner")])).code).toBe(1);
  expect(folder.read(FILE)).toBe("<<<<<<< ours");
});

test.concurrent("assertContract passes on the same lists, and otherwise gives every difference", async () => {
  const folder = linkedProject({
    "offer.json": OFFER,
    "wiretrial.yaml": { server },
    [FILE]: contractOf(),
    "manifest.js": `export const { tools, resources, templates, prompts } = ${JSON.stringify(OFFER)};`,
    "a.js": `${block("assert").replace("await mcp.close();", "")}
      const wrong = { tools: [${JSON.stringify(search(upTo(10)))}, { name: "ping", description: "Pings." }, "lost"], resources, templates };
      for (const manifest of [{ tools: ["search", "ping", { name: "émoji" }], resources, templates, prompts }, "${FILE}", wrong, { tools: [{}] }, { tools, resourceTemplates: templates }, { tools, prompt: prompts }, { tools, instructions: "" }])
        console.log(await assertContract(mcp, manifest).then(() => "same", (error) => error.message), "\\n---");
      await mcp.close();`,
  });
  const { code, stdout, stderr } = await folder.run(["a.js"], { program: [process.execPath], env });
  const [names, file, wrong, invalid, ...unknown] = stdout.split("---").map((each) => each.trim());
  expect([code, stderr, names, file]).toEqual([0, "", "same", "same"]);
  expect(wrong.split("\n").filter((line) => /^\S/.test(line))).toEqual([
    "against the manifest, lost: the tool is gone",
    'against the manifest, ping: description is no longer "Pings."',
    "against the manifest, search: input.limit: maximum was 10, and is now 100",
    "against the manifest, émoji: the tool is new",
    "against the manifest, hello: the prompt is new",
  ]);
  expect(invalid).toBe('manifest.tools[0].name: "name" is missing');
  expect(unknown.slice(0, 3)).toEqual([
    expect.stringMatching(/unknown key "resourceTemplates".*Did you mean "templates"\?/s),
    expect.stringMatching(/unknown key "prompt".*Did you mean "prompts"\?/s),
    expect.stringMatching(/unknown key "instructions"/),
  ]);
});
