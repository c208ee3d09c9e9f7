import { chmodSync, readdirSync } from "node:fs";
import { test } from "vitest";
import { bare } from "../agent/harness.mjs";
import { linkedProject } from "../code/in-code.mjs";
import { scriptedModel } from "../fixtures/scripted-model.mjs";
import { cli, stable } from "../harness.mjs";
import { blocks, isPrinted, pages, textOf } from "./manual.mjs";
import { USUAL_FILES } from "./project-parts.mjs";
import { PROJECTS } from "./projects.mjs";

const manifest = JSON.parse(textOf("package.json"));
const linesOf = (text) => text.split("\n").filter((line) => line.trim() !== "");
const shellLines = (page) =>
  blocks.flatMap((each) => (each.page === page && each.info === "sh" ? linesOf(each.code) : []));
const printedOn = (page) => blocks.filter((each) => each.page === page && isPrinted(each));

/** These need a registry or Node 22, so their like is run in real/package.test.mjs and real/conformance.test.mjs. */
const needsMore = (line) => /^(npm |(npx )?wiretrial conformance )/.test(line);

const PROGRAMS = {
  wiretrial: `exec node '${cli}' "$@"`,
  vitest: 'exec node node_modules/vitest/vitest.mjs "$@"',
  npx: 'exec "$@"',
  "xdg-open": "",
  open: "",
};

/** Runs the lines of a page in its project, and gives what they printed. */
async function follow(page, expect) {
  const {
    files,
    env,
    model: script,
    before = [],
    after = [],
    fails = [],
    fill = (line) => line,
  } = PROJECTS[page] ?? {};
  const folder = linkedProject({ ...USUAL_FILES, ...files });
  for (const [name, body] of Object.entries(PROGRAMS)) {
    folder.write(`bin/${name}`, `#!/bin/sh\n${body}\n`);
    chmodSync(folder.path("bin", name), 0o755);
  }
  const model = script && (await scriptedModel(script));
  const options = {
    program: ["sh", "-c"],
    env: { ...bare, ...model?.env, ...env, PATH: `${folder.path("bin")}:${process.env.PATH}` },
  };
  let printed = "";
  try {
    for (const line of [...before, ...shellLines(page).filter((line) => !needsMore(line)), ...after]) {
      const { code, stdout, stderr } = await folder.run([fill(line)], options);
      expect(code, `${line}\n${stdout}${stderr}`).toBe(fails.some((part) => line.includes(part)) ? 1 : 0);
      printed += stdout;
    }
  } finally {
    model?.close();
  }
  return { folder, printed };
}

/** The lines of `shown` that do not come, in its order, in `printed`. A page may leave lines out. */
function missingLines(shown, printed) {
  const [wanted, real] = [shown, printed].map((text) => linesOf(text).map((line) => line.trim().replace(/ +/g, " ")));
  let next = 0;
  return wanted.filter((line) => {
    const found = real.indexOf(line, next);
    if (found >= 0) next = found + 1;
    return found < 0;
  });
}

/** The entries of a drawing of `.wiretrial/` that no real path fits. `<words>` stand for any part of a name. */
function missingPaths(drawing, folder) {
  const paths = readdirSync(folder.path(".wiretrial"), { recursive: true }).map((path) => `.wiretrial/${path}`);
  const [top, ...below] = linesOf(drawing).map((line) => line.replace(/<.*?>/g, "[^/]+").trim().split(" ")[0]);
  return below.filter((entry) => !paths.some((path) => new RegExp(`^${top}${entry.replace(/\/$/, "")}$`).test(path)));
}

test.concurrent.for(pages.filter((page) => !shellLines(page).every(needsMore) || printedOn(page).length > 0))(
  "the commands of %s work, and print what it shows",
  async (page, { expect }) => {
    const { folder, printed } = await follow(page, expect);
    const { blur = (text) => text } = PROJECTS[page] ?? {};
    for (const { code } of printedOn(page)) {
      const missing = code.startsWith(".wiretrial/")
        ? missingPaths(code, folder)
        : missingLines(blur(stable(code, folder)), blur(stable(printed, folder)));
      expect(missing, printed).toEqual([]);
    }
  },
);

test("the npm lines of the docs name scripts and packages that we have", ({ expect }) => {
  const text = pages.flatMap(shellLines).join("\n");
  const named = (pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  expect(Object.keys(manifest.scripts)).toEqual(expect.arrayContaining(named(/npm run (\S+)/g)));
  expect(Object.keys(manifest.peerDependencies)).toEqual(expect.arrayContaining(named(/--save-dev (@\S+)/g)));
  expect(named(/(wiretrial-\S+\.tgz)/g).filter((name) => name !== `wiretrial-${manifest.version}.tgz`)).toEqual([]);
});
