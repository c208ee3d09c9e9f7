import { cpSync, existsSync } from "node:fs";
import { homedir, hostname } from "node:os";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { readSource } from "../../src/config/files/read-source.js";
import { withSecretsAsVariables } from "../../src/config/secrets-to-variables.js";
import { Variables } from "../../src/config/variables.js";
import { DEFAULT_LIMITS } from "../../src/core/limits.js";
import { configOf } from "../../src/init/config.js";
import { suiteText } from "../../src/init/yaml-text.js";
import { fixturePath, project, stable } from "../harness.mjs";

const FILES = ["server.mcp.yaml", "wiretrial.contract.json", "wiretrial.yaml"];
const server = ["node", fixturePath("assorted.mjs")];
const testsIn = (folder) => Object.fromEntries(parse(folder.read(FILES[0])).tests.map((each) => [each.name, each]));
const schemaOf = (folder, file) => /^# yaml-language-server: \$schema=(.*)/.exec(folder.read(file))[1];

describe("on a server whose replies are hard to pin", () => {
  const secrets = { API_KEY: "plain-but-secret", DB_PASSWORD: "hunter2" };
  const [folder, outside] = [project(), project()];
  let result;
  let tests;

  beforeAll(async () => {
    const flags = Object.entries(secrets).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
    const env = { CALLS: outside.path("calls"), UNTOLD: "nobody-names-this" };
    result = await folder.run(["init", ...flags, "--rule", "secret-leak=off", "--", ...server], {
      env,
      ownProcess: true,
    });
    tests = testsIn(folder);
  });

  test("it says what it wrote and what to set, and ends with the next command", () => {
    expect([result.code, result.stderr]).toEqual([0, ""]);
    expect(stable(result.stdout, folder)).toBe(`✓ lists what the server offers (<time>)
✓ tries what only reads (<time>)
✓ tries it again after a new start, to see what changes (<time>)

Wrote
  wiretrial.yaml           how to reach the server
  wiretrial.contract.json  what it offers: 18 tools, 2 resources, 1 template, 2 prompts
  server.mcp.yaml          17 tests to run, 6 to fill in

1 test failed when tried, and will fail until the server is fixed:
  calls refusing  it gave an error: No access with … to …

The config has variables in place of secrets. Set them in the environment, or in a .env file that git ignores:
  API_KEY      was in the variable API_KEY
  DB_PASSWORD  was in the variable DB_PASSWORD

Next: node <repository>/dist/cli.cjs run
`);
    expect(folder.events().find(({ type }) => type === "init").init.tools).toEqual({
      listed: 18,
      readOnly: 15,
      tested: 14,
    });
  });

  test("it calls no tool that may write, or that needs an invented value", () => {
    const called = new Set(outside.read("calls").split("\n"));
    expect(["constant", "erase", "unmarked", "almost", "search"].filter((name) => called.has(name))).toEqual([
      "constant",
    ]);
    expect(tests["calls erase"].skip).toBe("not marked read-only");
    expect(tests["calls search"]).toMatchObject({
      skip: "fill in query, tags",
      arguments: { query: "query", tags: ["tags"] },
    });
    expect(tests["gets the prompt review"]).toMatchObject({ skip: "fill in code", arguments: { code: "code" } });
  });

  test("it expects the values that last", () => {
    expect(tests["calls constant"].expect).toEqual({ data: { colour: "green", legs: 4, tame: true, owner: null } });
    expect(tests["calls chosen"]).toMatchObject({ arguments: { unit: "metre", size: 7 }, expect: { text: "7 metre" } });
    expect(tests["calls status"].expect.data).toMatchObject({ state: "ready", visit: { $type: "number" } });
    expect(tests["calls places"].expect).toEqual({ text: { $contains: "Working in ${root}" } });
    expect(tests["reads docs://guide"].expect).toEqual({ text: "Read this first." });
  });

  test("no file has a secret, and the suite has nothing of this machine", () => {
    const all = FILES.map(folder.read).join();
    const hidden = [...Object.values(secrets), "unheard-of", "ghp_", "swordfish", "nobody-names-this", folder.root];
    expect(hidden.filter((each) => all.includes(each))).toEqual([]);
    expect(folder.read(FILES[0])).not.toMatch(new RegExp(`cache-|on ${hostname()}|job:`));
    expect(JSON.stringify(folder.events())).not.toMatch(/plain-but-secret|hunter2/);
  });

  test("the server's text stays text", () => {
    const odd = tests["calls odd: $${name} #1"];
    expect(odd.arguments).toEqual({ $filter: "$${port}", "<<": "no", "$${key}": "2001-01-01" });
    expect(odd.expect).toEqual({ text: { $contains: "$${HOME} $$${x} # no comment" } });
    expect(folder.read(FILES[0])).toContain("\n  # Odd tests: [] [31m ${HOME}\n");
    expect(folder.read(FILES[0]).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u2028]/u);
  });

  test("in another checkout on another day, with its error mended, all pass, none is weak, and the schemas return", async () => {
    const later = project({ ".env": "API_KEY=another-secret\nDB_PASSWORD=hunter3\n" });
    for (const file of FILES) cpSync(folder.path(file), later.path(file));
    // The test of a tool that gave an error has nothing to expect yet.
    later.write(FILES[0], folder.read(FILES[0]).replace("tool: refusing", "$&\n    expect: { text: granted }"));
    const report = await later.report(["mutate", "--strict"], { env: { LATER: "1" } });
    expect(report.findings).toEqual([]);
    expect(report).toMatchObject({ code: 0, counts: { passed: 17, skipped: 6 } });
    for (const place of [folder, later])
      for (const file of [FILES[0], FILES[2]]) expect(existsSync(place.path(schemaOf(place, file)))).toBe(true);
  });
});

