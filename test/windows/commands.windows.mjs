import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellLaunch } from "../../src/environment/windows/shell.js";
import { add, fixture, fixturePath, project, runSuite } from "../harness.mjs";
import { lifeOfAThing } from "../record/client.mjs";
import { converse, shop } from "../record/host.mjs";

const main = fixturePath("server/main.mjs");
const importsMain = `import(require("url").pathToFileURL(${JSON.stringify(main)}));`;
const outcomes = ({ tests }) =>
  tests.map(({ name, status, reason }) => [name, status, reason].filter(Boolean).join(": "));

/** The environment with these variables in place of those of the same name, however they are spelt. */
const replacing = (variables) => ({
  ...Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => Object.keys(variables).some((each) => each.toUpperCase() === name.toUpperCase()))
      .map((name) => [name, undefined]),
  ),
  ...variables,
});

describe.concurrent("a server", () => {
  test("starts through npx, in a folder with spaces and accents", async () => {
    const folder = project({
      "my projéct/package.json": {},
      "my projéct/node_modules/.bin/my-server": "",
      "my projéct/node_modules/.bin/my-server.cmd": `@node "${main}" %*\r\n`,
      "my projéct/a.mcp.json": { server: { command: "npx --offline my-server" }, tests: [{ name: "adds", ...add }] },
    });
    const env = { npm_config_update_notifier: "false", npm_config_cache: folder.path("cache") };
    const report = await folder.report(["run"], { cwd: "my projéct", env });
    expect(report).toMatchObject({ code: 0, findings: [], counts: { passed: 1 } });
  });

  test("is named by paths with backslashes, drive letters and spaces", async () => {
    const folder = project({ "bin/server.cjs": importsMain, "my bin/server.cjs": importsMain });
    const commands = [
      String.raw`node bin\server.cjs`,
      String.raw`node my\ bin\server.cjs`,
      `"${process.execPath}" "${folder.path("my bin/server.cjs")}"`,
      `'${process.execPath}' \${root}\\bin\\server.cjs`,
    ];
    const tests = commands.map((command) => ({ name: command.replace("$", ""), server: { command }, ...add }));
    folder.write("a.mcp.json", { tests });
    expect(await folder.report(["run", folder.path("a.mcp.json")])).toMatchObject({
      findings: [],
      counts: { passed: 4 },
    });
  });

  test("that is missing is not taken for one that crashed", async () => {
    const report = await runSuite({ server: { command: "no-such-server --stdio" }, tests: [{ name: "a", ...add }] });
    expect([report.code, outcomes(report)]).toEqual([
      3,
      ['a: errored: cannot start "no-such-server": the program was not found on PATH'],
    ]);
  });

  test("may be a script that names its interpreter, but not a document", async () => {
    const files = {
      "bin/server": `#!/usr/bin/env node\n${importsMain}`,
      "bin/other": "#!/bin/nothing",
      "server.py": "",
    };
    const tests = ["bin/server", "bin/other", "./server.py"].map((command) => ({
      name: command,
      server: { command },
      ...add,
    }));
    expect(outcomes(await runSuite({ tests }, [], { files }))).toEqual([
      "bin/server: passed",
      expect.stringMatching(/other": the interpreter on its first line was not found$/),
      expect.stringMatching(/server\.py": it is not executable$/),
    ]);
  });

  test("may end its lines with CRLF", async () => {
    const crlf = `const write = process.stdout.write.bind(process.stdout);
      process.stdout.write = (text) => write(text.replaceAll("\\n", "\\r\\n")); ${importsMain}`;
    const suite = { server: { command: "node crlf.cjs" }, tests: [{ name: "a", ...add }] };
    expect(await runSuite(suite, [], { files: { "crlf.cjs": crlf } })).toMatchObject({ code: 0, findings: [] });
  });

  test("gets the variables of its settings, however the inherited ones are spelt", async () => {
    const server = { command: "my-server", env: { path: "${root}\\bin;${env.PATH}", fixture_shown: "ours" } };
    const suite = {
      server,
      requires: [{ env: "path" }],
      tests: [{ name: "a", tool: "show", expect: { text: "ours" } }],
    };
    const report = await runSuite(suite, [], {
      files: { "bin/my-server.cmd": `@node "${main}"\r\n` },
      env: replacing({ Path: process.env.PATH, FIXTURE_SHOWN: "inherited" }),
    });
    expect(outcomes(report)).toEqual(["a: passed"]);
  });

  test("passes `check`", async () => {
    const { code, findings } = await project().report(["check", "--", ...fixture()]);
    expect([code, findings.filter(({ severity }) => severity === "error")]).toEqual([0, []]);
  });

  test("is recorded, and the saved test passes", async () => {
    const folder = project();
    expect(await converse(folder, ["--save", "a.mcp.yaml", "--", ...shop()], lifeOfAThing)).toMatchObject({ code: 0 });
    expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 1 } });
  });
});

// These scripts use only what is built into the shell, since it cannot fork under Wine.
describe.concurrent("a shell step", () => {
  const git = join(process.env.ProgramFiles, "Git");
  const nowhere = { PATH: dirname(process.execPath), ProgramFiles: "C:\\nowhere", LocalAppData: "C:\\nowhere" };

  test("gets its script and its variables unchanged", async () => {
    const value = String.raw`it's "C:\\a b\" $(exit 1) %PATH% é *`;
    const tests = [
      { name: "script", shell: String.raw`printf '%s' 'a\\b "c\" * é'`, expect: { text: String.raw`a\\b "c\" * é` } },
      { name: "variable", vars: { value }, shell: 'printf %s "$value"', expect: { text: value } },
      { name: "path", vars: { path: value }, shell: 'command -v node >&2; printf %s "$path"', expect: { text: value } },
      { name: "file", steps: [{ shell: 'printf a > "$workspace/a"' }, { file: "a", expect: { text: "a" } }] },
      { name: "failure", shell: "false\nexit 0", expect: { error: { code: 1 } } },
    ];
    expect(await runSuite({ tests })).toMatchObject({ findings: [], counts: { passed: 5 } });
  });

  test.for([
    ["on PATH", { PATH: join(git, "usr/bin") }],
    ["in Program Files", { ProgramFiles: dirname(git) }],
  ])("finds sh %s", async ([, where]) => {
    const suite = { tests: [{ name: "a", shell: "echo $((1 + 2))", expect: { data: 3 } }] };
    expect(outcomes(await runSuite(suite, [], { env: replacing({ ...nowhere, ...where }) }))).toEqual(["a: passed"]);
  });

  test.for(["cmd", "mingw64/bin"])("finds sh from a git in %s, and puts its tools first", (bin) => {
    const folder = project({ [`Git/${bin}/git.exe`]: "", "Git/usr/bin/sh.exe": "" });
    const { command, env } = shellLaunch("true", {}, { cwd: folder.root, env: { Path: folder.path("Git", bin) } });
    expect([command[0], env.PATH.split(";")[0]]).toEqual([
      folder.path("Git/usr/bin/sh.exe"),
      folder.path("Git/usr/bin"),
    ]);
  });

  test("says what to install if there is no sh", async () => {
    const report = await runSuite({ tests: [{ name: "a", shell: "true" }] }, [], { env: replacing(nowhere) });
    expect(report).toMatchObject({
      code: 3,
      tests: [
        { reason: expect.stringContaining("needs `sh`"), fix: expect.stringContaining("Install Git for Windows") },
      ],
    });
  });
});
