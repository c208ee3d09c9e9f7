import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { beforeAll, describe, expect, test } from "vitest";
import { reservePort } from "../../src/environment/ports.js";
import { add, fixture, httpFixture, project, runSuite } from "../harness.mjs";

const suiteWith = (...lines) => `tests:\n  - name: a\n${lines.map((line) => `    ${line}\n`).join("")}`;
const bomb = [
  "a0: &a0 [x, x, x, x, x, x, x, x, x]",
  ...Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`),
].join("\n");

/** The file, and the place and words of its error. Each list is found in one pass: reading, checking keys, planning. */
const UNREADABLE = {
  "broken.mcp.yaml": ["tests:\n  - name: a\n   tool: b\n", "3:1", "broken YAML"],
  "unquoted.mcp.yaml": [
    suiteWith("tool: a", "arguments: { path: ${root}/a }"),
    "4:25",
    "quote a value that holds a variable",
  ],
  "twice.mcp.yaml": [suiteWith("tool: a", "tool: b"), "4:5", 'duplicate key "tool"'],
  "large.mcp.yaml": [
    suiteWith("tool: a", "arguments: { id: 1234567890123456789 }"),
    "4:22",
    "too large to keep exactly",
  ],
  "space.mcp.yaml": ["name:\u00a0a\ntests: []", "1:6", "no-break"],
  "twice.mcp.json": ['{"tests": [],\n "tests": []}', "2:2", 'duplicate key "tests"'],
  "broken.mcp.json": ['{"tests": [}', "1:12", "broken JSON"],
  "bomb.mcp.yaml": [bomb, "", "alias"],
  "loop.mcp.yaml": ["vars: &v { a: *v }\ntests: []", "1:", "contains itself"],
  "deep.mcp.yaml": [`vars: ${"[".repeat(50_000)}${"]".repeat(50_000)}`, "1:", "too deep"],
  "latin.mcp.yaml": [Buffer.from("name: caf\xe9\ntests: []", "latin1"), undefined, "is not UTF-8"],
  "throws.mcp.ts": ['const a: number = 1;\nthrow new Error("no " + a);', "2:", "cannot load the suite: no 1"],
  "regexp.mcp.ts": [
    'export default { tests: [\n  { name: "a", tool: "b", expect: { text: /x/ } }] };',
    "2:43",
    "$matches",
  ],
  "undefined.mcp.js": [
    'export default { tests: [\n  { name: "a", tool: "b", expect: { data: { id: undefined } } }] };',
    "2:49",
    "$absent",
  ],
};
const INVALID = {
  "key.mcp.yaml": [suiteWith("tool: a", "expcet: success"), "4:5", 'unknown key "expcet"', 'Did you mean "expect"?'],
  "kind.mcp.yaml": [suiteWith("tol: a"), "3:5", 'Did you mean "tool"?'],
  "top.mcp.yaml": ["test: []", "1:1", 'Did you mean "tests"?'],
  "server.mcp.yaml": ["server:\n  comand: x\ntests: []", "2:3", 'Did you mean "command"?'],
  "operator.mcp.yaml": [suiteWith("tool: a", "expect: { text: { $contain: x } }"), "4:23", 'Did you mean "$contains"?'],
  "operand.mcp.yaml": [suiteWith("tool: a", 'expect: { text: { $matches: "(" } }'), "4:33", "regular expression"],
  "outcome.mcp.yaml": [suiteWith("tool: a", "expect: sucess"), "4:13", 'Did you mean "success"?'],
  "either.mcp.yaml": [suiteWith("tool: a", "expect: success|error"), "4:13", "would accept any reply"],
  "list.mcp.yaml": [suiteWith("tool: a", "expect: [success]"), "4:13", "$anyOf"],
  "path.mcp.yaml": [suiteWith("tool: a", "expect: { $.a-b: 1 }"), "4:15", "not a JSONPath"],
  "schema.mcp.yaml": [suiteWith("tool: a", "expect: { data: { $conforms: { type: text } } }"), "4:42", "in the schema"],
  "keyword.mcp.yaml": [
    suiteWith("tool: a", "expect: { data: { $conforms: { requird: [a] } } }"),
    "4:36",
    'Did you mean "required"?',
  ],
  "two.mcp.yaml": [suiteWith("tool: a", "resource: b"), "4:5", "both tool and resource"],
  "idle.mcp.yaml": [suiteWith(), "2:5", "does nothing"],
  "unit.mcp.yaml": [suiteWith("tool: a", "timeout: 30"), "4:14", "with its unit"],
  "pipe.mcp.yaml": ["server:\n  command: node a.js | tee log\ntests: []", "2:12", "needs a shell"],
  "rule.mcp.yaml": ["rules: { no-exits: off }\ntests: []", "1:10", 'Did you mean "no-exit"?'],
  "row.mcp.yaml": ["- { scenario: a, toolName: b, retries: 3 }", "1:31", 'unknown key "retries"'],
};
const MISLEADING = {
  "args.mcp.yaml": [suiteWith("tool: a", "args: {}"), "4:5", 'Did you mean "arguments"?'],
  "pasted.mcp.yaml": ["server: { command: node, args: [a.js] }\ntests: []", "1:26", "--from"],
  "beside.mcp.yaml": [suiteWith("steps: [{ tool: a }]", "expect: success"), "4:5", "belongs in one of the `steps`"],
  "dollar.mcp.yaml": [suiteWith("tool: a", "expect: { text: { contains: a } }"), "4:23", 'Did you mean "$contains"?'],
};
const UNRESOLVED = {
  "variable.mcp.yaml": [
    suiteWith("tool: a", "arguments:", "  path: ${workspce}/a"),
    "5:13",
    'Did you mean "workspace"?',
  ],
  "env.mcp.yaml": [`env:\n  A: \${env.NEVER_SET}\n${suiteWith("tool: a")}`, "2:6", "NEVER_SET is not set"],
  "cycle.mcp.yaml": [
    `vars: { a: '\${b}', b: '\${a}' }\n${suiteWith("tool: ${a}")}`,
    "1:23",
    "defined in terms of itself",
  ],
  "early.mcp.yaml": [
    suiteWith("steps:", "  - tool: ${id}", "  - { tool: b, capture: { id: $.id } }"),
    "4:15",
    'unknown variable "id"',
  ],
};

describe.concurrent.for(Object.entries({ UNREADABLE, INVALID, MISLEADING, UNRESOLVED }))("%s files", ([, files]) => {
  let folder;
  let result;
  beforeAll(async () => {
    const valid = { "00-valid.mcp.json": { tests: [{ name: "a", ...add }] } };
    folder = project({
      ...valid,
      ...Object.fromEntries(Object.entries(files).map(([name, [content]]) => [name, content])),
    });
    result = await folder.run(["run", "--", ...fixture()], { env: { FIXTURE_RECEIVED: folder.path("received") } });
  });

  test("are exit 2, with no message sent and nothing left", () => {
    expect(result).toMatchObject({ code: 2, stdout: "" });
    expect(result.stderr).not.toMatch(/^\s+at /m);
    expect(existsSync(folder.path("received"))).toBe(false);
    expect(folder.survivors()).toEqual([]);
    expect(folder.list(".wiretrial/tests")).toEqual([]);
  });

  test.for(Object.entries(files))("%s is explained at its place", ([name, [, place, ...words]]) => {
    const block = result.stderr.split("INVALID").find((each) => each.includes(` ${name}`));
    expect(block).toContain(place === undefined ? name : `${name}:${place}`);
    for (const each of words) expect(block).toContain(each);
  });
});

test.concurrent.for([
  [["--protocol", "2025-06-19"], 'Did you mean "2025-06-18"?'],
  [["--rule", "expectation=off"], "cannot be changed"],
  [["--reporter", "jsn"], 'Did you mean "json"?'],
  [["--url", "localhost:3000"], "--url: expected a URL that starts with http://"],
  [["--greep", "a"], "Did you mean --grep?"],
  [["b.mcp.json"], 'Did you mean "a.mcp.json"?'],
  [["--out", "mine", "--", "true"], "contains files that wiretrial did not create"],
  [["a.mcp.json", "node", "server.js"], "put -- before it"],
  [["a.mcp.json:99"], "there is no test at a.mcp.json:99"],
  [["--reporter", "json=a.mcp.json"], "would overwrite"],
  [["--heder=Authorization: Bearer 0123456789"], "Authorization: Bearer [redacted]"],
  [[], "no server is named"],
])("wrong usage: %j", async ([args, words]) => {
  const suite = { server: args.length > 0 ? { command: "true" } : undefined, tests: [{ name: "a", ...add }] };
  const result = await project({ "a.mcp.json": suite, "mine/notes.txt": "" }).run(["run", ...args]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

test.concurrent("a suite in code that exits gives no verdict, and what it prints stays out of the report", async () => {
  const result = await project({ "a.mcp.mjs": 'console.log("loading"); process.exit(0);' }).start([
    "run",
    "--reporter",
    "json",
  ]).done;
  expect(result).toMatchObject({ code: 3, stdout: "", stderr: expect.stringMatching(/loading.*ended early/s) });
});

test.concurrent("an invalid line is quoted without its secrets", async () => {
  const folder = project({
    "a.mcp.yaml": "{ secrets: [hush], tets: [] }",
    "b.mcp.yaml": "env: { API_KEY: sk-0123456789 ",
  });
  const { stderr } = await folder.run(["run"]);
  expect(stderr).toMatch(/tets.*API_KEY/s);
  expect(stderr).not.toMatch(/hush|0123456789/);
});

test.concurrent("a file with a byte-order mark, CRLF, accents and spaces in its path works as a clean one", async () => {
  const yaml =
    "tests:\n  - name: échoue\n    tool: echo\n    arguments:\n      text: |\n        é\n        b\n    expect: { text: c }\n";
  const json = JSON.stringify({ tests: [{ name: "a", ...add, expect: { data: { sum: 4 } } }] }, null, 2);
  const module =
    'export default {\n  tests: [\n    { name: "a", tool: "echo", arguments: { text: `é\nb` }, expect: { text: "c" } },\n  ],\n};\n';
  const run = async (folder, change) => {
    const files = {
      [`${folder}/a.mcp.yaml`]: change(yaml),
      [`${folder}/b.mcp.json`]: change(json),
      [`${folder}/c.mcp.ts`]: change(module),
    };
    const { findings } = await project(files).report(["run", "--", ...fixture()]);
    return findings.map(({ message, location: { file, ...place } }) => ({ message, place }));
  };
  const clean = await run("clean", (text) => text);
  expect(clean.map(({ place }) => place.line)).toEqual([8, 12, 4]);
  expect(await run("mes tests (été)", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(clean);
});

test.concurrent("a server that cannot be reached is errored, with the cause and the likely fix", async () => {
  const page = createServer((_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end("<h1>Welcome</h1>"),
  ).listen(0, "127.0.0.1");
  await once(page, "listening");
  const pageUrl = `http://127.0.0.1:${page.address().port}/`;
  const cases = {
    missing: [{ command: "no-such-program-here" }, /not found on PATH.*Install/s],
    "not executable": [{ command: "./a.mcp.json" }, /not executable.*chmod/s],
    refused: [{ url: `http://127.0.0.1:${await reservePort()}/mcp` }, /connection was refused.*Start the server/s],
    401: [{ ...httpFixture(), env: { FIXTURE_TOKEN: "right-token" } }, /wants credentials.*--header/s],
    "wrong path": [{ ...httpFixture(), url: "http://127.0.0.1:${port}/" }, /not an MCP endpoint \(HTTP 404\).*\/mcp/s],
    page: [{ url: pageUrl }, /web page.*Check the path/s],
    taken: [{ command: fixture(), url: pageUrl }, /answers before its server was started/],
    silent: [{ command: fixture(), url: "http://127.0.0.1:${port}/", startTimeout: "300ms" }, /nothing listens/],
  };
  const report = await runSuite({
    tests: Object.entries(cases).map(([name, [server]]) => ({ name, server, ...add, expect: "error" })),
  });
  page.close();
  expect(report).toMatchObject({ code: 3, stderr: "", findings: [] });
  for (const [name, [, says]] of Object.entries(cases)) {
    const { status, reason, fix } = report.test(name);
    expect(`${status} ${reason} ${fix}`).toMatch(new RegExp(`^errored .*${says.source}`, "s"));
  }
});
