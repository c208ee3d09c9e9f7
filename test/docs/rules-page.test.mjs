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
    "An **error** is certain, and makes a real client crash, hang, lose data or get a wrong answer. Leaking a secret is one too, and so is\nserving what must be refused. A **warning** is any other MUST or SHOULD, breaks one named host, or is not certain. A **note** is\nworth knowing. Errors fail a test, and under `--strict` warnings do too. [The MUSTs](musts.md) maps the specification to these rules.",
    "Change a severity with `--rule ID=off|note|warning|error`, or under `rules`. `wiretrial rules [ID]` prints this page.",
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
    `The specification's requirements on a server, with repeats merged, and the [rule](rules.md) that checks each. ${Object.values(CHECKED).flat().length} are checked,\nand [${UNCHECKED.length} are not](#not-checked). The list is model-labelled, and leaves out [authorization](auth.md). The tests break each checked one\nin a fixture server, and expect its rule. A rule also applies in each older revision that has the requirement.`,
    "A rule for any command judges the messages that the command causes. `check` runs no tool, so what only a tool's reply can break\nneeds a suite or `fuzz`.",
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
