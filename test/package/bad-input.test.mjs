import { expect, test } from "vitest";
import { parsePackageSource } from "../../src/config/package-source.js";
import { lockedVersions } from "../../src/server/package/dependencies.js";
import { project } from "../harness.mjs";
import { ASKS, inPackage, manifest, packageProject, shop, tarball, zip } from "./packages.mjs";

const MEGABYTES = Buffer.alloc(2e6);
const npmPackage = (entries) => tarball({ ...inPackage({ "package.json": shop() }), ...entries });
const manyFiles = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`package/${index}`, ""]));

test.for([
  [
    "a.tgz",
    npmPackage({ "package/../../../outside": "x" }),
    'its entry "package/../../../outside" would be written outside',
  ],
  ["a.tgz", npmPackage({ "package/link": { linkTo: "../../outside" } }), 'its link "package/link" leads outside'],
  ["a.tgz", npmPackage({ "package/big": MEGABYTES }), "a.tgz is refused: it unpacks to more than 1 MB"],
  ["a.tgz", npmPackage(manyFiles), "a.tgz is refused: it unpacks to more than 1 MB"],
  ["a.tgz", "this is no archive ".repeat(99), "cannot unpack a.tgz as a tarball"],
  ["a.tgz", "", "cannot unpack a.tgz as a tarball"],
  ["a.tgz", npmPackage({}).subarray(0, 60), "cannot unpack a.tgz as a tarball"],
  [
    "a.mcpb",
    zip({ "manifest.json": manifest(), "../../outside": "x" }),
    'its entry "../../outside" would be written outside',
  ],
  ["a.mcpb", zip({ "..\\..\\outside": "x" }), "would be written outside"],
  ["a.mcpb", zip({ big: MEGABYTES }), "a.mcpb is refused: it unpacks to more than 1 MB"],
  ["a.mcpb", zip({ big: MEGABYTES }, { claimedSize: 10 }), "cannot unpack a.mcpb as a ZIP file: too many bytes"],
  ["a.mcpb", "", "cannot unpack a.mcpb as a ZIP file"],
  ["a.mcpb", zip({ "manifest.json": manifest({ manifest_version: "9.0" }) }), 'the manifest_version "9.0"'],
  ["a-1-py3-none-any.whl", zip({ "../../outside": "x" }), "would be written outside"],
  ["a-1-py3-none-any.whl", zip({ big: MEGABYTES }), "it unpacks to more than 1 MB"],
  ["a-1-py3-none-any.whl", zip({ "a.py": "" }), "is not a wheel"],
  ["a.txt", "", "a.txt is not a kind of package"],
  ["package.json", '{ "name": }', "broken JSON"],
])("%s is errored, and leaves nothing behind: %#", async ([name, content, reason]) => {
  const folder = packageProject({
    "a.mcp.json": ASKS,
    "wiretrial.yaml": { limits: { packageSize: "1MB" } },
    [name]: content,
  });
  const report = await folder.report(["run", "--package", name]);
  expect([report.code, report.test("asks").reason]).toEqual([3, expect.stringContaining(reason)]);
  expect(folder.home.list("tmp")).toEqual([]);
});

test("an archive with an absolute path writes nothing there", async () => {
  const outside = project();
  const entry = { [outside.path("x")]: "x" };
  const folder = packageProject({ "a.mcp.json": ASKS, "a.tgz": npmPackage(entry), "a.mcpb": zip(entry) });
  for (const name of ["a.tgz", "a.mcpb"])
    expect((await folder.report(["run", "--package", name])).test("asks").reason).toContain("outside its folder");
  expect(outside.list(".")).toEqual([]);
});

test.for([
  ["dist/a.tgz", {}, {}, "the package dist/a.tgz does not exist"],
  [".", {}, {}, "the folder . has no package.json, pyproject.toml or setup.py"],
  [".", { "package.json": shop(), "pyproject.toml": "" }, {}, "has both an npm and a Python project"],
  [".", { "package.json": shop() }, { PATH: "" }, "an npm package needs npm, which is not on PATH"],
  ["npm:shop", { "node_modules/a": "", "tmp/a": "" }, { TMPDIR: "tmp" }, "lies inside the project"],
  ["pypi:shop", {}, { PATH: "" }, "a Python package needs uv or Python, and neither is on PATH"],
])("the package %s is errored: %#", async ([source, files, env, reason]) => {
  const report = await packageProject({ "a.mcp.json": ASKS, ...files }).report(["run", "--package", source], { env });
  expect([report.code, report.test("asks").reason]).toEqual([3, expect.stringContaining(reason)]);
});

test.for([
  [["--package", "npm:--prefix=x"], {}, "expected npm:NAME"],
  [["--package", "npm:a@file:../b"], {}, "expected npm:NAME"],
  [["--package", "pypi:-r other.txt"], {}, "expected npm:NAME"],
  [["--package", "https://example.invalid/a.tgz"], {}, "a package cannot be a URL"],
  [["--package", ""], {}, "--package"],
  [["--package", ".", "--from", "mcp.json"], {}, "--from names the server"],
  [["--user-config", "a=1"], {}, "--user-config needs --package"],
  [[], { package: ".", command: "node a.js" }, "a `package` has its own command"],
  [[], { command: "node", args: ["a.js"] }, "Put the arguments in `command`"],
])("%j with the server %j is invalid", async ([args, server, message]) => {
  const { code, stderr } = await packageProject({ "wiretrial.yaml": { server } }).run(["check", ...args]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test.for([
  ["npm:@acme/shop@^1.2#serve", { source: { kind: "npm", spec: "@acme/shop@^1.2" }, program: "serve" }],
  ["pypi:Shop_MCP[cli]@1.4.0", { source: { kind: "pypi", name: "Shop_MCP", spec: "Shop_MCP[cli]==1.4.0" } }],
  ["pypi:shop>=1,<2", { source: { spec: "shop>=1,<2" } }],
  ["pypi:shop@latest", { source: { spec: "shop" } }],
  [".[mcp]#serve", { source: { kind: "path", path: "/nowhere", extras: "[mcp]" }, program: "serve" }],
])("%s is read", ([text, parsed]) => {
  expect(parsePackageSource(text, "/nowhere")).toMatchObject(parsed);
});

test.for([
  [
    "npm",
    "pnpm-lock.yaml",
    "packages:\n\n  '@acme/tax@1.2.0':\n    resolution: {}\n\nsnapshots:\n\n  '@acme/tax@1.2.0(zod@4.0.0)': {}\n",
    "@acme/tax",
  ],
  ["npm", "yarn.lock", '"@acme/tax@^1.0.0", "@acme/tax@^1.1.0":\r\n  version "1.2.0"\r\n', "@acme/tax"],
  ["npm", "yarn.lock", '"tax@npm:^1.0.0":\n  version: 1.2.0\n', "tax"],
  ["npm", "node_modules/@acme/tax/package.json", { version: "1.2.0" }, "@acme/tax"],
  ["python", "poetry.lock", '[[package]]\nname = "Acme_Tax"\nversion = "1.2.0"\n', "acme-tax"],
  ["python", "pylock.toml", '[[packages]]\nname = "tax"\nversion = "1.2.0"\n', "tax"],
  ["python", "requirements.txt", "\ufefftax[eu]==1.2.0 \\\r\n  --hash=sha256:0\r\nother>=1\r\nwild==1.*\r\n", "tax"],
])("the versions of %s are read from %s", ([ecosystem, file, content, name]) => {
  expect(lockedVersions([project({ [file]: content }).root], ecosystem).versions).toEqual({ [name]: ["1.2.0"] });
});
