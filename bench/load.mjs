// The cases of `load`, which compare rates and memory, not times.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cache, node22 } from "../test/real/parts.mjs";

const INSPECTOR = "2.19.0";
const [CLIENTS, WARM_UP_S, DURATION_S, ROUNDS] = [10, 3, 12, 3];
const node = process.execPath;
const here = (path) => resolve(import.meta.dirname, path);
const everything = [here("../node_modules/@modelcontextprotocol/server-everything/dist/index.js"), "streamableHttp"];
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

export function loadCasesIn(folder) {
  const run = (program, ...args) =>
    execFileSync(program, args.map(String), { cwd: folder, encoding: "utf8", stdio: "pipe" });

  /** We start the server, so that the rules on leaks and on its log apply too. */
  function ours(seconds, ...nodeFlags) {
    const server = { command: [node, ...everything], url: "http://127.0.0.1:${port}/mcp", env: { PORT: "${port}" } };
    const tests = [{ name: "echoes", tool: "echo", arguments: { message: "m" }, expect: { text: "Echo: m" } }];
    writeFileSync(join(folder, "load.mcp.json"), JSON.stringify({ server, tests }));
    const flags = ["--clients", CLIENTS, "--duration", `${seconds}s`, "--reporter", "json"];
    const { load } = JSON.parse(run(node, ...nodeFlags, here("../dist/cli.cjs"), "load", "load.mcp.json", ...flags));
    // The others do not count their handshakes either.
    return (load.perSecond * load.tools[0].requests) / load.requests;
  }

  async function onFreshServer(measure) {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    const server = spawn(node, everything, { env: { ...process.env, PORT: port }, stdio: "ignore" });
    const url = `http://127.0.0.1:${port}/mcp`;
    try {
      while (!(await fetch(url).catch(() => undefined))) await sleep(100);
      return measure(url);
    } finally {
      server.kill();
      await once(server, "exit");
    }
  }

  /** It needs Node 22, which `npm run test:real` installs. */
  function inspector(url) {
    const prefix = join(cache, `inspector-${INSPECTOR}`);
    const program = join(prefix, "node_modules/.bin/mcp-inspector");
    if (!existsSync(program))
      run("npm", "install", "--ignore-scripts", "--prefix", prefix, `@modelcontextprotocol/inspector@${INSPECTOR}`);
    const call = ["--method", "tools/call", "--tool-name", "echo", "--tool-arg", "message=m"];
    const load = ["--load", "--load-concurrency", CLIENTS, "--load-warmup", WARM_UP_S, "--load-duration", DURATION_S];
    return JSON.parse(run(node22, program, "--cli", url, ...call, ...load, "--format", "json")).result.throughput;
  }

  async function rates() {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const floor = await onFreshServer((url) =>
        Number(run(node, here("raw-load.mjs"), url, CLIENTS, 1000 * WARM_UP_S, 1000 * DURATION_S)),
      );
      rounds.push({
        floor,
        wiretrial: ours(DURATION_S) / floor,
        "the Inspector": (await onFreshServer(inspector)) / floor,
      });
    }
    const lines = ["wiretrial", "the Inspector"].map((who) => {
      const ratios = rounds.map((round) => round[who]);
      const [ratio, least, most] = [median(ratios), Math.min(...ratios), Math.max(...ratios)].map((each) =>
        each.toFixed(2),
      );
      return `  ${who}: ${ratio} × (${least} to ${most})${who === "wiretrial" ? `, ${median(ratios) >= 0.8 ? "reaches" : "MISSES"} 0.8` : ""}`;
    });
    return [
      `the floor makes ${Math.round(median(rounds.map(({ floor }) => floor)))} calls a second; ${ROUNDS} rounds`,
      ...lines,
    ].join("\n");
  }

  function memory() {
    const [short, long] = [10, 100].map((seconds) => {
      ours(seconds, "--require", here("peak.cjs"));
      return Math.round((readFileSync(join(folder, "peak-kb"), "utf8") * 1024) / 1e6);
    });
    return `${short} MB in 10s\n  wiretrial: ${(long / short).toFixed(2)} × (${long} MB in 100s), ${long / short <= 1.2 ? "within" : "MISSES"} 1.2`;
  }

  return { "load, calls a second": rates, "load, our own memory": memory };
}
