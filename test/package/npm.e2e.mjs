import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { afterAll, describe, test } from "vitest";
import { fixturePath, isAlive, project, repository, until } from "../harness.mjs";
import {
  ABOUT,
  ASKS,
  inPackage,
  packageProject,
  registry,
  serverCode,
  shop,
  snapshotOf,
  tarball,
} from "./packages.mjs";

const greeter = (version, code, name = "greeter") => ({
  "package.json": { name, version, type: "module", main: "index.js" },
  "index.js": code,
});
const OLD = greeter("1.0.0", 'export const greet = () => "hello"; export default { greet };');
const NEW = greeter("2.0.0", "export default {};");
const published = (version) => ({ "package.json": shop({ version }), "server.js": serverCode("", `"${version}"`) });
const npm = await registry([OLD, NEW, published("1.4.0"), published("1.5.0")]);
afterAll(npm.close);

/** What a checkout has after `npm install` of the old greeter. */
const LOCKED = {
  "package-lock.json": { lockfileVersion: 3, packages: { "": {}, "node_modules/greeter": { version: "1.0.0" } } },
  "node_modules/greeter/package.json": OLD["package.json"],
  "node_modules/greeter/index.js": OLD["index.js"],
};
const checkout = (files) => packageProject({ "a.mcp.json": ASKS, ...files }, npm.url);
const RUN = ["run", "--package", "."];
const errors = ({ findings }) => findings.filter(({ severity }) => severity === "error");

describe.concurrent("a project that passes in its checkout", () => {
  const greets = serverCode('import { greet } from "greeter";', "greet()");
  test.for([
    {
      fault: "leaves out a module",
      files: { "server.js": serverCode('import "./lib/prices.js";'), "lib/prices.js": "" },
      broken: { files: ["server.js"] },
      mended: { files: ["server.js", "lib"] },
      says: "the package lacks lib/prices.js, which the checkout has",
    },
    {
      fault: "leaves out a file that a tool reads",
      files: {
        "server.js": serverCode("", 'fs.readFileSync(new URL("data/día uno.txt", import.meta.url), "utf8")'),
        "data/día uno.txt": "a",
      },
      broken: { files: ["server.js"] },
      mended: { files: ["data"] },
      says: "the package lacks data/día uno.txt, which the checkout has",
    },
    {
      fault: "has a dependency with no upper bound",
      files: { "server.js": greets, ...LOCKED },
      broken: { dependencies: { greeter: ">=1.0.0" } },
      mended: { dependencies: { greeter: "^1.0.0" } },
      says: "greeter resolved to 2.0.0, while package-lock.json has 1.0.0",
    },
    {
      fault: "imports a development dependency",
      files: { "server.js": greets, ...LOCKED },
      broken: { devDependencies: { greeter: "^1.0.0" } },
      mended: { dependencies: { greeter: "^1.0.0" } },
      says: "greeter is not installed with the package, while package-lock.json has 1.0.0",
    },
  ])("fails as a package if it $fault, and passes once mended", async ({ files, broken, mended, says }, { expect }) => {
    const folder = checkout({ ...files, "package.json": shop(broken) });
    expect((await folder.report(["run", "--", "node", "server.js"])).code).toBe(0);
    const report = await folder.report(RUN);
    expect(report.code).toBe(1);
    expect(errors(report)).toMatchObject([{ message: expect.stringContaining(says) }]);
    expect(report.test("asks").rerun).toContain("--package .");
    folder.write("package.json", shop(mended));
    expect(await folder.report(RUN)).toMatchObject({ code: 0, findings: [] });
    expect(folder.installs()).toEqual([]);
  });

  test("gets the differences listed if its error names none", async ({ expect }) => {
    const head = `import greeter from "greeter";
      const read = () => { try { return fs.readFileSync(new URL("./prices.csv", import.meta.url)) && greeter.greet(); } catch { throw new Error("sorry"); } };`;
    const files = { "server.js": serverCode(head, "read()"), "prices.csv": "1", "notes.md": "", ...LOCKED };
    const folder = checkout({ ...files, "package.json": shop({ files: [], dependencies: { greeter: "*" } }) });
    expect(
      errors(await folder.report(RUN))[0]
        .evidence.split("\n")
        .slice(-2),
    ).toEqual([
      "installed in another version than in package-lock.json: greeter 2.0.0 (1.0.0)",
      "named in the package's code, but only in the checkout: prices.csv",
    ]);
  });

  test("fails if it leaves out a module that it requires", async ({ expect }) => {
    const folder = checkout({
      "package.json": shop({ type: "commonjs", files: [] }),
      "server.js": '#!/usr/bin/env node\nrequire("./lib/prices");',
      "lib/prices.js": "",
    });
    expect(errors(await folder.report(RUN))[0].message).toContain("the package lacks lib/prices.js");
  });

  test("fails if it reads a file from the current folder", async ({ expect }) => {
    const folder = checkout({
      "package.json": shop(),
      "server.js": serverCode('fs.readFileSync("prices.csv");'),
      "prices.csv": "",
    });
    expect(errors(await folder.report(RUN))[0].message).toContain("looks for prices.csv in its current folder");
  });
});

