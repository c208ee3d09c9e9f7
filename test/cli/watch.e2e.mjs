import { spawnSync } from "node:child_process";
import { appendFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { SelfTriggerFilter } from "../../src/cli/watch/self-trigger-filter.js";
import { gitIgnores } from "../../src/environment/git-ignores.js";
import { add, cli, fixture, project, until } from "../harness.mjs";
import { ASKS, manifest, serverCode, zip } from "../package/packages.mjs";

const suite = (name, more) => ({ ...more, tests: [{ name, ...add }] });
const config = { server: { command: fixture() } };

/** Starts watching. `after(change)` gives what was printed from the change until it was waiting again. */
function watching(folder, args, { onTestFinished }, options) {
  const { child, output, done } = folder.start(["-c", 'exec node "$0" run --watch "$@" 2>&1', cli, ...args], {
    program: ["sh"],
    ...options,
  });
  onTestFinished(() => child.kill("SIGKILL"));
  let seen = 0;
  const after = async (change = () => {}) => {
    await change();
    await until(() => output.stdout.includes("Watching for changes", seen), `it waits again after:\n${output.stdout}`);
    const text = output.stdout.slice(seen);
    seen = output.stdout.length;
    return text;
  };
  const ran = async (change) =>
    Array.from((await after(change)).matchAll(/^[✓✗] .* › (.*) \(/gm), ([, name]) => name).sort();
  return { child, output, done, after, ran };
}

test.concurrent("a change reruns what it touches, once", async (context) => {
  const outside = project({ "seed.txt": "" });
  const folder = project({
    "wiretrial.yaml": config,
    ".gitignore": "\ufeffbuild/\r\n*.log\r\n.env\r\npids\r\n",
    "a.mcp.json": { tests: [{ name: "a", ...add, expect: { snapshot: true } }] },
    "b.mcp.json": suite("b", { workspace: "build/template" }),
    "c.mcp.json": suite("c", { workspace: outside.root }),
    "build/template/seed.txt": "",
    "src/server.txt": "",
  });
  const { ran, child, done } = watching(folder, ["--update", "--keep", "--reporter", "junit=out/junit.xml"], context);
  const all = ["a", "b", "c"];
  expect(await ran()).toEqual(all);
  const ignoredAndThenSuite = () => {
    for (const name of ["build/x.js", "src/deep/x.log", "node_modules/x/index.js"]) folder.write(name, "");
    folder.write("b.draft", suite("b", { workspace: "build/template", timeout: "20s" }));
    renameSync(folder.path("b.draft"), folder.path("b.mcp.json"));
  };
  expect(await ran(ignoredAndThenSuite)).toEqual(["b"]);
  expect(await ran(() => folder.write("build/template/seed.txt", "1"))).toEqual(["b"]);
  expect(await ran(() => outside.write("new.txt", "1"))).toEqual(["c"]);
  expect(await ran(() => folder.write("src/server.txt", "1"))).toEqual(all);
  expect(await ran(() => folder.write(".env", "A=1"))).toEqual(all);
  const replace = () => {
    rmSync(folder.path("a.mcp.json"));
    folder.write("new/d é.mcp.json", suite("d"));
  };
  expect(await ran(replace)).toEqual(["d"]);
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  expect(folder.list(".wiretrial/runs")).toHaveLength(7);
});

test.concurrent("an invalid file is shown and waited for, and a module that a suite imports is read anew", async (context) => {
  const folder = project({
    "wiretrial.yaml": "server: [",
    ".gitignore": "pids",
    "name.mjs": 'export default "old";',
    "a.mcp.mjs": `import name from "./name.mjs"; export default { tests: [{ name, tool: "count" }] };`,
  });
  const { after, ran } = watching(folder, [], context);
  expect(await after()).toMatch(/INVALID\n {2}wiretrial\.yaml:1/);
  expect(await ran(() => folder.write("wiretrial.yaml", config))).toEqual(["old"]);
  expect(await ran(() => folder.write("name.mjs", 'export default "new";'))).toEqual(["new"]);
});

test.concurrent("saves during a run start one more after it, and Ctrl-C in that one leaves nothing running", async (context) => {
  const held = (file) => ({ tests: [{ name: file, steps: [add, { run: ["test", "-e", file], poll: "60s" }] }] });
  const gates = project();
  const folder = project({ "wiretrial.yaml": config, ".gitignore": "pids", "a.mcp.json": held(gates.path("first")) });
  const { child, output, done } = watching(folder, [], context);
  await until(() => folder.pids().length === 1, "the first run has begun");
  await until(() => folder.list(".wiretrial/runs").length === 1, "it has read its suite");
  for (const name of ["second", "third"]) folder.write("a.mcp.json", held(gates.path(name)));
  gates.write("first", "");
  await until(
    () => folder.list(".wiretrial/runs").length === 2 && folder.events().some(({ type }) => type === "step"),
    "the next runs",
  );
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  expect(output.stdout).toMatch(
    /^[^✓]*✓ .*first.*1 passed.*Changed: a\.mcp\.json.*third.*The run was interrupted\.\n$/s,
  );
  expect([folder.pids().length, folder.survivors()]).toEqual([2, []]);
});

test.concurrent("a server that writes below the root does not keep the runs going", async (context) => {
  const writes = { tests: [{ name: "writes", shell: 'echo x >> "$root/server.out"' }] };
  const folder = project({ "a.mcp.json": writes });
  const { after, ran } = watching(folder, [], context);
  expect(await after()).toMatch(/1 passed.*Changed: server\.out.*1 passed.*server\.out changed during this run too/s);
  expect(await ran(() => folder.write("a.mcp.json", writes))).toEqual(["writes"]);
});

test.concurrent("output that `tee` copies starts no run, and a suite that fails or never ran is not forgotten", async (context) => {
  const exits = (name, code) => ({ tests: [{ name, shell: `exit ${code}` }] });
  const folder = project({ "a.mcp.json": exits("a", 1), "b.mcp.json": "{", "c.mcp.json": exits("c", 0) });
  const { after, ran, child } = watching(folder, [], context);
  child.stdout.on("data", (text) => appendFileSync(folder.path("out.txt"), text));
  expect(await after()).toContain("INVALID");
  expect(await ran(() => folder.write("b.mcp.json", exits("b", 0)))).toEqual(["a", "b", "c"]);
  expect(await after(() => folder.write("c.mcp.json", exits("c", 0)))).toMatch(
    /^\nChanged: c\.mcp\.json\n.*1 passed.*Still failing: a\.mcp\.json\n/s,
  );
  expect(await after(() => folder.write("a.mcp.json", exits("a", 0)))).not.toMatch(/Still failing|out\.txt/);
});

test.concurrent("a config counts under any of its names, also where git ignores it", async (context) => {
  const folder = project({ ".gitignore": "pids\n*.yml\n", "Wiretrial.yml": config, "A.MCP.json": suite("a") });
  const { after, ran } = watching(folder, [], context);
  expect(await ran()).toEqual(["a"]);
  expect(await after(() => folder.write("wiretrial.yml", config))).toContain("Wiretrial.yml and wiretrial.yml");
  expect(await ran(() => rmSync(folder.path("Wiretrial.yml")))).toEqual(["a"]);
});

test.concurrent("a link that starts to dangle is shown once, and waited for", async (context) => {
  const tests = [{ name: "a", shell: "true" }];
  const folder = project({ "a.json": { tests } });
  symlinkSync("a.json", folder.path("a.mcp.json"));
  const { after, ran } = watching(folder, [], context);
  expect(await ran()).toEqual(["a"]);
  expect(await after(() => rmSync(folder.path("a.json")))).toContain("cannot read a.mcp.json: it is a link to a.json");
  expect(await ran(() => folder.write("a.json", { tests }))).toEqual(["a"]);
});

test.concurrent("the envFile of a host's config is watched, also while it is missing and git ignores it", async (context) => {
  const [command, ...args] = fixture();
  const folder = project({
    ".gitignore": "pids\nlocal/\n",
    "local/other": "",
    ".vscode/mcp.json": { servers: { mine: { command, args, envFile: "${workspaceFolder}/local/dev.env" } } },
    "a.mcp.json": { tests: [{ name: "a", tool: "about", expect: { data: { env: { MODE: "right" } } } }] },
  });
  const { after } = watching(folder, ["--from", ".vscode/mcp.json"], context);
  expect(await after()).toContain("cannot read local/dev.env");
  expect(await after(() => folder.write("local/dev.env", "MODE=wrong"))).toContain("1 failed");
  expect(await after(() => folder.write("local/dev.env", "MODE=right"))).toContain("1 passed");
});

test("a file that the user has edited is taken for a server's only after five runs in a row", () => {
  const echoes = new SelfTriggerFilter((path) => path === "suite");
  echoes.whileIdle(["source"]);
  for (let run = 0; run < 3; run++) expect(echoes.duringRun(["source", "suite"]).causes).toEqual(["source", "suite"]);
  expect(echoes.duringRun(["log-1"]).causes).toEqual(["log-1"]);
  expect(echoes.duringRun(["log-2", "source"])).toEqual({ causes: ["source"], suspects: ["log-2"] });
  const next = () => echoes.duringRun(["source"]).causes.length;
  expect(Array.from({ length: 5 }, next)).toEqual([1, 1, 1, 0, 0]);
  echoes.whileIdle(["source"]);
  expect(next()).toBe(1);
});

test("what is ignored is what git ignores", () => {
  const paths = [
    "a.log",
    "keep.log",
    "deep/keep.log",
    "deep/a.tmp",
    "a.tmp",
    "out/a",
    "deep/out",
    "deep/out2/x/y",
    "top",
    "deep/top",
    "own",
    "A.LOG",
  ];
  const folder = project({
    ...Object.fromEntries(paths.map((path) => [`app/${path}`, ""])),
    ".gitignore": "*.log\nout*/\n/app/top\n",
    "app/.gitignore": "!/keep.log\r\n!out/a\r\n",
    "app/deep/.gitignore": "*.tmp\n",
  });
  const git = (...words) => spawnSync("git", words, { cwd: folder.root, encoding: "utf8" }).stdout;
  git("init");
  folder.write(".git/info/exclude", "own\n");
  const ignores = gitIgnores(folder.path("app"));
  const ours = paths.map((path) => `app/${path}`).filter((path) => ignores(folder.path(path), false));
  expect(ours.sort()).toEqual(git("ls-files", "--others", "--ignored", "--exclude-standard").trim().split("\n").sort());
  expect(ours).toHaveLength(7);
});

test.concurrent("a new archive is installed again, even where git ignores it", async (context) => {
  const bundle = (reply) => zip({ "manifest.json": manifest(), "server/main.mjs": serverCode("", reply) });
  const folder = project({ ".gitignore": "dist\n", "a.mcp.json": ASKS, "dist/shop.mcpb": bundle('"ok"') });
  const { after } = watching(folder, ["--package", "dist/shop.mcpb"], context);
  expect(await after()).toContain("1 passed");
  expect(await after(() => folder.write("dist/shop.mcpb", bundle("missing")))).toContain("1 failed");
});
