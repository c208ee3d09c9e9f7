import { helpOf } from "../../../src/cli/help.js";
import { createProgram } from "../../../src/cli/program.js";
import { FLAG_GROUPS } from "../../../src/cli/shared-flags.js";
import { Redactor } from "../../../src/core/redactor.js";
import { code, fenced, generatedPage, listed, pageLink } from "./markdown.mjs";

/** The real program, and each of its commands by its whole name, such as "contract diff". */
export function newProgram() {
  const silent = { write() {} };
  const program = createProgram({ argv: [], stdout: silent, stderr: silent, redactor: new Redactor() }, () => {});
  const below = (parent, names) =>
    parent.commands.flatMap((command) => {
      const path = [...names, command.name()];
      return [{ name: path.join(" "), command }, ...below(command, path)];
    });
  return { program, commands: below(program, []) };
}

export const shownOptions = (command) => command.options.filter(({ hidden }) => !hidden);

const anchorOf = (title) => `#${title.toLowerCase().replaceAll(" ", "-")}`;
const titleOf = (heading) => heading.replace(/:$/, "");

/** Help is plain text. On a page, the flags in it are code. */
const prose = (text) =>
  text.replace(/`[^`]*`|(?<=^|\s)(--[a-z][\w-]*|--(?=[ ,])|-vv?\b|'\$\{.*?\}'|\w+_\w+)/g, (all, word) =>
    word ? code(word) : all,
  );

function optionItem({ flags, description, argChoices }) {
  const choices = argChoices ? ` The choices are ${listed(argChoices.map(code))}.` : "";
  return `- ${code(flags)}: ${prose(description)}${choices}`;
}

/** Says which of the shared options a command takes. */
function sharedSentence(taken, groups) {
  const parts = groups.flatMap(({ title, options }) => {
    const link = `[${title.toLowerCase()}](${anchorOf(title)})`;
    const has = options.filter((option) => taken.some(({ long }) => long === option.long));
    const lacks = options.filter((option) => !has.includes(option)).map(({ long }) => code(long));
    if (lacks.length === 0) return `the ${link}`;
    if (lacks.length === 1 && has.length > 1) return `the ${link} (except ${lacks[0]})`;
    return has.map(({ long }) => `[${code(long)}](${anchorOf(title)})`);
  });
  return parts.length > 0 && `It takes ${listed(parts)}.`;
}

function section({ name, command }, groups) {
  const { examples, page } = helpOf.get(command);
  const shared = groups.flatMap(({ options }) => options).map(optionItem);
  const isShared = (option) => shared.includes(optionItem(option));
  const own = [
    ...command.registeredArguments.map((each) => `- ${code(each.name())}: ${prose(each.description)}`),
    ...shownOptions(command).flatMap((option) => (isShared(option) ? [] : optionItem(option))),
  ];
  const alsoTakes = sharedSentence(shownOptions(command).filter(isShared), groups);
  return [
    `## ${name}`,
    `${prose(command.description())} See ${pageLink(page)}.`,
    `Usage: ${code(`wiretrial ${name} ${command.usage()}`)}`,
    fenced("sh help", examples.map(([purpose, line]) => `# ${purpose}\n${line}`).join("\n\n")),
    own.join("\n"),
    alsoTakes && (own.length > 0 ? alsoTakes.replace("It takes", "It also takes") : alsoTakes),
  ];
}

export function commandsPage() {
  const { program, commands } = newProgram();
  const run = commands.find(({ name }) => name === "run").command;
  const groups = Object.values(FLAG_GROUPS).map((heading) => ({
    title: titleOf(heading),
    options: shownOptions(run).filter(({ helpGroupHeading }) => helpGroupHeading === heading),
  }));
  const overview = [...new Set(program.commands.map((command) => command.helpGroup()))].map((heading) => [
    heading,
    program.commands
      .filter((command) => command.helpGroup() === heading)
      .map((command) => `- [${code(command.name())}](${anchorOf(command.name())}): ${command.summary()}`)
      .join("\n"),
  ]);
  return generatedPage(
    "Commands",
    "src/cli",
    "This page lists every command and flag. `wiretrial COMMAND --help` prints the same text. If you are new, start with the\n[tutorial](../tutorial/first-tests.md).",
    "To name the server, end the line with `--` and the command that starts it, or use one of the [server options](#server-options).\nOtherwise, wiretrial uses the `server` in the suite or in `wiretrial.yaml`. The exit codes are in [running.md](running.md).",
    overview,
    commands.map((each) => section(each, groups)),
    "## Shared options",
    "A flag means the same in every command that takes it. Where a flag and a [setting](settings.md) set the same thing, the flag takes\nprecedence. The exception is `--timeout`, which does not override a test's or a step's own `timeout`.",
    groups.map(({ title, options }) => [`### ${title}`, options.map(optionItem).join("\n")]),
  );
}
