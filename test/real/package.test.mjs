import { execFile, execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { publint } from "publint";
import { expect, test } from "vitest";
import { pageBlocks } from "../auth/oauth.mjs";
import { describeVitest, guideBlocks, servers } from "../code/in-code.mjs";
import { fixture, project, repository } from "../harness.mjs";
import { openEditor } from "./editor.mjs";
import { node22 } from "./parts.mjs";

const { devDependencies, dependencies } = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"));
const pinned = (...names) => names.map((name) => `${name}@${devDependencies[name] ?? dependencies[name]}`);
const npm = (folder, args, node = process.execPath) =>
  promisify(execFile)("npm", [...args, "--no-audit", "--no-fund"], {
    cwd: folder.root,
    env: { ...process.env, PATH: `${dirname(node)}:${process.env.PATH}` },
  });

const packed = project();
const pack = await npm({ root: repository }, [
  "pack",
  "--ignore-scripts",
  "--silent",
  "--pack-destination",
  packed.root,
]);
const tarball = packed.path(pack.stdout.trim());

/** A project outside the checkout, with the package from its tarball. */
async function installed(files, packages, node) {
  const folder = project({ "package.json": { type: "module" }, ...servers, ...files });
  await npm(
    folder,
    [
      "install",
      "--prefer-offline",
      "--ignore-scripts",
      tarball,
      ...pinned("@modelcontextprotocol/server", "@modelcontextprotocol/sdk", "zod"),
      ...packages,
    ],
    node,
  );
  return folder;
}

describeVitest("Vitest 5 on Node 22, from the tarball", (files) => installed(files, ["vitest@5"], node22), node22);

const TYPES = `import { connect, defineSuite } from "wiretrial";
import { createTest, expect } from "wiretrial/vitest";

interface Point {
  x: number;
}

defineSuite([{ name: "a", tool: "add", arguments: { a: 1 }, expect: { data: { sum: 3 } } }]);
defineSuite({ tests: [{ name: "a", steps: [{ parallel: [{ list: "tools" }] }, { run: "true" }] }, { scenario: "b", toolName: "c" }] });
// @ts-expect-error: there is no such list
defineSuite({ tests: [{ name: "a", list: "things" }] });
// @ts-expect-error: there is no such key
await connect({ server: { comand: "x" } });

createTest({ backends: { api: [] } }).extend({ own: 1 })("typed", async ({ mcp, backends, own }) => {
  const sum: number = (await mcp.callTool<{ sum: number }>("add", { own })).data.sum;
  expect([sum, backends.api.url.length]).toHaveLength(2);
  // @ts-expect-error: there is no such backend
  backends.other;
  // @ts-expect-error: there is no such option
  await mcp.callTool("add", {}, { expct: "error" });
  const typed: Point = { x: 1 };
  const uri: string | undefined = (await mcp.list("resources", { expect: { data: [typed], "$[0].uri": "a" } as const })).data[0]?.uri;
  await mcp.callTool("add", typed, { expect: { error: uri ?? true }, answer: [{ sampling: "a" }] });
  // @ts-expect-error: there is no such key
  expect(await mcp.list("tools")).toMatchReply({ dta: 1 });
  // @ts-expect-error: an expectation is no number
  expect(await mcp.list("tools")).toMatchReply(1);
});
`;

const AUTH_TYPES = `import { requireBearerAuth as v1 } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth as v2 } from "@modelcontextprotocol/server";
import { createTokenVerifier, startAuthorizationServer } from "wiretrial/auth";
import { test } from "wiretrial/playwright";

await using server = await startAuthorizationServer();
v1({ verifier: createTokenVerifier({ issuer: server.url, InvalidTokenError }) });
v2({ verifier: createTokenVerifier({ issuer: server.url }) });
// @ts-expect-error: there is no such signature
await server.issue({ signature: "weak" });

test.extend<{ own: string }>({ own: "a" })("typed", async ({ page, oauth, own }) => {
  const code: string | undefined = (await oauth.authorize(page, { clientId: own, scopes: ["a"] as const })).code;
  // @ts-expect-error: there is no such variant
  oauth.variants.documents.other;
  // @ts-expect-error: there is no such decision
  await oauth.consent(page, code ?? "", { decision: "maybe" });
});
`;

const compilerOptions = {
  strict: true,
  noUncheckedIndexedAccess: true,
  module: "nodenext",
  target: "esnext",
  types: ["node"],
  noEmit: true,
  skipLibCheck: true,
};

// The install from git builds the package and takes longest, so it starts first.
test.concurrent.for([
  ["a git URL", `git+file://${repository}`],
  ["the tarball", tarball],
])("an install from %s takes at most 45 MB, and runs a suite and a check", async ([, source]) => {
  const folder = project({ "package.json": {}, "a.mcp.json": { tests: [{ name: "a", tool: "count" }] } });
  const { stderr } = await npm(folder, ["install", "--prefer-offline", source]);
  expect(stderr).not.toContain("EBADENGINE");
  const kilobytes = Number.parseInt(execFileSync("du", ["-sk", folder.path("node_modules")], { encoding: "utf8" }), 10);
  expect(kilobytes / 1024).toBeLessThanOrEqual(45);
  expect(Object.keys(JSON.parse(folder.read("node_modules/.package-lock.json")).packages).length).toBeLessThanOrEqual(
    60,
  );
  const program = [folder.path("node_modules/.bin/wiretrial")];
  for (const command of ["run", "check"])
    expect(await folder.report([command, "--", ...fixture()], { program })).toMatchObject({
      code: 0,
      status: "passed",
    });
});

test.concurrent("wiretrial/playwright says what to install, and then loads from CommonJS, with types that hold", async () => {
  const files = {
    "package.json": {},
    "guide.spec.ts": pageBlocks("playwright")[0],
    "types.mts": AUTH_TYPES,
    "tsconfig.json": { compilerOptions },
  };
  const folder = await installed(files, ["@types/node@20", ...pinned("typescript")]);
  const node = (...args) => folder.run(args, { program: [process.execPath] });
  expect(await node("-e", 'require("wiretrial/auth")')).toMatchObject({ code: 0 });
  expect((await node("-e", 'require("wiretrial/playwright")')).stderr).toContain(
    "Error: wiretrial/playwright needs Playwright: npm install --save-dev @playwright/test\n",
  );
  await npm(folder, ["install", "--prefer-offline", "--ignore-scripts", ...pinned("@playwright/test")]);
  expect(await node("node_modules/typescript/bin/tsc")).toMatchObject({ code: 0, stdout: "" });
  expect(await node("node_modules/@playwright/test/cli.js", "test", "--list")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 tests in 1 file"),
  });
});

