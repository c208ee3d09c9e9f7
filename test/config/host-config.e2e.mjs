import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { fixture, fixturePath, project } from "../harness.mjs";

const [command, main] = fixture();
const SECRET = "s3cr3t-0f-th3-t3st";

/** Notes how it was started, and then is the fixture server. */
const NOTING = `import { writeFileSync } from "node:fs";
const args = process.argv.splice(2);
writeFileSync(process.env.NOTES, JSON.stringify({ args, env: process.env, cwd: process.cwd() }));
await import(${JSON.stringify(main)});`;
const noting = project({ "server.mjs": NOTING }).path("server.mjs");
const local = ({ args = [], ...rest } = {}) => ({ command, args: [noting, ...args], ...rest });
const suite = { rules: { "secret-leak": "off" }, tests: [{ name: "a", tool: "about" }] };

/** The arguments, environment and folder that the server of a config gets. */
async function started(from, files, { env, args = [], cwd, home } = {}) {
  const folder = project({ [`${cwd ?? "."}/a.mcp.json`]: suite, ...files });
  const flags = ["--from", folder.path(from), "--env", `NOTES=${folder.path("notes")}`, ...args];
  const result = await folder.run(["run", ...flags], {
    cwd,
    env: { ...env, ...(home && { HOME: folder.root }) },
    ownProcess: home,
  });
  expect(result).toMatchObject({ code: 0, stderr: "" });
  return { ...JSON.parse(folder.read("notes")), folder };
}

test.concurrent("VS Code: envFile lies beneath env, and the predefined variables are filled in", async () => {
  const mine = local({
    args: ["a${/}b${pathSeparator}c", "${workspaceFolderBasename}", "~/x", "$TOKEN", "${env:TOKEN}", "${OWN}"],
    envFile: "${workspaceFolder}${/}dev.env",
    env: { BOTH: "env", DROPPED: null, PATH: "/more", OWN: 1, ASKED: "${input:key}" },
    sandboxEnabled: false,
    dev: { watch: "src/**" },
  });
  const files = {
    ".vscode/mcp.json": { servers: { mine } },
    "dev.env": "FILE='a ${b} $c'\nBOTH=file\nDROPPED=1\nTOKEN=file\n",
  };
  const options = { env: { TOKEN: "real" }, args: ["--env", "ASKED=given"], home: true };
  const { args, env, folder } = await started(".vscode/mcp.json", files, options);
  expect(args).toEqual(["a/b/c", basename(folder.root), folder.path("x"), "$TOKEN", "real", "${OWN}"]);
  expect(env).toMatchObject({ FILE: "a ${b} $c", BOTH: "env", TOKEN: "file", OWN: "1", ASKED: "given" });
  expect([env.DROPPED, env.PATH]).toEqual([undefined, `${process.env.PATH}:/more`]);
});

test.concurrent("a secret in an envFile reaches the server, and is redacted", async () => {
  const files = { ".cursor/mcp.json": { mcpServers: { mine: local({ envFile: "dev.env" }) } } };
  const { env, folder } = await started(".cursor/mcp.json", { ...files, "dev.env": `API_TOKEN=${SECRET}` });
  expect(env.API_TOKEN).toBe(SECRET);
  expect(JSON.stringify(folder.events())).toContain("API_TOKEN");
  expect(JSON.stringify(folder.events())).not.toContain(SECRET);
});

test.concurrent("Gemini CLI: $NAME is a variable, also from .env", async () => {
  const mine = local({
    args: ["--key=$TOKEN/x", "echo $1 $each $OWN", "${GONE:-default}"],
    env: { A: "$TOKEN", B: "${TOKEN}", C: "$FROM_FILE", OWN: "a$unset", PRICE: "5$" },
    trust: true,
    timeout: 30000,
    excludeTools: ["fail"],
  });
  const files = {
    ".gemini/settings.json": { mcp: { allowed: ["mine"] }, mcpServers: { mine } },
    ".env": "FROM_FILE=1",
  };
  const { args, env } = await started(".gemini/settings.json", files, { env: { TOKEN: "real" } });
  expect(args).toEqual(["--key=real/x", "echo $1 $each $OWN", "default"]);
  expect(env).toMatchObject({ A: "real", B: "real", C: "1", OWN: "a", PRICE: "5$" });
});

