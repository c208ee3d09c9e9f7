// --package with the real installers, the official packer of bundles, and packages from the registries.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { describe, test } from "vitest";
import { project, repository } from "../harness.mjs";
import { ASKS, manifest, snapshotOf, zip } from "../package/packages.mjs";
import { cache } from "./parts.mjs";

const uv = join(cache, "uv/bin/uv");
const mcpb = join(repository, "node_modules/.bin/mcpb");
const exec = (folder, program, ...args) => promisify(execFile)(program, args, { cwd: folder.root });
const errors = ({ findings }) => findings.filter(({ severity }) => severity === "error");
const RUN = ["run", "--package", "."];

const tools = project();
mkdirSync(tools.path("bin"));
symlinkSync(uv, tools.path("bin/uv"));
const withoutUv = process.env.PATH.split(delimiter).filter((folder) => !existsSync(join(folder, "uv")));
const INSTALLERS = {
  uv: { env: { PATH: [tools.path("bin"), ...withoutUv].join(delimiter) } },
  pip: { env: { PATH: withoutUv.join(delimiter) } },
};

const pyproject = (dependencies, more = "") => `[project]
name = "Shop_MCP"
version = "1.0.0"
requires-python = ">=3.10"
dependencies = ${JSON.stringify(dependencies)}
scripts = { shop = "shop.server:main" }

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.hatch.build.targets.wheel]
packages = ["src/shop"]
${more}`;

/** A server for version 1 of the official SDK, whose module version 2 no longer has. */
const ON_SDK = `from mcp.server.fastmcp import FastMCP

server = FastMCP("shop", log_level="ERROR")

@server.tool()
def ask() -> str:
    """Answers."""
    return "ok"

def main():
    server.run()
`;

/** A server with no dependencies. `head` comes first, and `reply` is what its tool returns. */
const plain = (head, reply) => `import json, pathlib, sys
${head}

def result(method):
    if method == "initialize":
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
    if method == "tools/list":
        return {"tools": [{"name": "ask", "inputSchema": {"type": "object"}}]}
    return {"content": [{"type": "text", "text": ${reply}}]}

def main():
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result(request["method"])}), flush=True)
`;

const pythonProject = (files) => project({ "a.mcp.json": ASKS, "src/shop/__init__.py": "", ...files });

function wheel(name, version, files) {
  const info = `${name}-${version}.dist-info`;
  const all = {
    ...files,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
  };
  const record = [...Object.keys(all), `${info}/RECORD`].map((path) => `${path},,\n`).join("");
  return zip({ ...all, [`${info}/RECORD`]: record });
}

describe.concurrent("Python", () => {
  test("a project with no upper bound on the SDK fails as a package, and passes once it has one", async ({
    expect,
  }) => {
    const folder = pythonProject({ "pyproject.toml": pyproject(["mcp>=1.20,<2"]), "src/shop/server.py": ON_SDK });
    await exec(folder, uv, "lock");
    folder.write("pyproject.toml", pyproject(["mcp>=1.20"]));
    await exec(folder, uv, "sync");
    expect((await folder.report(["run", "--", ".venv/bin/shop"])).code).toBe(0);
    const report = await folder.report(RUN, INSTALLERS.uv);
    expect(report.code).toBe(1);
    expect(errors(report)[0].message).toMatch(/mcp resolved to [2-9][\d.]+, while uv.lock has 1\.\d+/);
    folder.write("pyproject.toml", pyproject(["mcp>=1.20,<2"]));
    expect((await folder.report(RUN, INSTALLERS.uv)).code).toBe(0);
  });

  test.for([
    ["uv", "prices.py", plain("from shop import prices", "prices.TEXT")],
    ["pip", "prices.txt", plain("", '(pathlib.Path(__file__).parent / "prices.txt").read_text()')],
  ])(
    "with %s, a project that leaves out %s fails as a package, and passes once mended",
    async ([installer, file, code], { expect }) => {
      const folder = pythonProject({
        "pyproject.toml": pyproject([], `exclude = ["${file}"]`),
        "src/shop/server.py": code,
        [`src/shop/${file}`]: 'TEXT = "ok"',
      });
      const inCheckout = [
        "--env",
        "PYTHONPATH=src",
        "--",
        "python3",
        "-B",
        "-c",
        "import shop.server; shop.server.main()",
      ];
      expect((await folder.report(["run", ...inCheckout])).code).toBe(0);
      const before = snapshotOf(folder);
      const options = { env: { ...INSTALLERS[installer].env, PYTHONPATH: folder.path("src") } };
      const report = await folder.report(RUN, options);
      expect(report.code).toBe(1);
      expect(errors(report)[0].message).toContain(`the package lacks src/shop/${file}, which the checkout has`);
      expect(snapshotOf(folder)).toEqual(before);
      folder.write("pyproject.toml", pyproject([]));
      expect((await folder.report(RUN, options)).code).toBe(0);
    },
  );

  test.for([
    [
      "uv",
      {
        "pyproject.toml":
          '[tool.uv]\nno-index = true\nfind-links = ["wheels"]\nconstraint-dependencies = ["acme-shop<2"]\n',
      },
    ],
    ["pip", { ".venv/pip.conf": "[global]\nno-index = true\nfind-links = wheels\n" }],
  ])(
    "%s installs the newest version from where the project's settings say, and none of its pins",
    async ([installer, files], { expect }) => {
      const wheels = ["1.0", "2.0"].map((version) => [
        `wheels/acme_shop-${version}-py3-none-any.whl`,
        wheel("acme_shop", version, { "shop/__main__.py": `${plain("", `"${version}"`)}\nmain()` }),
      ]);
      const folder = project({ ...files, ...Object.fromEntries(wheels), "pins.txt": "acme-shop<2" });
      const unset = { PIP_FIND_LINKS: undefined, VIRTUAL_ENV: undefined };
      const env = { ...INSTALLERS[installer].env, ...unset, PIP_CONSTRAINT: folder.path("pins.txt") };
      const ask = async (source) => (await folder.run(["call", "ask", "--package", source], { env })).stdout.trim();
      expect(await ask("pypi:Acme.Shop")).toBe("2.0");
      expect(await ask(wheels[0][0])).toBe("1.0");
    },
  );

  test("a build that fails is errored, with its last lines", async ({ expect }) => {
    const folder = pythonProject({ "pyproject.toml": pyproject([]).replace("version", 'readme = "GONE.md"\nversion') });
    expect((await folder.report(RUN, INSTALLERS.uv)).test("asks")).toMatchObject({
      status: "errored",
      evidence: expect.stringContaining("GONE.md"),
    });
  });
});

