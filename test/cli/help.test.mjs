import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { helpOf } from "../../src/cli/help.js";
import { FLAG_GROUPS } from "../../src/cli/shared-flags.js";
import { groupBy } from "../../src/core/group-by.js";
import { newProgram, shownOptions } from "../docs/generators/commands.mjs";
import { project, repository } from "../harness.mjs";

const { commands } = newProgram();
const helpText = async (...words) => (await project().run([...words, "--help"])).stdout;
const headingsOf = (text) => text.match(/^[A-Z][\w ]*:$/gm);

test("the help groups the commands by job, and says how to start and where the manual is", async () => {
  const text = await helpText();
  expect(text).toMatch(/^ {2}wiretrial check -- node server\.js .*\n {2}wiretrial init -- node server\.js /m);
  expect(text).toMatch(/^Write and run tests:\n {2}init +Write a config/m);
  expect(text).toMatch(/^Test a server without writing tests:\n {2}check /m);
  expect(headingsOf(text)).not.toContain("Commands:");
  expect(text).toContain(join(repository, "docs/README.md"));
  expect(text).toContain(join(repository, "docs/coding-agents.md"));
});

test("a command's help has its own flags first, then the shared ones, then examples", async () => {
  const text = await helpText("run");
  expect(headingsOf(text)).toEqual(["Arguments:", "Options:", ...Object.values(FLAG_GROUPS), "Examples:"]);
  expect(text).toContain("  # Run all suites\n  wiretrial run\n");
  expect(text).toContain(join(repository, "docs/reference/running.md"));
  expect(text).not.toMatch(/--watched|For coding agents/);
});

test("`help` and a misspelt command know the commands of every group", async () => {
  expect((await project().run(["help", "clean"])).stdout).toBe(await helpText("clean"));
  expect((await project().run(["claen"])).stderr).toContain("Did you mean clean?");
});

test.for(commands)("$name has one to three examples, a page, and whole sentences", ({ name, command }) => {
  const { examples, page } = helpOf.get(command);
  expect([1, 2, 3]).toContain(examples.length);
  for (const [, line] of examples) expect(`${line} `).toContain(`wiretrial ${name} `);
  expect(existsSync(join(repository, "docs/reference", page))).toBe(true);
  for (const { description } of [...command.registeredArguments, ...shownOptions(command)])
    expect(description).toMatch(/^[A-Z].* .*\.$/);
});

test("a flag has one meaning and one placeholder in every command", () => {
  const uses = commands.flatMap(({ command }) => shownOptions(command));
  // The first sentence is the meaning. Later sentences may say how the flag applies to one command.
  const meaningOf = ({ flags, description }) => `${flags}: ${description.split(/(?<=\.) (?=\S)/)[0]}`;
  const shared = groupBy(uses, ({ long }) => long).filter(({ length }) => length > 1);
  expect(shared.map(([{ long }]) => long)).toEqual(expect.arrayContaining(["--timeout", "--save", "--verbose"]));
  expect(shared.map((same) => [...new Set(same.map(meaningOf))]).filter(({ length }) => length > 1)).toEqual([]);
});

test.for([
  ["hosts", "--protocol"],
  ["record", "--protocol"],
])("the help of %s does not offer %s, which has no effect there", async ([name, flag]) => {
  const text = await helpText(...name.split(" "));
  expect(text).toMatch(/^ {2}--strict /m);
  expect(text).not.toMatch(new RegExp(`^ {2}${flag} `, "m"));
});

test.for(["report", "inspect", "clean", "rules"])("%s rejects words after --, which it cannot use", async (name) => {
  expect(await project().run([name, "--", "node", "server.js"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`\`${name}\` starts no server`),
  });
});

test("a flag that only `auth` takes is rejected by its real name after a subcommand", async () => {
  expect(await project().run(["auth", "logout", "--user-config", "a=b"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("unknown option '--user-config'"),
  });
});
