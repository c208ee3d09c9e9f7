import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, repository } from "../harness.mjs";

const read = (name) => readFileSync(join(repository, name), "utf8");

/** The rows of the table in the architecture page, from the top. */
const rows = [...read("ARCHITECTURE.md").matchAll(/^\| (`\w+\/`[^|]*)\|/gm)].map(([, cell]) =>
  cell.match(/\w+(?=\/`)/g),
);

test("the architecture page names every folder of the source", () => {
  const folders = readdirSync(join(repository, "src"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(rows.flat().sort()).toEqual(folders.map(({ name }) => name).sort());
});

test("the linter refuses exactly the imports that the page forbids, and a cycle of types", async () => {
  const pairs = rows.flat().flatMap((from) => rows.flat().flatMap((to) => (from === to ? [] : [[from, to]])));
  const folder = project({
    ".dependency-cruiser.mjs": read(".dependency-cruiser.mjs"),
    ...Object.fromEntries(rows.flat().map((name) => [`src/${name}/deep/a.ts`, "export const a = 1;"])),
    ...Object.fromEntries(
      pairs.map(([from, to]) => [`src/${from}/deep/to-${to}.ts`, `export { a } from "../../${to}/deep/a.js";`]),
    ),
    "src/core/one.ts": 'import type { Two } from "./two.js"; export type One = Two[];',
    "src/core/two.ts": 'import type { One } from "./one.js"; export type Two = One[];',
  });
  symlinkSync(join(repository, "node_modules"), folder.path("node_modules"));
  const { stdout } = await folder.run(["src", "--output-type=json"], { program: ["node_modules/.bin/depcruise"] });
  const refused = JSON.parse(stdout).summary.violations.map(
    ({ rule, from, to }) => `${rule.name} ${from.split("/")[1]} ${to.split("/")[1]}`,
  );
  const rowOf = (name) => rows.findIndex((row) => row.includes(name));
  const forbidden = pairs.filter(([from, to]) => (from === "report" ? to !== "core" : rowOf(to) >= rowOf(from)));
  expect(refused.sort()).toEqual([...forbidden.map((pair) => `layers ${pair.join(" ")}`), "no-cycle core core"].sort());
});

test("scopes and tests are constructed only in runner/", () => {
  const constructing = readdirSync(join(repository, "src"), { recursive: true }).filter(
    (name) => name.endsWith(".ts") && /\b(new|extends) (Scope|TestRun)\b/.test(read(`src/${name}`)),
  );
  expect(constructing.sort()).toEqual(["runner/scope.ts", "runner/test-run.ts"]);
});
