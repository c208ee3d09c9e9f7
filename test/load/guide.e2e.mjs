import { expect, test } from "vitest";
import { marked } from "../docs/manual.mjs";
import { serving } from "../docs/project-parts.mjs";
import { project } from "../harness.mjs";

const block = (mark) => marked("docs/guides/load.md", mark)[0];
const withoutFigures = (text) =>
  text
    .replace(/\d[\d,.]*( [kMG]B|[µm]?s)?/g, "0")
    .replace(/ +/g, " ")
    .split("\n");

test("the guide's load prints its figures, and finds a leak in one tool of three", async () => {
  const folder = project({ "notes.mcp.yaml": block("suite"), "server.js": serving("team-notes.mjs") });
  const args = block("first").trim().split(" ").slice(2);
  // At a fixed rate the server does the same work on any machine.
  const { code, stdout } = await folder.run([...args, "--duration", "3s", "--rate", "10", "--clients", "3"], {
    env: { LEAK: "8000000" },
    ownProcess: true,
  });
  expect(code, stdout).toBe(1);
  expect(withoutFigures(stdout), stdout).toEqual(
    expect.arrayContaining(withoutFigures(block("figures") + block("leak"))),
  );
});
