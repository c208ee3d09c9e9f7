import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { companyProxy, NO_PROXIES, realApi } from "../backends/helpers.mjs";
import { marked } from "../docs/manual.mjs";
import { cli, project } from "../harness.mjs";
import { cache } from "./parts.mjs";

const block = (mark) => marked("docs/guides/https-api.md", mark)[0];

function pythonProject(files) {
  const folder = project({ "server.py": block("rates"), "wiretrial.yaml": block("config"), ...files });
  symlinkSync(join(cache, "fastmcp"), folder.path(".venv"));
  return folder;
}

test("the guide's stubs reach its Python server, and catch a wrong request", async () => {
  const folder = pythonProject({ "rates.mcp.yaml": block("stubbed"), "failures.mcp.yaml": block("failures") });
  expect(await folder.report(["run"])).toMatchObject({ code: 0, findings: [], counts: { passed: 3 } });
  folder.write("server.py", block("rates").replace('"to"', '"from"'));
  expect(await folder.report(["run", "rates.mcp.yaml"])).toMatchObject({ code: 1, findings: [{ step: "step 2" }] });
});

test("the guide's commands record the API without its key, and replay it", async (context) => {
  const routes = { "/v1/rate": (response) => response.end('{"rate":0.87}') };
  const api = await realApi(routes, context, { host: "api.example.com" });
  // The user's own proxy leads to the stand-in, so nothing leaves this machine.
  const proxy = await companyProxy(api.port, context);
  const folder = pythonProject({ ...api.files, "recorded.mcp.yaml": block("recorded") });
  const REAL_KEY = "real-Key-48151623";
  const env = { ...NO_PROXIES, HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`, SSL_CERT_FILE: "api.pem", REAL_KEY };
  const script = block("record").replaceAll("npx wiretrial", `node '${cli}'`);
  const { code, stdout } = await folder.run([script], { program: ["sh", "-ec"], env });
  expect(code, stdout).toBe(0);
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${REAL_KEY}`]);
  expect(folder.read("recorded.mcp.yaml.har")).toContain("0.87");
  expect(folder.read("recorded.mcp.yaml.har")).not.toContain(REAL_KEY);
});
