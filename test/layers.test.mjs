import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, repository } from "./harness.mjs";

/** The rows of the table in the architecture page, from the top. */
const rows = [...readFileSync(join(repository, "docs/architecture.md"), "utf8").matchAll(/^\| (`\w+\/`[^|]*)\|/gm)].map(
  ([, cell]) => cell.match(/\w+(?=\/`)/g),
);

test("the architecture page names every folder of the source", () => {
  const folders = readdirSync(join(repository, "src"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(rows.flat().sort()).toEqual(folders.map(({ name }) => name).sort());
});

test("the linter refuses exactly the imports that the page forbids", async () => {
  const { vcs, $schema, ...config } = JSON.parse(readFileSync(join(repository, "biome.json"), "utf8"));
  const pairs = rows.flat().flatMap((from) => rows.flat().flatMap((to) => (from === to ? [] : [[from, to]])));
  const files = Object.fromEntries(
    pairs.map(([from, to]) => [`src/${from}/deep/to-${to}.ts`, `export { a } from "../../${to}/deep/a.js";\n`]),
  );
  const program = [join(repository, "node_modules/.bin/biome")];
  const { stdout } = await project({ "biome.json": config, ...files }).run(["lint", "src", "--reporter=github"], {
    program,
  });
  const refused = [...stdout.matchAll(/noRestrictedImports,file=.*?src\/(\w+)\/deep\/to-(\w+)/g)].map(
    ([, from, to]) => `${from} ${to}`,
  );
  const rowOf = (folder) => rows.findIndex((row) => row.includes(folder));
  const forbidden = pairs.filter(([from, to]) => (from === "report" ? to !== "core" : rowOf(to) >= rowOf(from)));
  expect(refused.sort()).toEqual(forbidden.map((pair) => pair.join(" ")).sort());
});
