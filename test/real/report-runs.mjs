import { join } from "node:path";
import { globSync } from "tinyglobby";
import { agentProject, sumTest } from "../agent/harness.mjs";
import { notes, STORE } from "../fuzz/harness.mjs";
import { add, fixture, fixturePath, project, repository } from "../harness.mjs";
import { counts, doubles, overStdio } from "../load/crowded.mjs";
import { node22 } from "./parts.mjs";

// One run of each command. Each function gives the path of its report. The terminal's text is beside it, in report.txt.

const HTML = ["--reporter", "html=report.html", "--reporter", "terminal=report.txt"];

export async function reportOf(folder, command, args = [], options = {}) {
  const { code, stderr } = await folder.run([...command.split(" "), ...HTML, ...args], options);
  if (code === 2) throw new Error(stderr);
  return folder.path("report.html");
}

export const SECRET = "hunter2-b7c1e9d04a";
const HOSTILE =
  "</script><script>window.ran = 1</script><img src=x onerror=window.ran=1><!--<script> ]]> \u001b[31m\u0000\u202e $& [a](javascript:x)";
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40" onload="top.ran = 1">
  <script>top.ran = 1</script><rect width="40" height="40" fill="#00f"/><image href="http://127.0.0.1:9/a.png"/></svg>`;
const image = (mimeType, data) => ({ type: "image", mimeType, data });

const orders = `
backends:
  api: [{ when: { path: /rates }, reply: { json: { eur: 1.1 } } }]
tests:
  - { name: adds, tool: add, arguments: { a: 1, b: 2 }, expect: { data: { sum: 3 } } }
  - { name: waits for the bank, skip: the bank is closed, tool: count }
  - name: refunds an order
    steps:
      - { tool: log, arguments: { stderr: payment gateway timed out } }
      - { tool: fetch, arguments: { url: "\${backend.api}/rates?base=usd" } }
      - parallel: [{ tool: sleep, arguments: { ms: 20 } }, { tool: sleep, arguments: { ms: 40 } }]
      - tool: data
        arguments: { value: { id: o_1, status: refund is pending } }
        expect:
          data: { status: refund is done }
  - { name: needs a program, run: no-such-program-anywhere }
`;

export const suiteRun = () =>
  reportOf(project({ "orders.mcp.yaml": orders }), "run", ["--coverage", "--", ...fixture()]);

export function hostileRun() {
  const content = [
    image("image/png", PNG),
    image("image/svg+xml", btoa(SVG)),
    image("text/html", btoa("<script>top.ran = 1</script>")),
    image("image/png", btoa("<script>top.ran = 1</script>")),
  ];
  const tests = [
    { name: HOSTILE.replaceAll("\u0000", ""), tool: "fail", arguments: { message: HOSTILE, stderr: HOSTILE } },
    { name: "pictures", tool: "reply", arguments: { result: { content } } },
    { name: "tells a secret", tool: "about", expect: { data: { env: { API_TOKEN: "another" } } } },
  ];
  const server = { command: fixture(), env: { API_TOKEN: SECRET } };
  return reportOf(project({ "a.mcp.json": { server, tests } }), "run", ["--env", `OTHER_TOKEN=${SECRET}`]);
}

export async function agentRun() {
  const folder = agentProject({ agent: { models: ["steady", "shaky"], runs: 4, threshold: 0.9 }, tests: [sumTest] });
  await folder.live(({ model, results, number }) => {
    if (results.length === 0) return { reasoning: "A tool can do this.", calls: [["add", { a: 20, b: 22 }]] };
    return { text: model === "shaky" && number % 2 === 0 ? "It is **41**." : "It is 42." };
  }, HTML);
  return folder.path("report.html");
}

export const bannerRun = () =>
  reportOf(project({ "a.mcp.json": ["a", "b"].map((name) => ({ name, ...add })) }), "run", [
    "--",
    ...fixture("banner"),
  ]);

export async function cutOffRun() {
  const folder = project({ "a.mcp.json": [{ name: "adds", ...add }] });
  await folder.run(["run", "--", ...fixture()]);
  const [log] = globSync(".wiretrial/runs/*/events-*", { cwd: folder.root });
  folder.write(log, folder.read(log).split('"structuredContent"')[0]);
  return reportOf(folder, "report");
}

export const checkRun = () => reportOf(project(), "check", ["--", ...fixture("banner")]);

export const fuzzRun = () =>
  reportOf(project(), "fuzz", ["--seed", "1", "--all-tools", "--cases", "30", ...STORE, ...notes("crash")]);

export function mutateRun() {
  const tests = [
    { name: "strict", ...add, expect: { data: { sum: 3 } } },
    { name: "lax", ...add },
  ];
  return reportOf(project({ "a.mcp.json": tests }), "mutate", ["--", ...fixture()]);
}

export async function contractRun() {
  const tool = (name, description, required) => ({
    name,
    description,
    inputSchema: { type: "object", properties: { id: { type: "string" } }, required },
  });
  const server = ["--", "node", fixturePath("offering.mjs")];
  const folder = project({ "offer.json": { tools: [tool("get", "Gets an open order."), tool("list", "Lists.")] } });
  await folder.run(["contract", "save", ...server]);
  folder.write("offer.json", {
    tools: [tool("get", "Gets any paid order.", ["id"]), tool("list", "Lists."), tool("ship", "Ships.")],
  });
  return reportOf(folder, "contract diff", server);
}

export const authRun = () =>
  reportOf(project(), "auth", ["--config", join(repository, "examples/oauth/wiretrial.yaml"), "--out", "out"]);

export const conformanceRun = () =>
  reportOf(project(), "conformance", ["--node", node22, "--scenario", "ping", "--", ...fixture()]);

export function largeRun() {
  const each = Array.from({ length: 10_000 }, (_, a) => ({ a, sum: a % 1000 === 999 ? 0 : a + 1 }));
  const test = { name: "adds one to ${a}", each, tool: "add", arguments: { a: "${a}", b: 1 } };
  const suite = [{ ...test, expect: { data: { sum: "${sum}" } } }];
  return reportOf(project({ "a.mcp.json": suite }), "run", ["--", ...fixture()]);
}

export const loadRun = () =>
  reportOf(project({ "a.mcp.json": { server: overStdio("lost-update"), tests: [doubles, counts] } }), "load", [
    "--duration",
    "2s",
  ]);
