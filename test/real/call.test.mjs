import { expect, test } from "vitest";
import { cli, fixture, project, until } from "../harness.mjs";

/** Starts `call greet` in a real terminal, and waits for the server's question. */
async function asked() {
  const folder = project({ "wiretrial.yaml": { server: { command: fixture() } } });
  const started = folder.start(["--quiet", "--return", "--command", `exec node '${cli}' call greet`, "/dev/null"], {
    program: ["script"],
    env: { TERM: "xterm", CI: "", SHELL: "/bin/sh" },
  });
  await until(() => started.output.stdout.includes("name (string, optional):"), "it asks");
  return { ...started, folder };
}

test("in a terminal, call asks the server's question", async () => {
  const { child, done } = await asked();
  child.stdin.write("Testex\x7fr\n");
  expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining("hello, Tester") });
});

test("Ctrl-C at the question leaves nothing running", async () => {
  const { child, done, folder } = await asked();
  child.stdin.write("\x03");
  expect([(await done).code, folder.survivors()]).toEqual([130, []]);
});
