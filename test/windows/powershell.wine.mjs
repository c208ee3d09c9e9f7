// PowerShell does not start under Wine, so these tests use its build for Linux, which has the same parser.
import { join, relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { powerShellLine } from "../../src/core/command-line.js";
import { cli, fixturePath, project } from "../harness.mjs";
import { cache } from "../real/parts.mjs";
import { onWindows } from "./wine.mjs";

/** Runs lines in which `wiretrial` is a script that passes its arguments on to Node, like the one that npm installs. */
function paste(folder, lines, script) {
  folder.write("bin/wiretrial.ps1", `& node '${script}' $args\nexit $LASTEXITCODE\n`);
  folder.write("pasted.ps1", lines.join("\n"));
  const env = {
    PATH: `${folder.path("bin")}:${process.env.PATH}`,
    HOME: folder.root,
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
  };
  return folder.run(["-NoProfile", "-File", "pasted.ps1"], { program: [join(cache, "powershell/bin/pwsh")], env });
}

test.concurrent("PowerShell passes on the words of a line as they were", async () => {
  const known = [
    "--",
    "-a.b",
    "-a:b",
    "a,b",
    "@a",
    "1kb",
    "0x10",
    "1.10",
    "007",
    ".5",
    "1e3",
    "${port}",
    "it's",
    "it’s",
    "",
  ];
  const word = fc.string({ unit: fc.constantFrom(..."aek01-_./\\:=,@%+$`'\"‘’“–#;&|(){}<> é\n"), maxLength: 5 });
  const commands = [known, ...fc.sample(fc.array(word, { minLength: 150, maxLength: 150 }), { seed: 1, numRuns: 10 })];
  const folder = project({ "print.cjs": "console.log(JSON.stringify(process.argv.slice(2)))" });
  const lines = commands.map((words) => powerShellLine(["wiretrial", ...words]));
  const { stdout, stderr } = await paste(folder, lines, folder.path("print.cjs"));
  expect(stderr).toBe("");
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual(commands);
});

test.concurrent("a rerun line from Windows runs the failed test again, and holds no secret", async () => {
  const tests = [
    { name: "passes", tool: "count" },
    { name: "fails", tool: "show", expect: { text: "no" } },
  ];
  const folder = project({ "my suites/it's.mcp.json": { isolate: "test", tests } });
  const server = ["node", relative(folder.root, fixturePath("server/main.mjs"))];
  const env = ["--env", "FIXTURE_SHOWN=it's $HOME", "--env", "API_TOKEN=hush'hush'hush-1234"];
  const { stdout } = await onWindows(folder, ["run", ...env, "--", ...server]);
  expect(stdout).not.toContain("hush");
  const again = await paste(folder, [/rerun +(.*)/.exec(stdout)[1]], cli);
  expect(again.stdout).toMatch(/it's \$HOME.*^1 failed in/ms);
});
