import { execSync } from "node:child_process";
import { cpSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { marked } from "marked";
import { beforeAll, expect, test } from "vitest";
import { project, repository } from "../harness.mjs";
import { textOf } from "./manual.mjs";

/** What running the examples leaves in a clone. */
const LEFTOVERS = [
  "examples/oauth/.wiretrial/runs/1/report.json",
  "examples/vitest/node_modules/a/README.md",
  "examples/vitest/coverage/index.html",
  "examples/vitest/package-lock.json",
  "examples/falcon/__pycache__/a.pyc",
  "examples/falcon/.pytest_cache/README.md",
  "examples/falcon/.venv/pyvenv.cfg",
];

let packed;

// A copy without scripts is packed, because npm 10 runs `prepare` despite --ignore-scripts, and that would empty dist/.
beforeAll(() => {
  const manifest = { ...JSON.parse(textOf("package.json")), scripts: {} };
  const copy = project({ "package.json": manifest, ...Object.fromEntries(LEFTOVERS.map((path) => [path, ""])) });
  const filter = (path) => !["node_modules", ".wiretrial", "types"].includes(basename(path));
  for (const name of ["README.md", "LICENSE", ...manifest.files.filter((each) => !each.startsWith("!"))])
    cpSync(join(repository, name), copy.path(name), { recursive: true, filter });
  const [{ files }] = JSON.parse(execSync("npm pack --dry-run --json", { cwd: copy.root, encoding: "utf8" }));
  packed = files.map(({ path }) => path);
});

function tokensOf(page, ...types) {
  const tokens = [];
  marked.walkTokens(marked.lexer(textOf(page)), (token) => void tokens.push(token));
  return tokens.filter(({ type }) => types.includes(type));
}

/** The anchors that GitHub gives to headings. A repeated heading gets a number. */
function anchorsOf(page) {
  const slugs = tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((each) => each === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

test("the package has the manual and the examples, and nothing that a run leaves behind", () => {
  expect(packed).toEqual(expect.arrayContaining(["CHANGELOG.md", "docs/reference/suites.md", "examples/cpp/.env"]));
  expect(packed.filter((path) => LEFTOVERS.includes(path))).toEqual([]);
});

test("every link and anchor in the package leads to a place in the package", () => {
  const pages = packed.filter((path) => path.endsWith(".md"));
  const anchors = new Map(pages.map((page) => [page, anchorsOf(page)]));
  const links = pages.flatMap((page) =>
    tokensOf(page, "link", "image").flatMap(({ href }) => (/^https?:/.test(href) ? [] : { page, href })),
  );
  const broken = links.filter(({ page, href }) => {
    const [path, anchor] = decodeURI(href).split("#");
    const target = path ? posix.join(posix.dirname(page), path).replace(/\/$/, "") : page;
    if (anchor) return !anchors.get(target)?.includes(anchor);
    return !packed.some((file) => file === target || file.startsWith(`${target}/`));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});
