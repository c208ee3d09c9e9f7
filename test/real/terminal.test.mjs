import { expect, test } from "vitest";
import { add, cli, fixture, project, until } from "../harness.mjs";

test("in a terminal, watch reruns once after a save and on Enter, and Ctrl-C leaves nothing running", async () => {
  const suite = (server) => ({ server: { command: server }, tests: [{ name: "adds", ...add }] });
  const folder = project({ ".gitignore": "pids", "a.mcp.json": suite(fixture()) });
  const line = `echo $$ >> pids; exec node '${cli}' run --watch`;
  const { child, output, done } = folder.start(["--quiet", "--return", "--command", line, "/dev/null"], {
    program: ["script"],
    env: { TERM: "xterm", CI: "", SHELL: "/bin/sh" },
  });
  const waited = (times) =>
    until(() => output.stdout.split("Enter runs everything again").length > times, `wait ${times}`);
  await waited(1);
  folder.write("a.mcp.json", suite(fixture("wrong-sum")));
  await waited(2);
  child.stdin.write("\n");
  await waited(3);
  folder.write("a.mcp.json", suite(fixture("hang", "leak")));
  await until(() => folder.pids().length === 6 && folder.events().some(({ type }) => type === "stderr"), "it hangs");
  child.stdin.write("\x03");
  expect((await done).code).toBe(130);
  expect(
    output.stdout.match(/Changed: a\.mcp\.json|Running everything|1 passed|Cleaning up|The run was interrupted/g),
  ).toEqual([
    "1 passed",
    "Changed: a.mcp.json",
    "1 passed",
    "Running everything",
    "1 passed",
    "Changed: a.mcp.json",
    "Cleaning up",
    "The run was interrupted",
  ]);
  expect(output.stdout).toContain("\x1b[32m✓");
  expect(folder.survivors()).toEqual([]);
});
