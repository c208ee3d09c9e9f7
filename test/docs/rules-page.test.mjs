import { expect, test } from "vitest";
import { specPage } from "../../src/protocol/revisions.js";
import { limitsOf, RULE_GROUPS, RULES } from "../../src/rules/catalog.js";
import { project } from "../harness.mjs";
import { CHECKED, UNCHECKED } from "../rules/musts.mjs";

function section(rule) {
  const { id, severity, summary, fix, source } = rule;
  const limits = limitsOf(rule).map(
    ({ host, terms, source, date }) =>
      `- \`${host}\`${terms && `: \`${terms}\``} (${date ? `[${date}](${source})` : source})`,
  );
  return [
    `### ${id}`,
    `**${severity}.** ${summary}`,
    `Fix: ${fix}${source ? ` ([source](${source}))` : ""}`,
    limits.join("\n"),
  ];
}

// `npm run docs` writes the page.
test("the rules page is generated from the rules", async () => {
  const head = [
    "# Rules",
    "<!-- Generated from src/rules by `npm run docs`. -->",
    "A rule is a check that wiretrial makes without you writing an expectation. This page lists every rule with its default severity and\nits usual fix. [The MUSTs](musts.md) maps the specification to these rules. For help with a message, see\n[Troubleshooting](../guides/troubleshooting.md).",
    "There are three severities:",
    [
      "- An **error** is a certain fault that makes a real client crash, hang, lose data or get a wrong answer. Leaking a secret is an error too,\n  and so is serving a request that must be rejected. An error fails the test.",
      "- A **warning** is a violation of any other MUST or SHOULD, a fault that breaks one named host, or a fault that is not certain. A warning\n  fails the test only under `--strict`.",
      "- A **note** is for information. It does not fail the test.",
    ].join("\n"),
    "Change a severity with `--rule ID=off|note|warning|error`, or under `rules` in the config. In a terminal, `wiretrial rules` lists the rules,\nand `wiretrial rules ID` explains one.",
  ];
  const parts = [...head, ...RULE_GROUPS.flatMap(({ title, rules }) => [`## ${title}`, ...rules.flatMap(section)])];
  await expect(`${parts.filter(Boolean).join("\n\n")}\n`).toMatchFileSnapshot("../../docs/reference/rules.md");
});

/** Padded as the formatter pads it, so that formatting leaves the page as it is. */
function table(head, ...rows) {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((cells) => cells[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

const pageLink = (page) => `[${page}](${specPage("2026-07-28", page)})`;

function mustRow([must, rule, ...proofs]) {
  expect(RULES.map(({ id }) => id)).toContain(rule);
  const isWatched = RULE_GROUPS[0].rules.some(({ id }) => id === rule);
  const distinct = (pick) => [...new Set(proofs.map(pick))].join(" or ");
  const where = ({ scenario }) =>
    ["check", "fuzz"].includes(scenario) && !isWatched ? `\`${scenario}\`` : "any command";
  return [must, `[${rule}](rules.md#${rule})`, distinct(({ severity }) => severity), distinct(where)];
}

test("the page of MUSTs is generated from the table that is tested", async () => {
  const parts = [
    "# The MUSTs of 2026-07-28",
    "<!-- Generated from test/rules/musts.mjs by `npm run docs`. -->",
    `This page lists what the specification requires of a server, and the [rule](rules.md) that checks each requirement. wiretrial checks\n${Object.values(CHECKED).flat().length} requirements, and [does not check ${UNCHECKED.length}](#not-checked). A rule also applies in each older revision that has the same requirement.`,
    "The list is model-labelled. Repeated requirements are merged, and [authorization](auth.md) is left out. For each checked requirement,\nwiretrial's own tests break it in a fixture server and expect the rule to report it.",
    '"Any command" means that the rule checks the messages of whichever command you run. `check` does not run your tools, so you need a suite\nor `fuzz` to check a requirement on a tool\'s reply.',
    ...Object.entries(CHECKED).flatMap(([page, musts]) => [
      `## ${pageLink(page)}`,
      table(["Requirement", "Rule", "Severity", "Checked in"], ...musts.map(mustRow)),
    ]),
    "## Not checked",
    table(["Page", "Requirement", "Why not"], ...UNCHECKED.map(([page, ...rest]) => [pageLink(page), ...rest])),
  ];
  await expect(`${parts.join("\n\n")}\n`).toMatchFileSnapshot("../../docs/reference/musts.md");
});

test("`wiretrial rules` lists them all, and explains one with its hosts", async () => {
  const listed = (await project().run(["rules"])).stdout.match(/(?<=^ {2})\S+/gm);
  expect(listed).toEqual(RULES.map(({ id }) => id));
  expect((await project().run(["rules", "tool-count"])).stdout).toMatch(
    /^tool-count \(warning\)\n.*vscode: most: 128 \(https:.*2026-02\)/s,
  );
});
