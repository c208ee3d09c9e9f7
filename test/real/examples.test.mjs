import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, relative } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { project, repository } from "../harness.mjs";
import { cache } from "./parts.mjs";

const TESTS = { brave: 4, cpp: 8, falcon: 4, kubernetes: 6, editor: 8 };
const example = (...parts) => join(repository, "examples", ...parts);

/** The commands of the live processes that have this folder in their environment, as all that a run starts do. */
function running(folder) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const read = (name) => readFileSync(`/proc/${pid}/${name}`, "utf8");
      return read("environ").includes(folder) ? [read("cmdline").replaceAll("\0", " ")] : [];
    } catch {
      return []; // not a process, or gone by now
    }
  });
}

/** Runs a command in an example, with its output in a scratch folder, and demands that nothing outlives it. */
async function run(name, [command, ...args], env = {}, folder = project()) {
  const seen = new Set();
  const watch = setInterval(() => {
    for (const each of running(folder.root)) seen.add(each);
  }, 250);
  const report = await folder
    .report([command, "--out", folder.path("out"), ...args], { cwd: relative(folder.root, example(name)), env })
    .finally(() => clearInterval(watch));
  await expect.poll(() => running(folder.root), { timeout: 2000 }).toEqual([]);
  return { ...report, seen: [...seen].join("\n"), kept: folder.list("out/tests") };
}

async function listen(onConnection) {
  const server = createServer(onConnection).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}

async function freePort() {
  const server = await listen();
  const { port } = server.address();
  await once(server.close(), "close");
  return `${port}`;
}

/** Starts what an example expects its user to have started, and gives the variables that name it. */
async function prepare(name) {
  if (name !== "editor") return {};
  const env = { EDITOR_PORT: await freePort() };
  const desktop = spawn(process.execPath, [example("editor/desktop.mjs")], { env });
  const closed = once(desktop, "close");
  onTestFinished(() => desktop.kill() && closed);
  await Promise.race([once(desktop.stdout, "data"), closed]);
  return env;
}

const statuses = ({ tests }) => tests.map(({ status }) => status);
const all = (name, status) => Array(TESTS[name]).fill(status);

/** The agent tests have no recording, and a test file of their own. */
const runSuites = (name) => [
  "run",
  ...readdirSync(example(name)).filter((file) => /(?<!^agent)\.mcp\.yaml$/.test(file)),
];

describe.each(Object.keys(TESTS))("%s", (name) => {
  test("passes, and leaves no folder", async () => {
    const report = await run(name, runSuites(name), await prepare(name));
    expect(report).toMatchObject({ code: 0, findings: [], kept: [] });
    expect(statuses(report)).toEqual(all(name, "passed"));
  });

  test("has no weak test", async () => {
    const report = await run(name, ["mutate", ...runSuites(name).slice(1)], await prepare(name));
    expect(report).toMatchObject({
      code: 0,
      findings: [],
      mutation: { caught: expect.toSatisfy((caught) => caught > 0) },
    });
  });

  test.each(["error", "empty"])("fails in every test when each call is answered with: %s", async (mode) => {
    const { command } = parse(readFileSync(example(name, "wiretrial.yaml"), "utf8")).server;
    const real = Array.isArray(command) ? command : command.split(" ");
    const hollow = ["node", join(import.meta.dirname, "hollow.mjs"), mode, ...real];
    const report = await run(name, [...runSuites(name), "--", ...hollow], await prepare(name));
    expect(report.code).toBe(1);
    expect(statuses(report)).toEqual(all(name, "failed"));
    // The replies failed them, and not a server that the proxy broke.
    const faults = report.findings.filter(({ severity }) => severity !== "note");
    expect([...new Set(faults.map(({ rule }) => rule))]).toEqual(["expectation"]);
  });

  test("is skipped, with the reason, when a part is missing", async () => {
    const env = { WIRETRIAL_CACHE: project().root, MCP_SERVER_PATH: "", EDITOR_PORT: await freePort() };
    const report = await run(name, runSuites(name), env);
    expect(report.code).toBe(3);
    expect(statuses(report)).toEqual(all(name, "skipped"));
    const missing = name === "editor" ? `port ${env.EDITOR_PORT}` : env.WIRETRIAL_CACHE;
    for (const { reason } of report.tests) expect(reason).toContain(missing);
  });
});

test.each(["MCP_SERVER_PATH", "CLANGD_PATH"])("cpp takes %s from the environment", async (variable) => {
  const elsewhere = project().path("elsewhere");
  const report = await run("cpp", ["run", "empty.mcp.yaml"], { [variable]: elsewhere });
  expect(report.test("finds no build")).toMatchObject({ reason: expect.stringContaining(elsewhere) });
});

test("cpp shows its server's real fault: no answer to a later revision", async () => {
  const report = await run("cpp", ["run", "empty.mcp.yaml", "--protocol", "2025-11-25", "--timeout", "5s"]);
  expect(report).toMatchObject({ code: 1, findings: [{ rule: "no-response", subject: "initialize" }] });
});

