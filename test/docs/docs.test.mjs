import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { readHosts } from "../../src/check/read-hosts.js";
import { DEFAULT_LIMITS } from "../../src/core/limits.js";
import { fixturePath, project, repository } from "../harness.mjs";
import { blocks, isPrinted, isQuotation, marked, pages, textOf } from "./manual.mjs";
import { RUN_BY } from "./projects.mjs";

test("each block in the docs is of a kind that some test runs", () => {
  const listed = Object.entries(RUN_BY).flatMap(([page, kinds]) =>
    Object.entries(kinds).flatMap(([info, runner]) => {
      const [file, count = 1] = [runner].flat();
      expect(textOf(`test/${file}`), `${file} must take up ${info}`).toContain(`"${info.split(" ")[1]}"`);
      return Array(count).fill(`${page}: ${info}`);
    }),
  );
  const special = blocks.filter(
    (block) => !["yaml", "sh"].includes(block.info) && !isPrinted(block) && !isQuotation(block),
  );
  expect(special.map(({ page, info }) => `${page}: ${info}`).sort()).toEqual(listed.sort());
});

test.for(blocks.filter(isQuotation))("$page quotes $mark as it is", ({ mark, code }) => {
  expect(textOf(mark)).toContain(code);
});

test("the messages that the troubleshooting page explains are in the source", () => {
  const source = readdirSync(join(repository, "src"), { recursive: true })
    .flatMap((name) => (name.endsWith(".ts") ? textOf(`src/${name}`) : []))
    .join("\n");
  const parts = [...textOf("docs/guides/troubleshooting.md").matchAll(/^### (`.*)/gm)].flatMap(([, title]) =>
    title.split("`").flatMap((text, index) => (index % 2 === 1 ? text.split("…") : [])),
  );
  expect(parts.length).toBeGreaterThan(30);
  expect(parts.filter((part) => !source.includes(part.trim()))).toEqual([]);
});

test("every suite in the docs passes", async () => {
  const suites = blocks
    .filter(({ info }) => info === "yaml")
    .map(({ page, code }, index) => [`${page.replaceAll("/", "-")}-${index}.mcp.yaml`, code]);
  const folder = project({
    ...Object.fromEntries(suites),
    "template/readme.txt": "",
    "server.js": `import("${pathToFileURL(fixturePath("server/main.mjs"))}");`,
  });
  symlinkSync(join(repository, "node_modules"), folder.path("node_modules"));
  const report = await folder.report(["run", "--strict"], { env: { npm_config_offline: "true" } });
  expect(report.tests.filter(({ status }) => status !== "passed")).toEqual([]);
  expect(new Set(report.tests.map(({ file }) => file)).size).toBe(suites.length);
});

test("the host profile in the docs is valid", async () => {
  const [profile] = marked("docs/reference/check.md", "profile");
  const folder = project({ "host.yaml": profile });
  const { enforced } = await readHosts([{ path: "host.yaml", folder: folder.root }], {
    cwd: folder.root,
    limits: DEFAULT_LIMITS,
  });
  expect([...enforced]).toMatchObject([{ id: "our-gateway", limits: { length: 2 } }]);
});

test("the editor settings in the docs name schemas that the package has", () => {
  const schemas = Object.keys(JSON.parse(marked("docs/reference/init.md", "settings")[0])["yaml.schemas"]);
  expect(schemas.map((path) => existsSync(path.replace("./node_modules/wiretrial", repository)))).toEqual([true, true]);
});

test.for(pages)("the links of %s lead somewhere", (page) => {
  const broken = [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(repository, target))) return true;
    const anchors =
      anchor &&
      [...textOf(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    return anchor && !anchors.includes(anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
