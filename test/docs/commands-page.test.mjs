import { split } from "shlex";
import { expect, test } from "vitest";
import { commandsPage, newProgram } from "./generators/commands.mjs";
import { marked } from "./manual.mjs";

// `npm run docs` writes the page.
test("the page of commands is generated from the commands", async () => {
  await expect(commandsPage()).toMatchFileSnapshot("../../docs/reference/commands.md");
});

const examples = marked("docs/reference/commands.md", "help").flatMap((block) => block.match(/^wiretrial .*/gm));

/** Parses a line with the real program, and returns the name of the command that would run. */
async function commandOf(line) {
  const words = split(line).slice(1);
  const { program, commands } = newProgram();
  let chosen;
  for (const { name, command } of commands)
    command.action(() => {
      chosen = name;
    });
  await program.parseAsync(words.includes("--") ? words.slice(0, words.indexOf("--")) : words, { from: "user" });
  return chosen;
}

test.for(examples)("the example `%s` is valid", async (line) => {
  expect(`${line} `).toContain(`wiretrial ${await commandOf(line)} `);
});

test("an example with a wrong flag or value would be noticed", async () => {
  await expect(commandOf("wiretrial run --seed 1")).rejects.toThrow("unknown option");
  await expect(commandOf("wiretrial load --duration 5")).rejects.toThrow("is invalid");
});