test.concurrent.for([
  ["4", process.execPath, 20],
  ["5", node22, 22],
])("the guide's test and the types hold under strict, with Vitest %s", async ([major, node, nodeMajor]) => {
  const declaration = 'export declare function createServer(): import("@modelcontextprotocol/server").McpServer;';
  const files = {
    "guide.test.ts": guideBlocks("test")[0],
    "types.ts": TYPES,
    "server.d.ts": declaration,
    "tsconfig.json": { compilerOptions },
  };
  const folder = await installed(files, [`vitest@${major}`, `@types/node@${nodeMajor}`, ...pinned("typescript")], node);
  expect(await folder.run(["node_modules/typescript/bin/tsc"], { program: [node] })).toMatchObject({
    code: 0,
    stdout: "",
  });
  const { stdout } = await folder.run(["node_modules/vitest/vitest.mjs", "run", "--reporter=verbose"], {
    program: [node],
    env: { NO_COLOR: "1" },
  });
  expect(stdout).toMatch(/adds \[2025-11-25\].*adds \[2026-07-28\].*2 passed/s);
});

test.concurrent("the example project passes, and its coverage has the in-process server's own lines", async () => {
  const folder = project();
  cpSync(join(repository, "examples/vitest"), folder.root, {
    recursive: true,
    filter: (path) => !/node_modules$|package-lock/.test(path),
  });
  await npm(folder, ["pkg", "set", `devDependencies.wiretrial=file:${tarball}`]);
  await npm(folder, ["install", "--prefer-offline", "--ignore-scripts"]);
  const { stdout, code } = await folder.run(["run", "test:coverage", "--", "--coverage.reporter=json-summary"], {
    program: ["npm"],
    env: { NO_COLOR: "1" },
  });
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("6 passed") });
  const { lines } = JSON.parse(folder.read("coverage/coverage-summary.json"))[folder.path("src/server.ts")];
  expect([lines.total > 10, lines.pct]).toEqual([true, 100]);
});