describe.concurrent("the build", () => {
  test("runs once a run, in a copy with the project's tools and history, and leaves the project as it was", async ({
    expect,
  }) => {
    const counter = project();
    const build = `import fs from "node:fs"; import { execSync } from "node:child_process"; import { greet } from "greeter";
      fs.appendFileSync(${JSON.stringify(counter.path("builds"))}, "x");
      execSync("git config core.hooksPath hooks");
      const facts = [greet(), execSync("git describe --tags --dirty"), fs.readFileSync("../shared.txt")].join(" ").replace("\\n", "");
      fs.writeFileSync("out/server.js", fs.readFileSync("source.js", "utf8").replace("FACTS", facts));
      fs.rmSync("node_modules/greeter", { recursive: true });`;
    const expects = { tool: "ask", expect: { text: "hello v1 shared" } };
    const folder = checkout({
      "shared.txt": "shared",
      "my shop/package.json": shop({ bin: "dist/server.js", files: ["dist"], scripts: { build: "node build.js" } }),
      "my shop/build.js": build,
      "my shop/source.js": serverCode("", '"FACTS"'),
      "my shop/dist/server.js": "stale",
      "my shop/node_modules/greeter/package.json": OLD["package.json"],
      "my shop/node_modules/greeter/index.js": OLD["index.js"],
      ".gitignore": "dist\nnode_modules\nout\n",
      "a.mcp.json": { isolate: "test", tests: ["a", "b"].map((name) => ({ name, ...expects })) },
      "b.mcp.json": { tests: [{ name: "c", ...expects }] },
    });
    symlinkSync(folder.path("my shop/dist"), folder.path("my shop/out"));
    const commit =
      "git init -q && git add . && git -c user.name=a -c user.email=a@a.invalid -c commit.gpgsign=false commit -qm a && git tag v1";
    execFileSync("sh", ["-c", commit], { cwd: folder.root });
    const before = snapshotOf(folder);
    const report = await folder.report(["run", "--package", "my shop"], {
      env: { GIT_DIR: folder.path(".git"), npm_config_dry_run: "true" },
    });
    expect(report).toMatchObject({ code: 0, tests: { length: 3 } });
    expect(counter.read("builds")).toBe("x");
    expect(snapshotOf(folder)).toEqual(before);
  });

  test("of a workspace's member gets the tools of the workspace, installed if need be", async ({ expect }) => {
    const folder = checkout({
      "package.json": { private: true, workspaces: ["packages/*"], devDependencies: { greeter: "^1.0.0" } },
      "packages/shop/package.json": shop({ scripts: { prepack: "node build.js" } }),
      "packages/shop/build.js": `import fs from "node:fs"; import { greet } from "greeter"; fs.writeFileSync("word", greet());`,
      "packages/shop/server.js": serverCode("", 'fs.readFileSync(new URL("word", import.meta.url), "utf8")'),
    });
    expect(await folder.ask(["--package", "packages/shop"], { env: { NODE_ENV: "production" } })).toBe("hello");
    expect(folder.list(".")).not.toContain("node_modules");
  });

  test("is not lost where npm ignores the script that runs it", async ({ expect }) => {
    const folder = checkout({
      ".npmrc": "ignore-scripts=true",
      "package.json": shop({ scripts: { build: "cp source.js server.js", prepack: "npm run build" } }),
      "source.js": serverCode(),
    });
    expect(await folder.ask(["--package", "."])).toBe("ok");
  });

  test("that fails is errored, with its last lines and without secrets", async ({ expect }) => {
    const folder = checkout({
      "package.json": shop({ scripts: { build: "node build.js" } }),
      "build.js": 'console.log("src/a.ts(3,1): no such name"); console.error(process.env.API_TOKEN); process.exit(2);',
    });
    const { code, stdout } = await folder.run(["check", "--package", "."], { env: { API_TOKEN: "s3cr3t-v4lue-91" } });
    expect(code).toBe(3);
    expect(stdout.match(/the package was not installed: npm run build exited with .*2/g)).toHaveLength(1);
    expect(stdout).toContain("src/a.ts(3,1): no such name");
    expect(stdout).not.toContain("s3cr3t-v4lue-91");
    expect(folder.installs()).toEqual([]);
  });

  test("that tests the package again is stopped", async ({ expect }) => {
    const folder = checkout({
      "package.json": shop({ scripts: { prepack: `node ${repository}/dist/cli.cjs run --package .` } }),
    });
    expect((await folder.report(RUN)).test("asks").evidence).toContain("tests the package again");
  });

  test.for(["SIGINT", "SIGKILL"])("ends with us on %s, and its folder goes", async (signal, { expect }) => {
    const folder = checkout({
      "package.json": shop({ scripts: { build: "node build.js" } }),
      "build.js":
        'import fs from "node:fs"; fs.writeFileSync(process.env.FIXTURE_PIDS, `${process.pid}`); setInterval(() => {}, 1000);',
    });
    const { child, done } = folder.start(RUN);
    await until(() => folder.pids()[0] > 0, "the build runs");
    expect(folder.installs()).toHaveLength(1);
    child.kill(signal);
    expect((await done).code).toBe(signal === "SIGINT" ? 130 : null);
    await until(() => !folder.pids().some(isAlive) && folder.installs().length === 0, "all is gone");
  });
});

