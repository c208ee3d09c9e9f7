// Follows the guides to testing a TypeScript server and a Python server, on the official SDKs.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { linkedProject } from "../code/in-code.mjs";
import { marked } from "../docs/manual.mjs";
import { project, repository, stable, until } from "../harness.mjs";
import { cache } from "./parts.mjs";

const argumentsOf = (line) =>
  line
    .trim()
    .replace(/^(npx )?wiretrial /, "")
    .split(" ");

function expectPrinted(result, code, shown, folder) {
  expect(stable(result.stdout, folder)).toContain(stable(shown, folder));
  expect(result.code).toBe(code);
}

describe.concurrent("a TypeScript server", () => {
  const block = (mark) => marked("docs/guides/typescript-server.md", mark)[0];
  const run = argumentsOf(block("run"));
  const wrongSum = block("server").replace("a + b", "a - b");

  function reader(config) {
    const scripts = { build: "tsc", start: "node dist/server.js" };
    const folder = linkedProject({
      "package.json": { name: "calculator", version: "1.0.0", type: "module", scripts },
      ".gitignore": "dist/\nnode_modules/\n",
      "tsconfig.json": block("tsconfig"),
      "src/server.ts": block("server"),
      "wiretrial.yaml": block(config),
      "add.mcp.yaml": block("suite"),
    });
    mkdirSync(folder.path("node_modules/.bin"));
    symlinkSync("../typescript/bin/tsc", folder.path("node_modules/.bin/tsc"));
    symlinkSync(join(cache, "tsx/node_modules/tsx"), folder.path("node_modules/tsx"));
    return folder;
  }

  test.for(["built", "tsx"])("%s: passes, and a crash names its line of the source", async (config) => {
    const folder = reader(config);
    expectPrinted(await folder.run(run), 0, block("passed"), folder);
    folder.write("src/server.ts", `${block("server")}throw new Error("no database");`);
    const line = block("server").split("\n").length;
    expectPrinted(await folder.run(run), 1, `src/server.ts:${line}:7`, folder);
  });

  test("npm start writes to stdout, unless it is silent", async () => {
    const folder = reader("built");
    // `npm run --silent`, which may have started these tests, passes its log level on.
    const options = { env: { npm_config_loglevel: undefined } };
    expectPrinted(await folder.run([...run, "--", "npm", "start"], options), 1, block("noise"), folder);
    expect((await folder.run([...run, "--", "npm", "start", "--silent"], options)).code).toBe(0);
  });

  test("a type error stops the run", async () => {
    const folder = reader("built");
    folder.write("src/port.ts", 'export const port: number = "80";');
    expectPrinted(await folder.run(run), 3, "src/port.ts(1,14): error TS2322", folder);
  });

  test("watch builds again after a save", async () => {
    const folder = reader("built");
    const { child, output, done } = folder.start(argumentsOf(block("watch")));
    try {
      await until(
        () => /1 passed.*Watching for changes/s.test(output.stdout + output.stderr),
        "the first run has passed",
      );
      folder.write("src/server.ts", wrongSum);
      await until(() => output.stdout.includes("1 failed"), "the second run has failed");
      expect(output.stdout).toContain("expected 3, got -1");
    } finally {
      child.kill("SIGINT");
      await done;
    }
  });
});

describe.concurrent("a Python server", () => {
  const block = (mark) => marked("docs/guides/python-server.md", mark)[0];
  const run = argumentsOf(block("run"));
  const env = { FASTMCP_CHECK_FOR_UPDATES: "off", PYTHONUNBUFFERED: undefined };
  const servers = {
    "the SDK": block("server"),
    FastMCP: block("server").replace("mcp.server.mcpserver", "fastmcp").replaceAll("MCPServer", "FastMCP"),
  };
  const printing = (server) => server.replace("    return", '    print("adding now")\n    return');

  function reader(server) {
    const folder = project({ "server.py": server, "wiretrial.yaml": block("venv"), "add.mcp.yaml": block("suite") });
    symlinkSync(join(cache, "fastmcp"), folder.path(".venv"));
    return folder;
  }

  test.for(Object.keys(servers))("on %s passes, and fails with a print", async (name) => {
    const folder = reader(servers[name]);
    expectPrinted(await folder.run(run, { env }), 0, block("passed"), folder);
    folder.write("server.py", printing(servers[name]));
    expectPrinted(await folder.run(run, { env }), 1, block("noise"), folder);
  });

  test("a server for each test shows which test prints, and unbuffered output hides it", async () => {
    const folder = reader(printing(block("server")));
    folder.write("add.mcp.yaml", `isolate: test\n${block("suite")}`);
    const report = await folder.report(run, { env });
    expect(report.test("adds two numbers")).toMatchObject({ status: "failed", findings: [{ rule: "stdout-noise" }] });
    expect((await folder.run([...run, "--env", "PYTHONUNBUFFERED=1"], { env })).code).toBe(0);
  });

  test("passes under uv, in a project that has no environment yet", async () => {
    const folder = project({
      "pyproject.toml":
        '[project]\nname = "calculator"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["mcp==2.4.1"]\n',
      "server.py": block("server"),
      "wiretrial.yaml": block("uv"),
      "add.mcp.yaml": block("suite"),
    });
    const PATH = [process.env.PATH, join(cache, "uv/bin")].join(delimiter);
    const result = await folder.run(run, { env: { ...env, PATH, UV_PYTHON_DOWNLOADS: "never" } });
    expectPrinted(result, 0, block("passed"), folder);
  });

  test("passes with only the npm tarball, installed globally", async () => {
    const folder = reader(block("server"));
    const tools = project();
    const PATH = [tools.path("bin"), process.env.PATH].join(delimiter);
    const options = {
      program: ["sh", "-ec"],
      env: { ...env, PATH, npm_config_prefix: tools.root, npm_config_prefer_offline: "true" },
    };
    // npm 10 runs `prepare` in spite of --ignore-scripts, which would rebuild the dist/ that other tests are using.
    const pack = `cd '${tools.root}'; mkdir copy; cp -r '${repository}/dist' '${repository}/package.json' copy; cd copy
      npm pkg delete scripts; npm pack --pack-destination '${folder.root}'`;
    for (const script of [pack, block("tarball")])
      expect(await folder.run([script], options)).toMatchObject({ code: 0 });
    expectPrinted(await folder.run([block("run")], options), 0, block("passed"), folder);
  });
});
