import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { marked } from "../docs/manual.mjs";
import { fixturePath, project } from "../harness.mjs";
import { cache } from "./parts.mjs";

const [node, python] = marked("docs/reference/coverage.md", "code");
const suite = [{ name: "a", tool: "show_cart" }];
const flags = ["run", "--header", "x-api-key: key"];

test("the recipe for Node gives the code coverage of an HTTP server", async () => {
  const main = JSON.stringify(fixturePath("tenants/main.mjs"));
  const folder = project({
    "a b/wiretrial.yaml": node,
    "a b/a.mcp.json": suite,
    "a b/server.js": `process.argv.push(process.env.PORT); import(${main});`,
  });
  expect(await folder.report(flags, { cwd: "a b", env: { NODE_OPTIONS: "--no-warnings" } })).toMatchObject({
    code: 0,
    findings: [],
  });
  const scripts = folder
    .list("a b/coverage/tmp")
    .flatMap((name) => JSON.parse(folder.read(`a b/coverage/tmp/${name}`)).result);
  const { functions } = scripts.find(({ url }) => url.endsWith("tenants/server.mjs"));
  expect(functions.find(({ functionName }) => functionName === "tenants").ranges[0].count).toBe(1);
});

test("the recipe for coverage.py gives the code coverage of an HTTP server", async () => {
  const source = `import os, runpy, sys\nsys.argv.append(os.environ["PORT"])\nrunpy.run_path(${JSON.stringify(fixturePath("tenants/on_fastmcp.py"))})\n`;
  const folder = project({ "wiretrial.yaml": python, "a.mcp.json": suite, "server.py": source });
  const env = { PATH: `${join(cache, "fastmcp/bin")}:${process.env.PATH}`, FASTMCP_CHECK_FOR_UPDATES: "off" };
  expect(await folder.report([...flags, "--timeout", "2m"], { env })).toMatchObject({ code: 0, findings: [] });
  const coverage = (...args) =>
    spawnSync(join(cache, "fastmcp/bin/coverage"), args, { cwd: folder.root, env, encoding: "utf8" });
  coverage("combine");
  coverage("json", "--include", "*/on_fastmcp.py", "-o", "out.json");
  const [{ functions }] = Object.values(JSON.parse(folder.read("out.json")).files);
  expect([functions.show_cart.summary.covered_lines, functions.get_note.summary.covered_lines]).toEqual([1, 0]);
});
