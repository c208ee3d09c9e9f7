// Times each piece of work against its floor and its peers, in turns within one run: `npm run bench [-- WORD…]`.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { casesIn } from "./cases.mjs";
import { loadCasesIn } from "./load.mjs";

const folder = mkdtempSync(join(tmpdir(), "wiretrial-bench-"));
const words = process.argv.slice(2);
const chosen = (cases) =>
  Object.entries(cases).filter(([name]) => words.length === 0 || words.some((word) => name.includes(word)));

function time([program, ...args], expected = 0, times = 1) {
  const start = performance.now();
  for (let turn = 0; turn < times; turn++) {
    const { status, stdout, stderr } = spawnSync(program, args, { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 26 });
    if (status !== expected) throw new Error(`${program} ${args.join(" ")} exited with ${status}\n${stdout}${stderr}`);
  }
  const ms = performance.now() - start;
  rmSync(join(folder, ".wiretrial"), { recursive: true, force: true });
  return ms;
}

const withPeak = ([node, ...args]) => [node, "--require", join(import.meta.dirname, "peak.cjs"), ...args];

function peakMegabytes(command, status) {
  time(command, status);
  return Math.round((readFileSync(join(folder, "peak-kb"), "utf8") * 1024) / 1e6);
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const verdict = (value, most) => (most === undefined ? "" : `, ${value <= most ? "within" : "MISSES"} ${most}`);

function measure(
  name,
  { ours, measured = withPeak(ours), status, floor, floorTimes, peers = {}, target, megabytes, rounds = 11 },
) {
  // This also warms the file cache, as the next line does for the others.
  const peak = peakMegabytes(measured, status);
  for (const command of [floor, ...Object.values(peers)]) time(command);
  const timed = Array.from({ length: rounds }, () => [
    time(floor, 0, floorTimes),
    time(ours, status),
    ...Object.values(peers).map((command) => time(command)),
  ]);
  const ms = (column) => `${Math.round(median(timed.map((round) => round[column])))} ms`;
  console.log(`${name}: the floor takes ${ms(0)}; ${rounds} rounds`);
  for (const [index, who] of ["wiretrial", ...Object.keys(peers)].entries()) {
    const ratios = timed.map((round) => round[index + 1] / round[0]);
    const [ratio, least, most] = [median(ratios), Math.min(...ratios), Math.max(...ratios)].map((each) =>
      each.toFixed(2),
    );
    const own = index === 0 ? `${verdict(median(ratios), target)}; at most ${peak} MB${verdict(peak, megabytes)}` : "";
    console.log(`  ${who}: ${ratio} × (${least} to ${most}; ${ms(index + 1)})${own}`);
  }
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`);
try {
  for (const [name, prepare] of chosen(casesIn(folder))) {
    measure(name, prepare());
    // `fuzz` and `load` would read the suites that an earlier case has left.
    for (const file of readdirSync(folder)) rmSync(join(folder, file), { recursive: true });
  }
  for (const [name, describe] of chosen(loadCasesIn(folder))) console.log(`${name}: ${await describe()}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