test("the editor's smoke test passes in mock mode, and only there, when no editor runs", async () => {
  const env = { EDITOR_PORT: await freePort() };
  const mocked = await run("editor", ["check", "--env", "EDITOR_MOCK=1"], env);
  expect(mocked).toMatchObject({ code: 0, server: { name: "scene-editor" } });
  expect(mocked.findings.filter(({ message }) => !/^inputSchema uses \w+ \(a limit of codex\)$/.test(message))).toEqual(
    [],
  );
  expect(await run("editor", ["check"], env)).toMatchObject({ code: 1, findings: [{ rule: "process-crash" }] });
});

const kubeconfig = (server) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "other", cluster: { server } }],
    users: [{ name: "other", user: { token: "other-token" } }],
    contexts: [{ name: "other", context: { cluster: "other", user: "other" } }],
    "current-context": "other",
  });

/** A stand-in for a cluster that must not be contacted. */
async function decoy() {
  const cluster = { connections: 0 };
  const server = await listen((socket) => {
    cluster.connections++;
    socket.destroy();
  });
  onTestFinished(() => server.close());
  return Object.assign(cluster, { url: `https://127.0.0.1:${server.address().port}` });
}

test("kubernetes leaves the user's own kubeconfig and cluster alone", async () => {
  const cluster = await decoy();
  const config = kubeconfig(cluster.url);
  const home = project({ ".kube/config": config });
  const report = await run("kubernetes", runSuites("kubernetes"), {
    WIRETRIAL_CACHE: cache,
    HOME: home.root,
    KUBECONFIG: home.path(".kube/config"),
    KUBECONFIG_PATH: home.path(".kube/config"),
    KUBECONFIG_YAML: config,
    KUBECONFIG_JSON: config,
    K8S_SERVER: cluster.url,
    K8S_TOKEN: "other-token",
    K8S_CONTEXT: "other",
  });
  expect(statuses(report)).toEqual(all("kubernetes", "passed"));
  expect(cluster.connections).toBe(0);
  expect([home.list(".kube"), home.read(".kube/config")]).toEqual([["config"], config]);
  // The search for survivors does see these while they run.
  for (const part of ["bin/etcd", "bin/kube-apiserver", ".bin/mcp-server-kubernetes"]) {
    expect(report.seen).toContain(part);
  }
});

describe("the kind config, with stand-ins for kind and kubectl", () => {
  const STAND_IN = `#!/bin/sh
echo "$(basename "$0") $*" >> "$STAND_INS/commands"
case "$1" in
  get) echo "$EXISTING" ;;
  create) cp "$STAND_INS/kubeconfig" kubeconfig ;;
esac
[ "$3" != "$FAILING" ]
`;
  const commands = (name) => [
    "kind get clusters",
    `kind create cluster --name ${name} --kubeconfig kubeconfig --wait 2m`,
    `kubectl --kubeconfig kubeconfig apply -f ${example("kubernetes/workload.yaml")}`,
    "kubectl --kubeconfig kubeconfig wait pods --all --namespace shop --for condition=Ready --timeout 3m",
    `kind delete cluster --name ${name} --kubeconfig kubeconfig`,
  ];

  async function runKind(env) {
    const folder = project({ kind: STAND_IN, kubectl: STAND_IN, kubeconfig: kubeconfig((await decoy()).url) });
    for (const name of ["kind", "kubectl"]) chmodSync(folder.path(name), 0o755);
    const standIns = { STAND_INS: folder.root, KIND_BIN: folder.path("kind"), KUBECTL_BIN: folder.path("kubectl") };
    // This one test needs no cluster: the real server reads the kubeconfig that `kind` wrote.
    const args = ["run", "--config", "kind.yaml", "--grep", "knows no other cluster"];
    const report = await run("kubernetes", args, { ...standIns, FAILING: "nothing", ...env }, folder);
    return { ...report, commands: folder.read("commands").trim().split("\n") };
  }

  test("creates, applies, waits and deletes, under a name of its own", async () => {
    const report = await runKind({ CLUSTER_NAME: "" });
    expect(report).toMatchObject({ code: 0, counts: { passed: 1 } });
    expect(report.commands).toEqual(commands(report.commands[1].match(/wiretrial-[a-z0-9]+/)[0]));
  });

  test("deletes CLUSTER_NAME also when the pods never become Ready", async () => {
    const report = await runKind({ CLUSTER_NAME: "mine", FAILING: "wait" });
    expect(report).toMatchObject({ code: 3, commands: commands("mine") });
  });

  test("does not delete a cluster that it did not create", async () => {
    const report = await runKind({ CLUSTER_NAME: "mine", EXISTING: "mine" });
    expect(report).toMatchObject({ code: 3, commands: ["kind get clusters"] });
    expect(report.stdout).toContain("a cluster named mine exists already");
  });
});
