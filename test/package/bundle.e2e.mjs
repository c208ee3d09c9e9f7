import { readdirSync, statSync } from "node:fs";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { marked } from "../docs/manual.mjs";
import { ABOUT, ASKS, manifest, packageProject, serverCode, zip } from "./packages.mjs";

const bundled = (described, files, more) =>
  packageProject({
    "a.mcp.json": ASKS,
    "shop.mcpb": zip({ "manifest.json": described, ...(files ?? { "server/main.mjs": serverCode("", ABOUT) }) }),
    ...more,
  });
const BUNDLE = ["--package", "shop.mcpb"];
const setting = (type, more) => ({ type, title: "A setting", description: "What it is for.", ...more });
const WITH_SETTINGS = manifest(
  {
    user_config: {
      door: setting("string", { required: true, sensitive: true }),
      folders: setting("directory", { multiple: true, required: true, default: ["${HOME}/a", "${DOCUMENTS}"] }),
      limit: setting("number", { default: 5, max: 10 }),
      dry: setting("boolean", { default: false }),
    },
  },
  {
    args: ["server/main.mjs", "${user_config.folders}", "--limit=${user_config.limit}"],
    env: { DOOR: "${user_config.door}", DRY: "${user_config.dry}" },
  },
);
const SECRET = "op3n$$es$&ame";
const HIDING = {
  "server/main.mjs": serverCode(
    "",
    `{ args: process.argv.slice(2), dry: process.env.DRY, opens: process.env.DOOR.length === ${SECRET.length} }`,
  ),
};
const given = (...pairs) => [...BUNDLE, ...pairs.flatMap((pair) => ["--user-config", pair])];

test("a bundle starts as its manifest says, with the defaults of its user settings or the given values", async () => {
  const folder = bundled(WITH_SETTINGS, HIDING);
  expect(JSON.parse(await folder.ask(given(`door=${SECRET}`)))).toEqual({
    args: [folder.home.path("a"), folder.home.path("Documents"), "--limit=5"],
    dry: "false",
    opens: true,
  });
  const all = given(`door=${SECRET}`, "folders=my docs", "folders=/b", "limit=7", "dry=true");
  expect(JSON.parse(await folder.ask([...all, "--", "more"]))).toMatchObject({
    args: [folder.path("my docs"), "/b", "--limit=7", "more"],
    dry: "true",
  });
  expect(folder.installs()).toEqual([]);
});

test("the suite in the docs passes", async () => {
  const folder = bundled(WITH_SETTINGS, HIDING, {
    "guide.mcp.yaml": marked("docs/reference/packages.md", "bundle")[0],
  });
  expect(await folder.report(["run", "guide.mcp.yaml"], { env: { DOOR_CODE: SECRET } })).toMatchObject({
    code: 0,
    tests: { length: 1 },
  });
});

test("a global step that calls a tool gets the package too", async () => {
  const config = { globalSetup: [{ tool: "ask", expect: { text: "ok" } }] };
  const folder = bundled(manifest(), { "server/main.mjs": serverCode() }, { "wiretrial.yaml": config });
  expect((await folder.report(["run", ...BUNDLE])).code).toBe(0);
});

test("record serves a package to its client, and prints nothing else on stdout", async () => {
  const { code, stdout } = await bundled(manifest()).run(["record", ...BUNDLE], {
    input: Readable.from([Buffer.from('{"jsonrpc":"2.0","id":1,"method":"ping"}\n')]),
  });
  expect([code, JSON.parse(stdout)]).toEqual([0, { jsonrpc: "2.0", id: 1, result: {} }]);
});

test("the override for this system wins, and a program in the bundle stays executable", async () => {
  const config = {
    command: "missing",
    platform_overrides: { [process.platform]: { command: "bin/shop.mjs", args: [] } },
  };
  const folder = packageProject({
    "shop.mcpb": zip({ "manifest.json": manifest({}, config), "bin/shop.mjs": serverCode() }, { mode: 0o755 }),
  });
  expect(await folder.ask(BUNDLE)).toBe("ok");
});

test.for([
  [[], 'the bundle needs the user setting "door" (A setting)'],
  [["door=a", "limt=1"], 'the bundle has no user setting "limt"'],
  [["door=a", "limit=11"], 'the user setting "limit" must be at most 10'],
  [["door=a", "limit=many"], 'the user setting "limit" must be a number'],
  [["door=a", "dry=yes"], 'the user setting "dry" must be true or false'],
  [["door=x1", "door=x2"], 'the user setting "door" must be one value'],
])("the user settings %j are refused", async ([pairs, reason]) => {
  const report = await bundled(WITH_SETTINGS).report([
    "run",
    ...given(...pairs.map((pair) => pair.replace("=a", `=${SECRET}`))),
  ]);
  expect([report.code, report.test("asks").reason]).toEqual([3, reason]);
});