test.concurrent("the tarball passes publint, and holds the build, the manual and nothing else", async () => {
  const { messages } = await publint({ pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer } });
  expect(messages).toEqual([]);
  const files = execFileSync("tar", ["-tf", tarball], { encoding: "utf8" }).trim().split("\n");
  const expected = /^package\/(dist\/.*\.(c?js|json|d\.ts)$|docs\/|examples\/)/;
  expect(files.filter((file) => !expected.test(file)).sort()).toEqual(
    [
      "CHANGELOG.md",
      "LICENSE",
      "README.md",
      "dist/licences.txt",
      "dist/o200k_base.bin",
      "dist/sitecustomize.py",
      "package.json",
    ].map((name) => `package/${name}`),
  );
});

test.concurrent.for([
  ["memory", ["--env", "MEMORY_FILE_PATH=${workspace}/memory.jsonl"], [], "calls read_graph"],
  ["filesystem", [], ["."], "calls list_allowed_directories"],
  ["everything", [], [], "calls get-structured-content"],
])("in an empty folder, init and then run pass on the %s server", async ([name, flags, words, test]) => {
  const folder = project({ "package.json": {} });
  const server = pinned(`@modelcontextprotocol/server-${name}`);
  await npm(folder, ["install", "--prefer-offline", "--ignore-scripts", tarball, ...server]);
  const options = { program: ["npx", "wiretrial"], env: { npm_config_offline: "true" } };
  const init = await folder.run(["init", ...flags, "--", "npx", `mcp-server-${name}`, ...words], options);
  expect(init).toMatchObject({ code: 0, stdout: expect.stringMatching(/\nNext: npx wiretrial run\n$/) });

  // As in another checkout.
  const moved = project();
  cpSync(folder.root, moved.root, { recursive: true, verbatimSymlinks: true });
  rmSync(folder.root, { recursive: true });
  const run = await moved.report(["run"], options);
  expect([run.code, run.test(test).status]).toEqual([0, "passed"]);
  const mutate = await moved.report(["mutate"], options);
  expect([mutate.code, mutate.findings.filter(({ rule }) => rule === "weak-test")]).toEqual([0, []]);
  expect(mutate.test(test).mutants.caught).toBeGreaterThan(0);
  expect(await moved.run(["contract", "diff", "--fail-on=any"], options)).toMatchObject({ code: 0 });
});

test.concurrent.for(["installed", "run from elsewhere"])(
  "an editor completes and checks what init wrote, %s",
  async (how) => {
    const folder = project({ "package.json": {} });
    if (how === "installed") await npm(folder, ["install", "--prefer-offline", "--ignore-scripts", tarball]);
    const program = how === "installed" ? [folder.path("node_modules/.bin/wiretrial")] : undefined;
    expect(await folder.run(["init", "--", ...fixture()], { program })).toMatchObject({ code: 0 });
    const editor = await openEditor(folder.root);
    try {
      const [config, suite] = ["wiretrial.yaml", "server.mcp.yaml"].map(folder.read);
      const test = `${suite}\n  - name: a\n    tool: b\n`;
      expect([await editor.problemsIn(config), await editor.problemsIn(suite)]).toEqual([[], []]);
      expect(await editor.completionsAfter(`${config}  `)).toMatchObject({
        startTimeout: expect.stringContaining("start"),
      });
      const keys = await editor.completionsAfter(`${test}    `);
      expect(keys).toMatchObject({ arguments: "The tool's arguments." });
      expect(keys).not.toHaveProperty("params");
      expect(await editor.completionsAfter(`${test}    expect:\n      data:\n        a:\n          `)).toMatchObject({
        $includes: "Matches a list in which at least one item matches this.",
      });
      expect(await editor.problemsIn(`${test}    expect: { dta: 1 }\n`)).toEqual(["Property dta is not allowed."]);
    } finally {
      await editor.close();
    }
  },
);