const TOKEN = "a1b2c3d4e5f6g7h8i9j0k1l2";

test.for([
  [
    { command: ["s", "--api-key", "abc", "--token=xyz"] },
    { command: ["s", "--api-key", "${env.API_KEY}", "--token=${env.TOKEN}"] },
  ],
  [{ command: ["docker", "-e", "GITHUB_PAT=abc"] }, { command: ["docker", "-e", "GITHUB_PAT=${env.GITHUB_PAT}"] }],
  [
    { command: ["s", "--header=Authorization:Bearer abc"] },
    { command: ["s", "--header=Authorization:Bearer ${env.AUTH_TOKEN}"] },
  ],
  [{ command: ["s", "sk-live-Abcdefghijkl"] }, { command: ["s", "${env.SERVER_TOKEN}"] }],
  [
    { command: ["server-postgres", "postgres://postgres:postgres@db/a"] },
    { command: ["server-postgres", "postgres://postgres:${env.SERVER_PASSWORD}@db/a"] },
  ],
  [{ command: ["s", "-p", "from-the-shell"] }, { command: ["s", "-p", "${env.SHELL_SECRET}"] }],
  [
    { url: `https://a.example/s/${TOKEN}/mcp?mode=x&apiKey=abc#b` },
    { url: "https://a.example/s/${env.SERVER_TOKEN}/mcp?mode=x&apiKey=${env.API_KEY}#b" },
  ],
  [
    { headers: { cookie: "a=b; c=d", "x-team": TOKEN } },
    { headers: { cookie: "${env.COOKIE}", "x-team": "${env.X_TEAM}" } },
  ],
  [
    { env: { HEADERS: '{"Authorization": "Bearer abc"}' } },
    { env: { HEADERS: '{"Authorization": "Bearer ${env.AUTH_TOKEN}"}' } },
  ],
  [{ env: { DB: "Server=a;Pwd=abc;Port=1" } }, { env: { DB: "Server=a;Pwd=${env.PWD_2};Port=1" } }],
  [
    { env: { SECRET: "${env.UNSET:-abc}", KEY: "a$${b" } },
    { env: { SECRET: "${env.UNSET:-${env.SECRET}}", KEY: "${env.KEY}" } },
  ],
  [{ env: { A_KEY: "abc-def", NOTE: "is abc-def" } }, { env: { A_KEY: "${env.A_KEY}", NOTE: "is ${env.A_KEY}" } }],
  [
    {
      env: { MAX_TOKENS: 100, USE_AUTH: "true", KEY_FILE: "a.pem" },
      command: ["/opt/s", "--no-auth", "dir", `image@sha256:${TOKEN}`],
    },
  ],
])("the secrets of %j become variables that give the same settings", ([given, wanted = given]) => {
  const env = { SHELL_SECRET: "from-the-shell", PWD: "/opt/s" };
  const { server: hidden, secrets } = withSecretsAsVariables(given, env);
  expect(hidden).toEqual(wanted);
  const all = { ...env, ...Object.fromEntries(secrets.map(({ name, value }) => [name, value])) };
  const scope = new Variables({ env: all, builtIn: new Map(), captures: new Map() }, {});
  expect(scope.value(hidden)).toEqual(scope.value(given));
});

test("the config has no path of this machine where a variable will do", () => {
  const command = ["/app/bin/s", "--dir=/app", "/apple", "/usr/app", `${homedir()}/my notes`];
  const typed = { values: { server: { command }, workspace: "/app/seed" }, folder: "/app", fromCommandLine: true };
  expect(configOf([typed], { root: "/app", env: { HOME: homedir() } }).values).toEqual({
    server: { command: ["${root}/bin/s", "--dir=${root}", "/apple", "/usr/app", "${env.HOME}/my notes"] },
    workspace: "${root}/seed",
  });
});

test("any text that is written as a key or a value is read back the same", async () => {
  const pieces = [
    ..."#:-?,[]{}&*!|>'\"%@`\\ \n\r\t\0\x7f\x85\xa0\u2028\ufeff\ud800é",
    "<<",
    "no",
    "1e3",
    "~",
    "---",
    "a",
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
  const folder = project();
  const property = fc.asyncProperty(text, text, fc.nat(30), async (key, value, repeats) => {
    const step = { tool: value, arguments: { [key]: [value, { [value]: key.repeat(repeats) }] } };
    folder.write("a.yaml", suiteText([{ name: key, step, notes: [] }], "/"));
    expect((await readSource(folder.path("a.yaml"), { cwd: "/", limits: DEFAULT_LIMITS })).value).toEqual({
      tests: [{ name: key, ...step }],
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test.concurrent("the next command repeats the flags that the config does not hold", async ({ expect }) => {
  const folder = project({
    "offer.json": { tools: [{ name: "a", inputSchema: { type: "object" } }] },
    "wiretrial.yaml": {
      server: { command: ["node", fixturePath("offering.mjs")] },
      callers: { bob: { env: { A: 1 } } },
    },
  });
  expect((await folder.run(["init", "--as", "bob", "--host", "vscode"])).stdout).toMatch(
    / run --as bob --host vscode\n$/,
  );
});