const everythingIn = (folder) =>
  readdirSync(folder.root, { recursive: true })
    .flatMap((name) => (statSync(folder.path(name)).isFile() && name !== "wiretrial.yaml" ? folder.read(name) : []))
    .join("\n");

test.for([
  ["the command line", given(`door=${SECRET}`), {}],
  ["the config", [], { "wiretrial.yaml": { server: { package: "shop.mcpb", userConfig: { door: SECRET } } } }],
])("a sensitive setting from %s is neither printed nor stored", async ([, args, files]) => {
  const folder = bundled(
    WITH_SETTINGS,
    { "server/main.mjs": 'console.error("bad door", process.env.DOOR); process.exit(1);' },
    files,
  );
  const { code, stdout } = await folder.run(["run", ...args]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("bad door [redacted")]);
  expect(stdout + everythingIn(folder)).not.toContain("op3n");
});

test("init writes the package to the config, with a variable for a sensitive setting", async () => {
  const folder = packageProject({ "shop.mcpb": zip({ "manifest.json": WITH_SETTINGS, ...HIDING }) });
  const { code, stdout } = await folder.run(["init", ...given(`door=${SECRET}`, "folders=a", "folders=b"), "--", "-v"]);
  expect(code, stdout).toBe(0);
  expect(parse(folder.read("wiretrial.yaml")).server).toEqual({
    package: "shop.mcpb",
    args: ["-v"],
    userConfig: { door: "${env.DOOR}", folders: ["a", "b"] },
  });
  expect((await folder.run(["run"], { env: { DOOR: SECRET } })).code).toBe(0);
});

const listing = (...names) => ({ tools: names.map((name) => ({ name })) });

test.for([
  [listing("ask"), []],
  [{}, []],
  [listing("ask", "refund"), [["error", 'manifest.json lists the tool "refund", which the server does not have']]],
  [listing(), [["warning", "manifest.json does not list 1 tool of the server: ask"]]],
  [{ ...listing(), tools_generated: true }, []],
  [
    { ...listing("ask", "refund"), user_config: { write: setting("boolean") } },
    [["warning", expect.stringContaining('"refund"')]],
  ],
])("the manifest's tools are compared with the real ones: %j", async ([more, expected]) => {
  const { code, findings } = await bundled(manifest(more), { "server/main.mjs": serverCode() }).report([
    "run",
    ...BUNDLE,
  ]);
  expect(findings.map(({ rule, severity, message }) => [rule, severity, message])).toEqual(
    expected.map((each) => ["bundle-tools", ...each]),
  );
  expect(code).toBe(expected[0]?.[0] === "error" ? 1 : 0);
});

test("check fails once for a tool that is only listed", async () => {
  const { tests } = await bundled(manifest(listing("ask", "refund"))).report(["check", ...BUNDLE]);
  expect(tests.filter(({ status }) => status === "failed").map(({ name }) => name)).toEqual(["opens, lists and stops"]);
});

test.for([
  ["{", undefined, "the bundle's manifest.json is not JSON"],
  [manifest({ author: undefined }), undefined, "the bundle's manifest.json is not valid at author (Required)"],
  [manifest(), {}, "the package lacks server/main.mjs"],
])("a bundle that no host could start fails: %#", async ([described, files, message]) => {
  expect(await bundled(described, files).report(["run", ...BUNDLE])).toMatchObject({
    code: 1,
    findings: [{ rule: "package-entry", message }],
  });
});

test("a bundle's failure names the file that its checkout has", async () => {
  const files = { "server/main.mjs": serverCode('import "./tax.mjs";') };
  const folder = bundled(manifest(), files, { "manifest.json": manifest(), "server/tax.mjs": "", ...files });
  const [{ message }] = (await folder.report(["run", ...BUNDLE])).findings;
  expect(message).toContain("the package lacks server/tax.mjs, which the checkout has");
});

test("a manifest with a byte-order mark, in a signed bundle, is read", async () => {
  const bytes = zip({ "manifest.json": `\ufeff${JSON.stringify(manifest())}`, "server/main.mjs": serverCode() });
  const folder = packageProject({
    "Shop #1.MCPB": Buffer.concat([bytes, Buffer.from("MCPB_SIG_V1\x04\0\0\0signMCPB_SIG_END")]),
  });
  expect(await folder.ask(["--package", "Shop #1.MCPB"])).toBe("ok");
});

test.for([
  ["fuzz", "--cases", "3"],
  ["load", "--clients", "2", "--duration", "200ms"],
  ["mutate"],
  ["contract", "save"],
])("%s takes a package, and installs it once", async (words) => {
  const folder = bundled(manifest(), { "server/main.mjs": serverCode() });
  const { code, stdout } = await folder.run([...words, ...BUNDLE]);
  expect([code, stdout.match(/installed shop 1\.0\.0 in/g)?.length], stdout).toEqual([0, 1]);
});
