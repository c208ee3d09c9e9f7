// Projects, archives and a registry on loopback for the tests of --package.
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { crc32, deflateRawSync, gzipSync } from "node:zlib";
import { Header } from "tar";
import { project } from "../harness.mjs";

const bytesOf = (content) =>
  Buffer.isBuffer(content) ? content : Buffer.from(typeof content === "string" ? content : JSON.stringify(content));

/** A server with no dependencies. `head` comes first, and `reply` is the expression whose value its tool `ask` returns. */
export const serverCode = (head = "", reply = '"ok"') => `#!/usr/bin/env node
import fs from "node:fs";
import { createInterface } from "node:readline";
${head}
const text = (value) => ({ content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }] });
const results = {
  initialize: () => ({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [{ name: "ask", description: "Answers.", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] }),
  "tools/call": ({ name } = {}) => {
    try {
      return name === "ask" ? text(${reply}) : { ...text("unknown tool"), isError: true };
    } catch (error) {
      return { ...text(error.message), isError: true };
    }
  },
};
createInterface({ input: process.stdin }).on("line", (line) => {
  let request;
  try { request = JSON.parse(line) ?? {}; } catch { return; }
  const { id, method, params } = request;
  const answer = results[method] ? { result: results[method](params ?? undefined) } : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
`;

/** What a server knows of how it was started. */
export const ABOUT =
  "{ args: process.argv.slice(2), cwd: process.cwd(), env: process.env, file: import.meta.filename }";

export const shop = (more = {}) => ({ name: "shop", version: "1.0.0", type: "module", bin: "server.js", ...more });

/** The files of an npm package, by their names in its tarball. */
export const inPackage = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`package/${name}`, content]));

/** A .tgz with exactly these entries. `{ linkTo }` makes a symbolic link. */
export function tarball(entries) {
  const blocks = Object.entries(entries).flatMap(([path, content]) => {
    const { linkTo } = content;
    const body = bytesOf(linkTo ? "" : content);
    const header = new Header({
      path,
      size: body.length,
      mode: 0o644,
      type: linkTo ? "SymbolicLink" : "File",
      linkpath: linkTo,
    });
    header.encode();
    return [header.block, body, Buffer.alloc(-body.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

/** A ZIP file with exactly these entries. With `claimedSize`, each says that it has this size. */
export function zip(entries, { claimedSize, mode = 0o644 } = {}) {
  const numbers = (...fields) =>
    Buffer.concat(
      fields.map(([size, value]) => {
        const bytes = Buffer.alloc(size);
        bytes.writeUIntLE(value, 0, size);
        return bytes;
      }),
    );
  const [bodies, directory] = [[], []];
  for (const [path, content] of Object.entries(entries)) {
    const [name, data] = [Buffer.from(path), bytesOf(content)];
    const packed = deflateRawSync(data);
    const sizes = numbers(
      [4, crc32(data)],
      [4, packed.length],
      [4, claimedSize ?? data.length],
      [2, name.length],
      [2, 0],
    );
    const common = Buffer.concat([numbers([2, 20], [2, 0x800], [2, 8], [2, 0], [2, 33]), sizes]);
    const place = numbers([6, 0], [2, 0], [2, 0o100000 | mode], [4, Buffer.concat(bodies).length]);
    directory.push(Buffer.concat([numbers([4, 0x02014b50], [2, 0x314]), common, place, name]));
    bodies.push(numbers([4, 0x04034b50]), common, name, packed);
  }
  const [body, list] = [Buffer.concat(bodies), Buffer.concat(directory)];
  const { length } = directory;
  return Buffer.concat([
    body,
    list,
    numbers([4, 0x06054b50], [4, 0], [2, length], [2, length], [4, list.length], [4, body.length], [2, 0]),
  ]);
}

/** An npm registry on loopback. Each package is a map of its files. With `token`, it refuses requests without that. */
export async function registry(packages, { token } = {}) {
  const server = createServer(({ url: path, headers }, response) => {
    if (token && headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end("{}");
    const [name, wanted] = decodeURIComponent(path.slice(1)).split("/-/");
    const all = packages.filter((files) => files["package.json"].name === name);
    if (all.length === 0) return response.writeHead(404).end("{}");
    if (wanted)
      return response.end(tarball(inPackage(all.find((files) => `${files["package.json"].version}.tgz` === wanted))));
    const manifests = all.map(({ "package.json": each }) => ({
      ...each,
      dist: { tarball: `${url}${name}/-/${each.version}.tgz` },
    }));
    const versions = Object.fromEntries(manifests.map((each) => [each.version, each]));
    response.setHeader("content-type", "application/json");
    return response.end(JSON.stringify({ name, versions, "dist-tags": { latest: manifests.at(-1).version } }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}/`;
  return { url, close: () => server.close().closeAllConnections() };
}

/**
 * A project whose commands have a home and a folder for temporary files of their own. npm's registry there is `url`, and by
 * default it stays offline.
 */
export function packageProject(files, url) {
  const folder = project(files);
  const home = project({
    ".npmrc": `${url ? `registry=${url}` : "offline=true"}\nfetch-retries=0\nnoproxy=127.0.0.1\n`,
  });
  mkdirSync(home.path("tmp"));
  const ofNpm = Object.keys(process.env).flatMap((name) => (/^npm_/i.test(name) ? [[name, undefined]] : []));
  const own = { ...Object.fromEntries(ofNpm), HOME: home.root, TMPDIR: home.path("tmp") };
  const withEnv =
    (run) =>
    (args, options = {}) =>
      run(args, { ...options, env: { ...own, ...options.env } });
  const [run, report, start] = [folder.run, folder.report, folder.start].map(withEnv);
  return {
    ...folder,
    run,
    report,
    start,
    home,
    installs: () => home.list("tmp").filter((name) => name.startsWith("wiretrial-package-")),
    /** What the tool `ask` returns. */
    async ask(args, options) {
      const { code, stdout, stderr } = await run(["call", "ask", "--json", ...args], options);
      if (code !== 0) throw new Error(`exit ${code}:\n${stdout}${stderr}`);
      return JSON.parse(stdout).content[0].text;
    },
  };
}

/** Every file of a project with its content and its time, apart from what wiretrial keeps of its runs. */
export function snapshotOf({ root, path }) {
  const names = readdirSync(root, { recursive: true }).filter((name) => !name.startsWith(".wiretrial"));
  const stateOf = (file) =>
    existsSync(file) && statSync(file).isFile() && [readFileSync(file, "latin1"), statSync(file).mtimeMs];
  return Object.fromEntries(names.map((name) => [name, stateOf(path(name))]));
}

export const manifest = (more = {}, config = {}) => ({
  manifest_version: "0.3",
  name: "shop",
  version: "1.0.0",
  description: "A shop.",
  author: { name: "The shop" },
  server: {
    type: "node",
    entry_point: "server/main.mjs",
    mcp_config: { command: "node", args: ["${__dirname}/server/main.mjs"], ...config },
  },
  ...more,
});

export const ASKS = { tests: [{ name: "asks", tool: "ask" }] };
