import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { discoverSuites } from "../../src/config/files/discover.js";
import { portablePath } from "../../src/core/portable-path.js";
import { project } from "../harness.mjs";

function found(names, { paths = [], links = {} } = {}) {
  const folder = project(Object.fromEntries(names.map((name) => [name, ""])));
  for (const [name, target] of Object.entries(links)) symlinkSync(target, folder.path(name));
  const { files } = discoverSuites(paths, { root: folder.root, cwd: folder.root, env: {} });
  return [...files.keys()].map((file) => portablePath(folder.root, file));
}

test("finds suites of every ending at any depth, in order", () => {
  const suites = ["a b/[é].mcp.yml", "a.mcp.yaml", "b/c/d.mcp.json", "c.mcp.ts", "d.mcp.js", "e.mcp.yaml/f.mcp.mjs"];
  expect(found([...suites.toReversed(), "mcp.yaml", "a.mcp.yaml.snap.json", "a.yaml"])).toEqual(suites);
});

test("passes over hidden files, hidden folders and node_modules, unless such a folder is named", () => {
  const names = [".mcp.json", ".#a.mcp.yaml", ".git/a.mcp.yaml", "b/node_modules/a.mcp.yaml", "b/a.mcp.yaml"];
  expect(found(names)).toEqual(["b/a.mcp.yaml"]);
  expect(found(names, { paths: [".git", "b/node_modules"] })).toEqual([".git/a.mcp.yaml", "b/node_modules/a.mcp.yaml"]);
});

test("follows links under their own names, but not one in a circle", () => {
  const links = { "t/b.mcp.yaml": "../far/a.mcp.yaml", "t/c": "../far", "t/loop": "." };
  expect(found(["t/a.mcp.yaml", "far/a.mcp.yaml"], { paths: ["t"], links })).toEqual([
    "t/a.mcp.yaml",
    "t/b.mcp.yaml",
    "t/c/a.mcp.yaml",
  ]);
});

test("follows a link inside a linked folder, also where their targets' names begin alike", () => {
  const links = { "t/b": "../far", "far/c": "../farther" };
  expect(found(["t/a.mcp.yaml", "far/other", "farther/a.mcp.yaml"], { paths: ["t"], links })).toEqual([
    "t/a.mcp.yaml",
    "t/b/c/a.mcp.yaml",
  ]);
});