test.concurrent.for([".cursor/mcp.json", ".mcp.json", "mcp_config.json"])("%s leaves $NAME alone", async (file) => {
  const mine = local({ args: ["$TOKEN", "${TOKEN}", "${env:TOKEN}", "{env:TOKEN}"], env: { A: "$TOKEN" } });
  const { args, env } = await started(file, { [file]: { mcpServers: { mine } } }, { env: { TOKEN: "real" } });
  expect([args, env.A]).toEqual([["$TOKEN", "real", "real", "{env:TOKEN}"], "$TOKEN"]);
});

test.concurrent("Claude Desktop fills in nothing, but our own variables work", async () => {
  const mine = local({ args: ["$TOKEN", "${TOKEN}", "${", "${env.TOKEN}"] });
  const file = "claude_desktop_config.json";
  const { args } = await started(file, { [file]: { mcpServers: { mine } } }, { env: { TOKEN: "real" } });
  expect(args).toEqual(["$TOKEN", "${TOKEN}", "${", "real"]);
});

test.concurrent("Claude Code: a default, a plugin's folder, and an argument for the program to fill in", async () => {
  const mine = local({ args: ["${GONE:-a b}", "${CLAUDE_PLUGIN_ROOT}/x", "Key:${OWN}"], env: { OWN: "1" } });
  const options = { env: { CLAUDE_PLUGIN_ROOT: undefined } };
  const { args, env, folder } = await started(".mcp.json", { ".mcp.json": { mcpServers: { mine } } }, options);
  expect([args, env.CLAUDE_PROJECT_DIR]).toEqual([["a b", folder.path("x"), "Key:${OWN}"], folder.root]);
});

test.concurrent("in ~/.claude.json, the current project's server hides the user's", async () => {
  const { root, path } = project({ "a.mcp.json": suite });
  const servers = (word) => ({ mcpServers: { mine: local({ args: [word], env: { NOTES: path("notes") } }) } });
  const home = project({ ".claude.json": { ...servers("user"), projects: { [root]: servers("project") } } });
  const run = (cwd) => home.run(["run", path("a.mcp.json"), "--from", home.path(".claude.json")], { cwd });
  const notes = () => JSON.parse(home.read(`../${basename(root)}/notes`));
  expect([(await run(`../${basename(root)}`)).code, notes()]).toMatchObject([0, { args: ["project"], cwd: root }]);
  expect([(await run(".")).code, notes()]).toMatchObject([0, { args: ["user"] }]);
});

test.concurrent("a user's config starts its server in the current project", async () => {
  const files = { ".cursor/mcp.json": { mcpServers: { mine: local({ args: ["${workspaceFolder}"] }) } } };
  const { args, cwd, folder } = await started(".cursor/mcp.json", files, { cwd: "work", home: true });
  expect([args, cwd]).toEqual([[folder.path("work")], folder.path("work")]);
});

test.concurrent("a relative program starts at cwd", async () => {
  const tools = project();
  symlinkSync(process.execPath, tools.path("program"));
  const mine = local({ command: "./program", cwd: tools.root });
  expect((await started("mcp.json", { "mcp.json": { mcpServers: { mine } } })).cwd).toBe(tools.root);
});

test.concurrent("Codex: TOML, no variables, and only the environment that env_vars names", async () => {
  const toml = `seen = 2026-01-02T03:04:05Z
[mcp_servers."my server"]
command = "node"
args = [${JSON.stringify(noting)}, '$TOKEN', '\${TOKEN}']
env_vars = ["TOKEN", "UNSET_ONE", { name = "SECOND", source = "local" }]
cwd = "sub"
startup_timeout_sec = 60
enabled_tools = ["about"]
[mcp_servers."my server".env]
A = "b"
[mcp_servers.other]
url = "http://127.0.0.1:1"
`;
  const options = { env: { TOKEN: "real", SECOND: "2", HIDDEN: "1" } };
  const files = { ".codex/config.toml": toml, "sub/file": "" };
  const { args, env, cwd, folder } = await started(".codex/config.toml#my server", files, options);
  expect([args, cwd]).toEqual([["$TOKEN", "${TOKEN}"], folder.path("sub")]);
  expect([env.A, env.TOKEN, env.SECOND, env.UNSET_ONE, env.HIDDEN]).toEqual(["b", "real", "2", undefined, undefined]);
});

test.concurrent("init keeps what Codex's config says of the server's start", async () => {
  const toml = `[mcp_servers.a]\ncommand = "node"\nargs = [${JSON.stringify(fixturePath("sdk-v2.mjs"))}]\nstartup_timeout_sec = 90`;
  const folder = project({ "config.toml": toml });
  await folder.run(["init", "--from", "config.toml"]);
  expect(folder.read("wiretrial.yaml")).toMatch(/inheritEnv: false\n +startTimeout: 90s/);
});