describe.concurrent("the install", () => {
  const packed = (manifest, files = { "server.js": serverCode("", ABOUT) }) =>
    tarball(inPackage({ "package.json": shop(manifest), ...files }));

  test("starts the server from another folder, with its arguments and only the variables that were given", async ({
    expect,
  }) => {
    const folder = checkout({
      "shop.tgz": packed(),
      ".env": "FROM_FILE=1",
      "wiretrial.yaml": { server: { command: "x", cwd: ".", inheritEnv: true } },
    });
    const env = { FROM_SHELL: "1", PATH: `${folder.path("node_modules/.bin")}:${process.env.PATH}` };
    const about = JSON.parse(
      await folder.ask(["--package", "shop.tgz", "--env", "GIVEN=1", "--", "--mode", "a b"], { env }),
    );
    expect(about.args).toEqual(["--mode", "a b"]);
    expect(
      Object.keys(about.env)
        .filter((name) => /^(FROM_|GIVEN|HOME|npm_|NODE_)/.test(name))
        .sort(),
    ).toEqual(["GIVEN", "HOME"]);
    expect([about.cwd, about.file, about.env.PATH].filter((path) => path.includes(folder.root))).toEqual([]);
    expect(existsSync(about.file)).toBe(false);
  });

  test("takes a version from the registry, for a contract", async ({ expect }) => {
    const folder = checkout({});
    expect(await folder.ask(["--package", "npm:shop"])).toBe("1.5.0");
    expect(await folder.ask(["--package", "npm:shop@1.4.0"])).toBe("1.4.0");
    expect((await folder.run(["contract", "save", "--package", "npm:shop"])).code).toBe(0);
    expect((await folder.run(["contract", "diff", "--package", "npm:shop@1.4.0"])).code).toBe(0);
  });

  test("uses the project's private registry and token, and none of its other settings", async ({
    expect,
    onTestFinished,
  }) => {
    const peer = {
      "package.json": { name: "@acme/tax", version: "1.0.0", peerDependencies: { greeter: "^1.0.0" }, main: "a.mjs" },
      "a.mjs": 'export { greet } from "greeter";',
    };
    const own = await registry([peer], { token: "t0ken-of-acme-77" });
    onTestFinished(own.close);
    const folder = checkout({
      ".npmrc": `\ufeff@acme:registry=${own.url}\r\n${own.url.slice("http:".length)}:_authToken=\${ACME_TOKEN}\r\nlegacy-peer-deps=true\r\nomit=peer\r\n`,
      ".env": "ACME_TOKEN=t0ken-of-acme-77",
      "package.json": shop({ dependencies: { "@acme/tax": "1" } }),
      "server.js": serverCode('import { greet } from "@acme/tax";', "greet()"),
    });
    expect(await folder.ask(["--package", "."])).toBe("hello");
  });

  test("that fails is errored, with npm's words", async ({ expect }) => {
    const folder = checkout({ "shop.tgz": packed({ dependencies: { greeter: "^9.0.0" } }) });
    expect((await folder.report(["run", "--package", "shop.tgz"])).test("asks")).toMatchObject({
      status: "errored",
      reason: expect.stringContaining("npm install exited"),
      evidence: expect.stringContaining("greeter@^9.0.0"),
    });
  });

  test("of several programs needs one named", async ({ expect }) => {
    const files = { "cli.js": "#!/usr/bin/env node", "server.js": serverCode() };
    const folder = checkout({ "shop.tgz": packed({ bin: { shop: "cli.js", "shop-mcp": "./server.js" } }, files) });
    expect((await folder.report(["run", "--package", "shop.tgz"])).test("asks")).toMatchObject({
      status: "errored",
      reason: "the package shop has several programs: shop, shop-mcp",
      fix: "Name one, as in 'shop.tgz#shop-mcp'.",
    });
    expect(await folder.ask(["--package", "shop.tgz#shop-mcp"])).toBe("ok");
  });

  test.for([
    [{ bin: undefined }, undefined, "the package shop declares no program"],
    [{ bin: "dist/main.js" }, undefined, "the package lacks dist/main.js"],
    [{}, { "server.js": "console.log(1)" }, "the package's program server.js does not start with #!"],
  ])("of a package that no host could start fails: %j", async ([manifest, files, message], { expect }) => {
    const report = await checkout({ "shop.tgz": packed(manifest, files) }).report(["run", "--package", "shop.tgz"]);
    expect(report).toMatchObject({ code: 1, findings: [{ rule: "package-entry", message }] });
  });

  test("starts an HTTP server, from a config whose global set-up makes the package", async ({ expect }) => {
    const code = `#!/usr/bin/env node\nimport ${JSON.stringify(fixturePath("server/main.mjs"))};`;
    const folder = checkout({
      "later.tgz": packed({}, { "server.js": code }),
      "wiretrial.yaml": {
        globalSetup: [{ run: ["cp", "${root}/later.tgz", "${global}/shop.tgz"] }],
        server: { package: "${global}/shop.tgz", args: ["--port", "${port}"], url: "http://127.0.0.1:${port}/mcp" },
      },
    });
    expect(await folder.run(["call", "add", "a=1", "b=2"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("3"),
    });
  });

  test("serves all workers of a test runner, and goes when the runner ends", async ({ expect }) => {
    const counter = project();
    const spec = `import assert from "node:assert"; import { test } from "node:test";
      import { connect } from ${JSON.stringify(`${repository}/dist/index.js`)};
      test("asks", async () => {
        const mcp = await connect({ server: { package: "." } });
        assert.equal((await mcp.callTool("ask")).text, "ok");
        await mcp.close();
      });`;
    const folder = checkout({
      "package.json": shop({ scripts: { build: "./count" } }),
      count: `#!/bin/sh\nprintf x >> '${counter.path("builds")}'\n`,
      "server.js": serverCode(),
      ...Object.fromEntries(["a", "b", "c"].map((name) => [`${name}.test.mjs`, spec])),
    });
    chmodSync(folder.path("count"), 0o755);
    const { code, stdout } = await folder.run(["--test", "--test-concurrency=2"], { program: [process.execPath] });
    expect(code, stdout).toBe(0);
    expect(counter.read("builds")).toBe("x");
    await until(
      () => folder.installs().length + folder.list(".wiretrial/packages").length === 0,
      "the install is gone",
    );
  });
});
