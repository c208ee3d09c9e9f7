// Times each piece of work against its floor, in pairs that alternate within one run: `npm run bench [-- WORD]`.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { contractOf } from "./contracts.mjs";

const PAIRS = 11;
const here = (path) => resolve(import.meta.dirname, path);
const [cli, raw] = [here("../dist/cli.cjs"), here("raw.mjs")];
const reference = (name) => here(`../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const [everything, memory, filesystem] = ["everything", "memory", "filesystem"].map(reference);
const fuzz = [
  cli,
  "fuzz",
  "--all-tools",
  "--env",
  "MEMORY_FILE_PATH=${workspace}/memory.jsonl",
  "--",
  process.execPath,
];
const folder = mkdtempSync(join(tmpdir(), "wiretrial-bench-"));

function suiteOf(count) {
  const test = (n) =>
    `  - name: echoes ${n}\n    tool: echo\n    arguments: { message: m${n} }\n    expect: { text: "Echo: m${n}" }\n`;
  const server = `server:\n  command: ${JSON.stringify([process.execPath, everything])}\n`;
  writeFileSync(
    join(folder, `${count}.mcp.yaml`),
    `${server}tests:\n${Array.from({ length: count }, (_, n) => test(n)).join("")}`,
  );
  return `${count}.mcp.yaml`;
}

/** Each tool has a breaking change, whose witness is looked for. It is only a note, so that the command passes. */
function diffOf(count) {
  const files = [false, true].map((newer) => {
    writeFileSync(join(folder, `${count}-${newer}.json`), JSON.stringify(contractOf(count, newer), null, 2));
    return `${count}-${newer}.json`;
  });
  return [cli, "contract", "diff", ...files, "--rule", "contract-breaking=note"];
}

/** Both run in a project that has this checkout as `wiretrial`. */
function vitest(name) {
  cpSync(here("vitest"), folder, { recursive: true });
  return [here("../node_modules/vitest/vitest.mjs"), "run", `${name}.spec.mjs`];
}

mkdirSync(join(folder, "node_modules"));
symlinkSync(here(".."), join(folder, "node_modules/wiretrial"));
for (const name of ["vitest", "zod", "@modelcontextprotocol"])
  symlinkSync(here(`../node_modules/${name}`), join(folder, "node_modules", name));

const CASES = [
  { name: "200 one-call tests", ours: [cli, "run", suiteOf(200)], floor: [raw, everything, "200"], target: 1.4 },
  { name: "check", ours: [cli, "check", "--", process.execPath, everything], floor: [raw, everything, "0"], target: 4 },
  { name: "200 in-process tests in Vitest", ours: vitest("wiretrial"), floor: vitest("official"), target: 1.5 },
  { name: "contract diff of 2,000 tools", ours: diffOf(2000), floor: diffOf(200), target: 12 },
  // It loses updates, so this time includes shrinking them.
  { name: "fuzz of server-memory", ours: [...fuzz, memory], status: 1, floor: [raw, memory, "0"], target: 30 },
  {
    name: "fuzz of server-filesystem",
    ours: [...fuzz, filesystem, "${workspace}"],
    floor: [raw, filesystem, "0", folder],
    target: 30,
  },
];

function time(args, expected = 0) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  if (status !== expected) throw new Error(`${args.join(" ")} exited with ${status}\n${stdout}${stderr}`);
  return performance.now() - start;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}; medians of ${PAIRS} pairs`);
try {
  for (const { name, ours, status, floor, target } of CASES.filter((each) =>
    each.name.includes(process.argv[2] ?? ""),
  )) {
    // The first pair only warms the file cache.
    const [, ...pairs] = Array.from({ length: PAIRS + 1 }, () => [time(ours, status), time(floor)]);
    const ratios = pairs.map(([a, b]) => a / b);
    const [ratio, least, most] = [median(ratios), Math.min(...ratios), Math.max(...ratios)].map((each) =>
      each.toFixed(2),
    );
    const [oursMs, floorMs] = [0, 1].map((side) => Math.round(median(pairs.map((pair) => pair[side]))));
    const verdict = median(ratios) <= target ? "within" : "MISSES";
    console.log(
      `${name}: ${ratio} × the floor (${least} to ${most}; ${oursMs} ms against ${floorMs} ms), ${verdict} ${target}`,
    );
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
