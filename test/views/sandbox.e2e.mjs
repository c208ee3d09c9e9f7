import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { fixturePath, project } from "../harness.mjs";

// On Linux, 0.0.0.0 leads to this machine, although it is no loopback address.
test.runIf(process.platform === "linux").for([
  ["127.0.0.1", false],
  ["0.0.0.0", true],
])("check of a server at %s asks for Chromium's sandbox: %s", async ([host, sandboxed]) => {
  const tool = { name: "show", inputSchema: { type: "object" }, _meta: { ui: { resourceUri: "ui://a" } } };
  const server = { command: ["node", fixturePath("submitted.mjs"), "${port}"], url: `http://${host}:\${port}/mcp` };
  const folder = project({
    "wiretrial.yaml": { server },
    "submission.json": { tools: [tool], views: { "ui://a": {} } },
    browser: '#!/bin/sh\necho "$@" > "$(dirname "$0")/flags"\n',
  });
  chmodSync(folder.path("browser"), 0o755);
  const { findings } = await folder.report(["check"], { env: { WIRETRIAL_BROWSER: folder.path("browser") } });
  expect(folder.read("flags").includes("--no-sandbox")).toBe(!sandboxed);
  expect(findings.find(({ rule }) => rule === "view-unchecked").message.includes("sandbox")).toBe(sandboxed);
});
