// How often `load`, with its defaults, is right about memory: `node bench/leaks.mjs [AT_ONCE]`. One at a time, it takes an hour.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { LANGUAGES, leakySuite, MESSAGES } from "../test/real/leaky-servers.mjs";

const RUNS = { request: 5, session: 5, nothing: 10 };
const cli = resolve(import.meta.dirname, "../dist/cli.cjs");

async function load(language, keeps) {
  const cwd = mkdtempSync(join(tmpdir(), "wiretrial-bench-"));
  writeFileSync(join(cwd, "a.mcp.json"), JSON.stringify(leakySuite(language, keeps)));
  const stdout = await new Promise((done) =>
    execFile(process.execPath, [cli, "load", "--reporter", "json"], { cwd }, (_, text) => done(text)),
  );
  rmSync(cwd, { recursive: true });
  return JSON.parse(stdout);
}

const waiting = Object.entries(RUNS)
  .flatMap(([keeps, runs]) =>
    LANGUAGES.flatMap((language) => Array.from({ length: runs }, (_, run) => ({ language, keeps, place: run / runs }))),
  )
  .sort((a, b) => a.place - b.place);
const right = new Map();

async function work() {
  for (let next = waiting.shift(); next; next = waiting.shift()) {
    const { language, keeps } = next;
    const { status, findings, tests, durationMs, load: figures } = await load(language, keeps);
    const errors = findings.filter(({ severity }) => severity === "error").map(({ message }) => message);
    const isRight = keeps === "nothing" ? status === "passed" : errors.length === 1 && MESSAGES[keeps].test(errors[0]);
    const name = `${language}, keeping ${keeps}`;
    right.set(name, [...(right.get(name) ?? []), isRight]);
    const said = [...errors, ...tests.flatMap(({ reason }) => reason ?? [])].join("; ");
    console.log(
      `${isRight ? "✓" : "✗"} ${name}: ${Math.round(durationMs / 1000)}s at ${figures.perSecond} a second. ${said}`,
    );
  }
}

await Promise.all(Array.from({ length: Number(process.argv[2] ?? 1) }, work));
for (const [name, runs] of right)
  console.log(`${name}: right in ${runs.filter(Boolean).length} of ${runs.length} runs`);
