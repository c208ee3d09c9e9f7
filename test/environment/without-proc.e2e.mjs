// macOS has no /proc, so there the tree of a server is read from `ps`. Linux's `ps` takes the same options.
import { expect, test } from "vitest";
import { add, cli, fixture, project } from "../harness.mjs";

test("`ps` finds the processes that outlive a server, in its group and out of it, and names them without their environment", async () => {
  const folder = project({
    "as-macos.cjs": 'Object.defineProperty(process, "platform", { value: "darwin" });',
    "a.mcp.json": { server: { command: fixture("leak", "leak-detached") }, tests: [{ name: "a", ...add }] },
  });
  await folder.run(["run"], { program: [process.execPath, "--require", "./as-macos.cjs", cli] });
  const leaks = folder.events().filter(({ type }) => type === "leak");
  expect(leaks.map(({ command }) => command)).toEqual(["sleep 300", "sleep 300"]);
  expect([folder.pids().length, folder.survivors()]).toEqual([3, []]);
});