test.concurrent("OpenCode: a command as a list, and {env:NAME}", async () => {
  const mine = { type: "local", command: [command, noting, "{env:TOKEN}", "${TOKEN}"], environment: { A: "b" } };
  const { args, env } = await started("opencode.json", { "opencode.json": { mcp: { mine } } }, { env: { TOKEN: "x" } });
  expect([args, env.A]).toEqual([["x", "${TOKEN}"], "b"]);
});

test.concurrent.for([
  [
    "config.toml",
    (url) => `[mcp_servers.a]
url = "${url}"
bearer_token_env_var = "TOKEN"
http_headers = { X-Plain = "$TOKEN" }
env_http_headers = { X-Set = "TOKEN", X-Unset = "UNSET_ONE" }`,
    { authorization: "Bearer real", "x-plain": "$TOKEN", "x-set": "real" },
  ],
  [
    ".gemini/settings.json",
    (httpUrl) => ({
      mcpServers: { a: { httpUrl, url: "http://127.0.0.1:1", command: "none", headers: { "X-Set": "a $TOKEN" } } },
    }),
    { "x-set": "a real" },
  ],
  [
    ".mcp.json",
    (url) => ({ mcpServers: { a: { type: "http", url, oauth: { clientId: "a" }, headers: { "x-a": "${input:a}" } } } }),
    { authorization: "given", "x-a": "b" },
    ["--header", "Authorization: given", "--header", "X-A: b"],
  ],
])("the headers of %s are sent", async ([file, content, expected, flags = []], { onTestFinished }) => {
  let first;
  const server = createServer(({ headers }, response) => {
    first ??= Object.fromEntries(Object.entries(headers).filter(([name]) => /^(x-|authorization)/.test(name)));
    response.writeHead(500).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const folder = project({ [file]: content(`http://127.0.0.1:${server.address().port}/mcp`), "a.mcp.json": suite });
  await folder.run(["run", "--from", file, ...flags], { env: { TOKEN: "real" } });
  expect(first).toEqual(expected);
});

const json = (file, list) => (entry) => [file, { [list]: { a: entry } }];
const vscode = json(".vscode/mcp.json", "servers");
const gemini = json(".gemini/settings.json", "mcpServers");
const claude = json(".mcp.json", "mcpServers");
const codex = (lines) => ["config.toml", `[mcp_servers.a]\ncommand = "node"\n${lines}`];
const url = "http://127.0.0.1:1/mcp";

test.concurrent.for([
  ['"sandboxEnabled" runs the server in the host\'s sandbox', vscode(local({ sandboxEnabled: true })), 8],
  ["cannot read gone.env", vscode(local({ envFile: "gone.env" })), 8],
  ["cannot unset HOME", vscode(local({ env: { HOME: null } })), 9],
  ["only the host can fill in", vscode({ command: "${config:python.path}" }), 4],
  ["only the host can fill in", vscode({ command: "${fileDirname}" }), 4],
  ["prompts the user for a value", vscode({ command: "${input:a}" }), 4],
  ["expected a URL", vscode({ url: `unix:///${SECRET}.sock` }), 4],
  ["UNSET_ONE is not set", gemini(local({ env: { A: "$UNSET_ONE" } })), 9],
  ['"authProviderType" makes the host fetch credentials', gemini({ url, authProviderType: "google_credentials" }), 5],
  ['"headersHelper" makes the host fetch credentials', claude({ url, headersHelper: "./headers.sh" }), 5],
  ["transport is not supported", claude({ type: "ws", url }), 4],
  ['unknown key "workingDirectory"', claude(local({ workingDirectory: "a" })), 8],
  ["expected a list", claude({ command, args: SECRET }), 5],
  ["expected a map of keys", claude(local({ env: `A=${SECRET}` })), 8],
  ["on another machine", codex('experimental_environment = "remote"'), 3],
  ["expected the name of an environment variable", codex(`env_vars = [\n  "A",\n  "${SECRET}",\n]`), 5],
  ["expected a number above zero", codex('startup_timeout_sec = "long"'), 3],
  ["broken TOML", codex(`env.A = ${SECRET}`), 3],
])("%s", async ([message, [file, content], line]) => {
  const { code, stderr } = await project({ [file]: content, "a.mcp.json": suite }).run(["run", "--from", file]);
  expect(code).toBe(2);
  expect(stderr).toContain(message);
  expect(stderr).toContain(`${file}:${line}:`);
  expect(stderr.replace(/^ +\d+ \|.*/gm, "")).not.toContain(SECRET);
});
