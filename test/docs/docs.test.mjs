import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { readHosts } from "../../src/check/read-hosts.js";
import { DEFAULT_LIMITS } from "../../src/core/limits.js";
import { fixturePath, project, repository } from "../harness.mjs";
import { blocks, isPrinted, isQuotation, marked, pages, textOf } from "./manual.mjs";

/** The file of the tests that takes up each block with a mark of its own, and how many such blocks there are if not one. */
const RUN_BY = {
  "docs/agents.md": {
    "yaml ask": "agent/replay.e2e.mjs",
    "yaml entries": "agent/model-entries.e2e.mjs",
    "ts agent": "agent/replay-in-vitest.e2e.mjs",
  },
  "docs/auth.md": {
    "yaml auth": "auth/sign-in.e2e.mjs",
    "yaml steps": "auth/sign-in.e2e.mjs",
    "js keys": "auth/assert-auth.e2e.mjs",
    "sh login": "auth/login.e2e.mjs",
    "yaml client": "auth/login.e2e.mjs",
  },
  "docs/backends.md": { "yaml recorded": "backends/recording.e2e.mjs" },
  "docs/check.md": { "yaml profile": "docs/docs.test.mjs" },
  "docs/ci.md": { "yaml github": "real/ci.test.mjs", "yaml gitlab": "real/ci.test.mjs" },
  "docs/code.md": { "ts test": "code/in-code.mjs", "js script": ["code/code.e2e.mjs", 2] },
  "docs/contracts.md": { "yaml workflow": "docs/projects.mjs", "js assert": "contract/contract.e2e.mjs" },
  "docs/coverage.md": { "yaml code": ["real/code-coverage.test.mjs", 2] },
  "docs/hosts.md": { "sh hosts": ["hosts/real/hosts.test.mjs", 2] },
  "docs/load.md": { "yaml crowd": "load/load.e2e.mjs" },
  "docs/migrating.md": {
    "ts harness": "docs/projects.mjs",
    "json table": "docs/projects.mjs",
    "js scenarios": "docs/projects.mjs",
    "yaml ask": "docs/projects.mjs",
  },
  "docs/oauth.md": { "js script": ["auth/variants.test.mjs", 3], "ts playwright": "real/browser.test.mjs" },
  "docs/python.md": {
    "sh install": "python/test_docs.py",
    "yaml config": "python/test_docs.py",
    "python test": ["python/test_docs.py", 5],
    "sh pytest": ["python/test_docs.py", 2],
    "text failure": "python/test_docs.py",
  },
  "docs/packages.md": { "yaml bundle": "package/bundle.test.mjs" },
  "docs/record.md": { "json host": "docs/projects.mjs" },
  "docs/several-users.md": {
    "yaml callers": "real/several-users.test.mjs",
    "yaml recipe": ["real/several-users.test.mjs", 5],
  },
  "docs/start.md": { "json settings": "docs/docs.test.mjs" },
  "docs/views.md": {
    "yaml step": "real/views.test.mjs",
    "yaml origins": "real/views.test.mjs",
    "ts playwright": "real/views.test.mjs",
  },
};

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
  const parts = [...textOf("docs/troubleshooting.md").matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) =>
    cell.split("`").flatMap((text, index) => (index % 2 === 1 ? text.split("…") : [])),
  );
  expect(parts.length).toBeGreaterThan(30);
  expect(parts.filter((part) => !source.includes(part.trim()))).toEqual([]);
});

test("every suite in the docs passes", async () => {
  const suites = blocks
    .filter(({ info }) => info === "yaml")
    .map(({ page, code }, index) => [`${page.replace("/", "-")}-${index}.mcp.yaml`, code]);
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
  const [profile] = marked("docs/check.md", "profile");
  const folder = project({ "host.yaml": profile });
  const { enforced } = await readHosts([{ path: "host.yaml", folder: folder.root }], {
    cwd: folder.root,
    limits: DEFAULT_LIMITS,
  });
  expect([...enforced]).toMatchObject([{ id: "our-gateway", limits: { length: 2 } }]);
});

test("the editor settings in the docs name schemas that the package has", () => {
  const schemas = Object.keys(JSON.parse(marked("docs/start.md", "settings")[0])["yaml.schemas"]);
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
