import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { readHosts } from "../src/check/read-hosts.js";
import { fixturePath, project, repository } from "./harness.mjs";

const pages = [
  "README.md",
  ...readdirSync(join(repository, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(repository, page), "utf8");

test("every suite in the docs passes", async () => {
  const suites = pages.flatMap((page) =>
    [...textOf(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, yaml], index) => [
      `${page.replace("/", "-")}-${index}.mcp.yaml`,
      yaml,
    ]),
  );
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
  const [, profile] = /^```yaml profile\n(.*?)^```/ms.exec(textOf("docs/check.md"));
  const folder = project({ "host.yaml": profile });
  const { enforced } = await readHosts([{ path: "host.yaml", folder: folder.root }], folder.root);
  expect([...enforced]).toMatchObject([{ id: "our-gateway", limits: { length: 2 } }]);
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
