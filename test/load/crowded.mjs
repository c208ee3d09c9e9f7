import { fixturePath, project } from "../harness.mjs";

const script = fixturePath("crowded.mjs");
const env = { CROWDED_LOG: "${root}/server.log" };

export const overHttp = (...options) => ({
  command: ["node", script, "${port}", ...options],
  url: "http://127.0.0.1:${port}/mcp",
  env,
});
export const overStdio = (...options) => ({ command: ["node", script, "stdio", ...options], env });

export const doubles = { name: "doubles", tool: "double", arguments: { n: 21 }, expect: { text: "42" } };
export const storesAndReads = {
  name: "stores and reads",
  steps: [
    { tool: "put", arguments: { key: "k-${unique}", value: "v-${unique}" }, capture: { key: "$.key" } },
    { tool: "get", arguments: { key: "${key}" }, expect: { text: "v-${unique}" } },
  ],
};

export const counts = {
  name: "counts",
  steps: [
    { tool: "increment", arguments: { key: "${unique}" } },
    { tool: "take", arguments: { key: "${unique}" }, expect: { text: "1" } },
  ],
};

export const NO_LEAK_CHECK = ["--rule", "memory-leak=off", "--rule", "handle-leak=off"];

/** Runs a command on one suite, and gives its report with the lines that the server noted. */
export async function withSuite(suite, args, files, options) {
  const folder = project({ "a.mcp.json": suite, ...files });
  const report = await folder.report(args, options);
  const noted = folder.list(".").includes("server.log") ? folder.read("server.log").trim().split("\n") : [];
  return { ...report, folder, noted };
}

export const loadBriefly = (suite, args = [], files = {}) =>
  withSuite(suite, ["load", "--duration", "1s", ...NO_LEAK_CHECK, ...args], files);

export const rulesOf = ({ findings }) => findings.map(({ severity, rule }) => `${severity} ${rule}`);
