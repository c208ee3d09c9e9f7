import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve, sep } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_LIMITS } from "../src/core/limits.js";
import { findSecrets } from "../src/core/secret-detection.js";
import { identityOf, isRunning } from "../src/environment/process-identity.js";

export const isWindows = process.platform === "win32";
export const repository = resolve(import.meta.dirname, "..");
export const cli = join(repository, "dist/cli.cjs");
const { invoke } = createRequire(cli)("./invoke.cjs");
export const fixturePath = (name) => join(repository, "test/fixtures", name);

/** The command of the fixture server with some faults. */
export const fixture = (...faults) => [
  "node",
  fixturePath("server/main.mjs"),
  ...faults.flatMap((name) => ["--fault", name]),
];
/** The `server` settings of the same over HTTP. */
export const httpFixture = (...faults) => ({
  command: [...fixture(...faults), "--port", "${port}"],
  url: "http://127.0.0.1:${port}/mcp",
});

export const add = { tool: "add", arguments: { a: 1, b: 2 } };

/** Some tools return their whole environment, so a secret of the machine's own would be a `secret-leak`. npm may need its own. */
const isPassedOn = (name, value) =>
  !/^(NO_COLOR|FORCE_COLOR|VITEST.*|GITHUB_.*)$/.test(name) &&
  (/^npm_config_/i.test(name) || findSecrets(value, "environment", name).length === 0);

/** Runs a command line of the built package in this process. `limits` shortens a fixed wait, or lowers a limit. `input` and `output` are its stdin and stdout. */
async function runInProcess(args, { cwd, env }, { limits, signal = new AbortController().signal, ...streams } = {}) {
  const output = { stdout: "", stderr: "" };
  const stream = (name) => ({
    write(text) {
      output[name] += text;
    },
  });
  const defined = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  const code = await invoke(args, {
    cwd,
    env: Object.fromEntries(defined),
    stdout: stream("stdout"),
    stderr: stream("stderr"),
    streams: () => ({
      input: streams.input ?? Readable.from([]),
      output: streams.output ?? new PassThrough({ encoding: "utf8" }).on("data", stream("stdout").write),
    }),
    limits: { ...DEFAULT_LIMITS, ...limits },
    interruption: () => signal,
  });
  return { code, ...output };
}

/**
 * A folder with some files, in which commands run. A value that is not text is written as JSON.
 * `run` and `report` take place in this process, unless they are given `ownProcess`. `start` always starts one.
 */
export function project(files = {}) {
  const root = mkdtempSync(join(process.env.TEST_SCRATCH, "project-"));
  const path = (...parts) => join(root, ...parts);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2),
    );
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const read = (name) => readFileSync(path(name), "utf8");
  const list = (name) => (existsSync(path(name)) ? readdirSync(path(name)).sort() : []);

  function placeOf({ env, cwd = "." } = {}) {
    const inherited = Object.fromEntries(
      Object.entries(process.env).filter(([name, value]) => isPassedOn(name, value)),
    );
    return { cwd: path(cwd), env: { ...inherited, FIXTURE_PIDS: path("pids"), WIRETRIAL_BROWSER: "none", ...env } };
  }

  function start(args, { program = [process.execPath, cli], ...options } = {}) {
    const child = spawn(program[0], [...program.slice(1), ...args], placeOf(options));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    return { child, output, done: once(child, "close").then(([code]) => ({ code, ...output })) };
  }

  // Node reads NODE_PATH only as it starts, so a run that sets it needs a process of its own.
  const run = (args, options = {}) =>
    options.ownProcess || options.program || options.env?.NODE_PATH
      ? start(args, options).done
      : runInProcess(args, placeOf(options), options);

  async function report([command, ...args], options) {
    const result = await run([command, "--reporter", "json", ...args], options);
    if (!result.stdout) throw new Error(`no report, exit ${result.code}:\n${result.stderr}`);
    const parsed = JSON.parse(result.stdout);
    /** A test by its name, with its findings. */
    const test = (name) => {
      const found = parsed.tests.find((each) => each.name === name);
      if (!found) throw new Error(`no test "${name}" among ${parsed.tests.map((each) => each.name)}`);
      return { ...found, findings: parsed.findings.filter(({ tests }) => tests.includes(found.id)) };
    };
    return { ...result, ...parsed, test };
  }

  const pids = () => (existsSync(path("pids")) ? read("pids").trim().split("\n").map(Number) : []);
  return {
    root,
    path,
    read,
    write,
    list,
    start,
    report,
    pids,
    run,
    /** Runs a printed command line as a shell would. */
    rerun: (line) => start(["-c", `wiretrial() { node "$0" "$@"; }; ${line}`, cli], { program: ["sh"] }).done,
    survivors: () => pids().filter(isAlive),
    events() {
      const run = join(".wiretrial/runs", list(".wiretrial/runs").at(-1));
      const logs = list(run).filter((name) => name.startsWith("events-"));
      // What follows the last newline may be a line that a live run is still writing.
      return logs.flatMap((log) => read(join(run, log)).split("\n").slice(0, -1)).map((line) => JSON.parse(line));
    },
  };
}

/** Runs one suite, and gives its report. */
export async function runSuite(suite, args = [], options = {}) {
  const folder = project({ "a.mcp.json": suite, ...options.files });
  return { ...(await folder.report(["run", ...args], options)), project: folder };
}

export function isAlive(pid) {
  if (isWindows) return isRunning(identityOf(pid));
  const state = spawnSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

export async function until(holds, what) {
  for (const end = Date.now() + 60_000; !(await holds()); await sleep(25)) {
    if (Date.now() > end) throw new Error(`gave up waiting until ${what}`);
  }
}

/** Output without what differs from run to run. */
export function stable(text, { root }) {
  return text
    .replaceAll(root, "<root>")
    .replaceAll(repository, "<repository>")
    .replace(/(?<=<root>|<repository>)\S+/g, (path) => path.replaceAll(sep, "/"))
    .replace(/(\(|in |, |after )[\d.]+m?s\b/g, "$1<time>")
    .replace(/-[0-9a-f]{8}\b/g, "-<id>");
}