describe.concurrent("a bundle from the official packer", () => {
  test("passes with the reference server in it, also when signed", async ({ expect }) => {
    const entry_point = "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js";
    const folders = {
      type: "directory",
      title: "Folders",
      description: "What it may read.",
      multiple: true,
      required: true,
    };
    const mcp_config = { command: "node", args: [`\${__dirname}/${entry_point}`, "${user_config.folders}"] };
    const folder = project({
      "bundle/package.json": {},
      "bundle/manifest.json": manifest({
        server: { type: "node", entry_point, mcp_config },
        user_config: { folders },
        tools: [{ name: "read_text_file" }],
        tools_generated: true,
      }),
      "docs/a.txt": "hello",
    });
    await exec(
      folder,
      "npm",
      "install",
      "--prefix=bundle",
      "--ignore-scripts",
      "--prefer-offline",
      "@modelcontextprotocol/server-filesystem@2026.8.31",
    );
    await exec(folder, mcpb, "pack", "bundle", "files.mcpb");
    await exec(
      folder,
      "openssl",
      ..."req -x509 -newkey rsa:2048 -nodes -subj /CN=shop -keyout key.pem -out cert.pem".split(" "),
    );
    await exec(folder, mcpb, "sign", "files.mcpb", "--cert", "cert.pem", "--key", "key.pem");
    const server = ["--package", "files.mcpb", "--user-config", "folders=docs"];
    const report = await folder.report(["check", ...server]);
    expect([report.code, errors(report)]).toEqual([0, []]);
    expect(
      (await folder.run(["call", "read_text_file", `path=${folder.path("docs/a.txt")}`, ...server])).stdout,
    ).toContain("hello");
  });

  test("of the type uv gets its dependencies installed", async ({ expect }) => {
    const server = {
      type: "uv",
      entry_point: "main.py",
      mcp_config: { command: "uv", args: ["run", "--directory", "${__dirname}", "main.py"] },
    };
    const folder = project({
      "a.mcp.json": ASKS,
      "bundle/manifest.json": manifest({ manifest_version: "0.4", server, tools: [{ name: "ask" }] }),
      "bundle/pyproject.toml": '[project]\nname = "shop"\nversion = "1"\ndependencies = ["six"]\n',
      "bundle/main.py": `${plain("import six", "six.__name__")}\nmain()`,
    });
    await exec(folder, mcpb, "pack", "bundle", "shop.mcpb");
    expect(await folder.report(["run", "--package", "shop.mcpb"], INSTALLERS.uv)).toMatchObject({
      code: 0,
      findings: [],
    });
  });
});

test.concurrent.for([
  ["npm:@modelcontextprotocol/server-memory@2026.8.31", "read_graph"],
  ["pypi:mcp-server-git==2026.10.19", "git_status"],
])("%s is installed from its registry, and offers its tools", async ([source, tool], { expect }) => {
  const { code, stdout } = await project().run(["call", "--package", source], INSTALLERS.uv);
  expect([code, stdout]).toEqual([0, expect.stringContaining(tool)]);
});
