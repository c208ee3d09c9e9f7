import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { cache } from "../test/real/parts.mjs";
import { contractOf } from "./contracts.mjs";
import { inPytest } from "./pytest.mjs";
import { releasedCommand } from "./release.mjs";

const PEER = "@blackwell-systems/mcp-assert";
const PEER_VERSION = "0.12.3";
const node = process.execPath;
const here = (path) => resolve(import.meta.dirname, path);
const cli = [node, here("../dist/cli.cjs")];
const reference = (name) => here(`../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const [everything, memory, filesystem] = ["everything", "memory", "filesystem"].map(reference);
const raw = (server, calls, ...args) => [node, here("raw.mjs"), server, `${calls}`, ...args];
const range = (length) => Array.from({ length }, (_, n) => n);

/** Each case makes its files in `folder` when it is called, and gives the commands to time there. */
export function casesIn(folder) {
  function write(name, text) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }

  function suites(files, tests, settings = "") {
    const test = (n) =>
      `  - name: echoes ${n}\n    tool: echo\n    arguments: { message: m${n} }\n    expect: { text: "Echo: m${n}" }\n`;
    const text = `${settings}server:\n  command: ${JSON.stringify([node, everything])}\ntests:\n${range(tests).map(test).join("")}`;
    for (const n of range(files)) write(`${files}x${tests}/${n}.mcp.yaml`, text);
    return [...cli, "run", `${files}x${tests}`];
  }

  /** Its own binary, without the Node script that npm puts in front of it. It takes one test a file. */
  function mcpAssert(tests) {
    const prefix = join(cache, `mcp-assert-${PEER_VERSION}`);
    const program = join(prefix, `node_modules/${PEER}-${process.platform}-${process.arch}/bin/mcp-assert`);
    if (!existsSync(program))
      execFileSync("npm", ["install", "--ignore-scripts", "--prefix", prefix, `${PEER}@${PEER_VERSION}`]);
    for (const n of range(tests)) {
      const assert = { tool: "echo", args: { message: `m${n}` }, expect: { equals: `Echo: m${n}` } };
      write(
        `peer-${tests}/${n}.yaml`,
        JSON.stringify({ name: `echoes ${n}`, server: { command: node, args: [everything] }, assert }),
      );
    }
    return [program, "run", "--reuse-server", "--suite", `peer-${tests}`];
  }

  const oneCall = (tests) => ({
    ours: suites(1, tests),
    floor: raw(everything, tests),
    peers: {
      "the official client": [node, here("official.mjs"), everything, `${tests}`],
      "mcp-assert": mcpAssert(tests),
    },
  });

  /** A server that answers one call with this many megabytes. */
  function replyOf(megabytes) {
    const test = {
      name: "reads it",
      tool: "large",
      arguments: { megabytes },
      expect: { text: { $length: megabytes * 1e6 } },
    };
    write(`reply-${megabytes}.mcp.json`, JSON.stringify({ tests: [test] }));
    return [
      node,
      "--max-old-space-size=1024",
      cli[1],
      "run",
      `reply-${megabytes}.mcp.json`,
      "--",
      node,
      here("../test/fixtures/excess.mjs"),
      "large",
    ];
  }

  /** Each tool has a breaking change, whose witness is looked for. It is only a note, so that the command passes. */
  function diffOf(count) {
    for (const newer of [false, true])
      write(`${count}-${newer}.json`, JSON.stringify(contractOf(count, newer), null, 2));
    return [
      ...cli,
      "contract",
      "diff",
      `${count}-false.json`,
      `${count}-true.json`,
      "--rule",
      "contract-breaking=note",
    ];
  }

  /** One test on a server that exits at once, so that the run is little but its start. */
  function startWith(name, backends) {
    const tests = [{ name: "lists", list: "tools" }];
    write(`${name}.mcp.json`, JSON.stringify({ server: { command: [node, memory] }, backends, tests }));
    return [...cli, "run", `${name}.mcp.json`];
  }

  /** Both run in a project that has this checkout as `wiretrial`. */
  function inVitest() {
    cpSync(here("vitest"), folder, { recursive: true });
    mkdirSync(join(folder, "node_modules"));
    symlinkSync(here(".."), join(folder, "node_modules/wiretrial"));
    for (const name of ["vitest", "zod", "@modelcontextprotocol"])
      symlinkSync(here(`../node_modules/${name}`), join(folder, "node_modules", name));
    const run = (name) => [node, here("../node_modules/vitest/vitest.mjs"), "run", `${name}.spec.mjs`];
    return { ours: run("wiretrial"), floor: run("official") };
  }

  /** The raw script is the host, so the process whose memory counts is the one that it starts. */
  function recording(...flags) {
    const through = (first, ...rest) => raw(first, 10_000, ...rest, "record", ...flags, "--", node, everything);
    return {
      ours: through(cli[1]),
      measured: through(`--require=${here("peak.cjs")}`, cli[1]),
      floor: raw(everything, 10_000),
      rounds: 7,
    };
  }

  const fuzz = [...cli, "fuzz", "--all-tools", "--env", "MEMORY_FILE_PATH=${workspace}/memory.jsonl", "--", node];
  return {
    "200 one-call tests": () => ({ ...oneCall(200), target: 1.1 }),
    "10,000 one-call tests": () => ({ ...oneCall(10_000), target: 1.6, rounds: 7 }),
    "40 isolated tests": () => ({
      ours: suites(1, 40, "isolate: test\n"),
      floor: raw(everything, 1),
      floorTimes: 40,
      target: 0.45,
      rounds: 3,
    }),
    check: () => ({ ours: [...cli, "check", "--", node, everything], floor: raw(everything, 0), target: 4 }),
    "call against one raw call": () => ({
      ours: [...cli, "call", "echo", "message=m0", "--", node, everything],
      floor: raw(everything, 1),
      target: 1.2,
      rounds: 21,
    }),
    "10,000 calls through record": () => ({
      ...recording(),
      peers: { "a bare pipe": raw(here("pipe.cjs"), 10_000, everything) },
      target: 1.6,
    }),
    "10,000 calls through record --save": () => ({ ...recording("--save", ".wiretrial/saved.mcp.yaml"), rounds: 3 }),
    "--version": () => ({ ours: [...cli, "--version"], floor: [node, "-e", "0"], target: 2.5, rounds: 31 }),
    "a start with an origin against one without": () => ({
      ours: startWith("origin", { "https://api.example.com": [{ reply: {} }] }),
      floor: startWith("plain"),
      target: 1.25,
      rounds: 21,
    }),
    "100,000 tests against 10,000": () => ({
      ours: suites(100, 1000),
      floor: suites(10, 1000),
      target: 11,
      megabytes: 300,
      rounds: 3,
    }),
    "a 50 MB reply against a 5 MB one": () => ({ ours: replyOf(50), floor: replyOf(5), target: 10, rounds: 5 }),
    "200 in-process tests in Vitest": () => ({ ...inVitest(), target: 1.5, rounds: 7 }),
    "200 one-call tests in pytest": () => ({ ...inPytest(folder), target: 1.3, rounds: 7 }),
    "contract diff of 2,000 tools against the first release": () => {
      const ours = diffOf(2000);
      return { ours, floor: [...releasedCommand(), ...ours.slice(cli.length)], target: 0.33, rounds: 3 };
    },
    // It loses updates, so this time includes shrinking them.
    "fuzz of server-memory": () => ({
      ours: [...fuzz, memory],
      status: 1,
      floor: raw(memory, 0),
      target: 30,
      rounds: 5,
    }),
    "fuzz of server-filesystem": () => ({
      ours: [...fuzz, filesystem, "${workspace}"],
      floor: raw(filesystem, 0, folder),
      target: 30,
      rounds: 5,
    }),
  };
}
