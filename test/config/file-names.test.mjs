import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { cli, fixture, isWindows, project } from "../harness.mjs";

const suite = { tests: [{ name: "t", shell: "true" }] };
const needsConfig = { tests: [{ name: "t", shell: 'test "$FROM" = config' }] };
const config = { env: { FROM: "config" } };

function linked(files, links) {
  const folder = project(files);
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(folder.path(name)), { recursive: true });
    symlinkSync(target, folder.path(name));
  }
  return folder;
}

async function expectRefusal(running, ...parts) {
  const { code, stderr } = await running;
  expect(code).toBe(2);
  for (const part of parts) expect(stderr).toContain(part);
}

test.concurrent("suites are found in any letter case and with every ending, and named without it", async () => {
  const text = JSON.stringify(suite);
  const folder = project({
    "A.MCP.yaml": text,
    "b.mcp.YML": text,
    "c.Mcp.JSON": `// Only JSON has such a comment.\n${text}`,
    "d.mcp.jsonc": `// A comment.\n${text}`,
    "e.mcp.mts": `export default ${text} as object;`,
    "f.MCP.cts": `export default ${text} as object;`,
    "g.mcp.cjs": `module.exports = ${text};`,
  });
  expect(await folder.report(["run", "--keep"])).toMatchObject({ code: 0, counts: { passed: 7 } });
  const suiteOf = (kept) => JSON.parse(folder.read(`.wiretrial/tests/${kept}/.test-info.json`)).describe;
  expect(folder.list(".wiretrial/tests").map(suiteOf).sort()).toEqual([..."Abcdefg"]);
});

test.concurrent("a suite in code whose ending Node cannot load says so", async () => {
  const folder = project({ "a.mcp.json": suite, "b.mcp.TS": "export default { tests: [] };" });
  await expectRefusal(folder.run(["run"]), "cannot load b.mcp.TS", "Change the extension to .ts");
});

test.concurrent.for(["wiretrial.yml", "Wiretrial.yaml", "WIRETRIAL.YML"])("%s is the config", async (name) => {
  const folder = project({ [name]: config, "deep/a.mcp.json": needsConfig });
  expect(await folder.report(["run"], { cwd: "deep" })).toMatchObject({ code: 0, counts: { passed: 1 } });
});

test.concurrent("two configs in one folder stop the run, and leave no older report", async () => {
  const folder = project({ "wiretrial.yaml": {}, "wiretrial.yml": config, "a.mcp.json": needsConfig });
  const reporter = ["--reporter", "junit=junit.xml"];
  expect((await folder.run(["run", "--config", "wiretrial.yml", ...reporter])).code).toBe(0);
  await expectRefusal(folder.run(["run", ...reporter]), "wiretrial.yaml and wiretrial.yml");
  expect(folder.read("junit.xml")).toBe("");
});

test.concurrent("a link from one name of the config to another is one config", async () => {
  const folder = linked({ "wiretrial.yml": config, "a.mcp.json": needsConfig }, { "wiretrial.yaml": "wiretrial.yml" });
  expect((await folder.run(["run"])).code).toBe(0);
});

test.concurrent.for([
  ["wiretrial.yaml", "gone"],
  [".env", "gone"],
  ["b.mcp.yaml", "gone"],
  ["circle.mcp.yaml", "circle.mcp.yaml"],
  ["ignored/b.MCP.yaml", "gone"],
  ["shared", "../gone"],
  ["orders.v2", "../gone"],
])("the dangling link %s stops the run", async ([name, target]) => {
  const folder = linked({ "a.mcp.json": suite, ".gitignore": "ignored/" }, { [name]: target });
  await expectRefusal(folder.run(["run"]), `cannot read ${name}: it is a link to ${target}`);
});

test.concurrent("a dangling link on the command line is called one", async () => {
  await expectRefusal(linked({}, { "b.mcp.yaml": "gone" }).run(["run", "b.mcp.yaml"]), "it is a link to gone");
});

test.concurrent("a dangling link that git ignores, that was a file, or that a template holds stops nothing", async () => {
  const links = {
    "venv/bin/python": "/gone/python3",
    "env/lib64": "gone",
    result: "gone",
    "compile_commands.json": "build/compile_commands.json",
    "node_modules/tool": "gone",
    "template/broken": "gone",
  };
  const folder = linked(
    { "a.mcp.json": { ...suite, workspace: "template" }, ".gitignore": "venv/\nresult\n", "env/.gitignore": "*" },
    links,
  );
  expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 1 } });
});

test.concurrent.for(["wiretrial.yml", "Wiretrial.yaml", "Server.MCP.yaml"])(
  "init writes nothing beside %s",
  async (name) => {
    const folder = project({ [name]: "" });
    await expectRefusal(folder.run(["init", "--", ...fixture()]), `${name} exists, and init overwrites nothing`);
    expect(folder.list(".")).toEqual([name]);
  },
);

// Root reads any folder, unless it gives up that right.
const asUser = process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : ["env"];
const hasUser = !isWindows && spawnSync(asUser[0], [...asUser.slice(1), "true"]).status === 0;

test.concurrent.runIf(hasUser)("an unreadable folder stops the run, unless git ignores it", async (context) => {
  const folder = project({ "a.mcp.json": suite, "data/b.mcp.json": suite });
  const run = (...paths) => folder.run(["run", ...paths], { program: [...asUser, process.execPath, cli] });
  chmodSync(folder.path("data"), 0);
  context.onTestFinished(() => chmodSync(folder.path("data"), 0o755));
  await expectRefusal(run(), "cannot read data: permission denied", ".gitignore");
  folder.write(".gitignore", "data/*");
  expect(await run()).toMatchObject({ code: 0, stdout: expect.stringContaining("1 passed") });
  await expectRefusal(run("a.mcp.json", "data"), "cannot read data: permission denied");
  await expectRefusal(run("data/b.mcp.json"), "cannot read data/b.mcp.json: permission denied");
});

test.concurrent.runIf(hasUser)("the config is found in a folder that cannot be listed", async (context) => {
  const folder = project({ "wiretrial.yml": config, "deep/a.mcp.json": needsConfig });
  chmodSync(folder.root, 0o300);
  context.onTestFinished(() => chmodSync(folder.root, 0o700));
  const program = [...asUser, process.execPath, cli];
  expect((await folder.run(["run", "."], { cwd: "deep", program })).code).toBe(0);
});
