import { groupBy } from "../core/group-by.js";
import { scoreOf } from "../core/mutation.js";
import type { Report, ReportedTest } from "../core/report-builder.js";
import { count } from "../core/text.js";
import { titleOf } from "./failures.js";
import { inert, type Paint } from "./paint.js";
import { paragraphs } from "./text-blocks.js";

const MAX_TESTS = 10;

/** The verdict of `mutate`: where the tests are weakest, what was not judged, and the score. */
export function formatMutation({ command, mutation, tests, counts, status }: Report, paint: Paint): string[] {
  if (command !== "mutate" || status === "interrupted") return [];
  if (!mutation)
    return counts.failed + counts.errored > 0 ? ["Nothing was mutated: the suites must pass first.\n"] : [];
  const { score, caught, accepted, undecided } = mutation;
  const section = (title: string, lines: string[]) => (lines.length > 0 ? [paint("bold", title), ...lines] : []);
  const verdict = [
    paint(
      "bold",
      `Mutation score: ${score}% (${caught.toLocaleString("en-US")} of ${count(caught + accepted, "wrong reply", "wrong replies")} caught)`,
    ),
    ...(undecided > 0 ? [`  ${undecided} more could be checked only by the live server, and are not counted.`] : []),
  ];
  const skipped = (test: ReportedTest) => (test.status === "skipped" ? [`skipped: ${test.reason}`] : []);
  const text = paragraphs(
    section("Lowest scores", lowestLines(tests, paint)),
    section(
      "Caught no changed value, but may be sound",
      reasonLines(tests, ({ mutants }) => [mutants?.excuse ?? []].flat(), paint),
    ),
    section(
      "Not mutated",
      reasonLines(tests, (test) => test.mutants?.untouched ?? skipped(test), paint),
    ),
    score === undefined ? [] : verdict,
  );
  return text ? [text] : [];
}

function lowestLines(tests: ReportedTest[], paint: Paint): string[] {
  const entries = tests.flatMap((test) => {
    const { mutants } = test;
    if (!mutants?.accepted) return [];
    const score = scoreOf(mutants) ?? 0;
    const tally = paint("dim", `(${mutants.caught} of ${mutants.caught + mutants.accepted})`);
    const example = paint("dim", `accepts ${inert(mutants.examples[0] ?? "")}`);
    return { score, text: `  ${`${score}%`.padStart(5)}  ${titleOf(test)} ${tally}\n         ${example}` };
  });
  return firstOf(
    entries.sort((a, b) => a.score - b.score).map(({ text }) => text),
    "  ",
  );
}

/** Each reason once, above the tests that it applies to. */
function reasonLines(tests: ReportedTest[], reasonsOf: (test: ReportedTest) => string[], paint: Paint): string[] {
  const entries = tests.flatMap((test) => reasonsOf(test).map((reason) => ({ test, reason })));
  return groupBy(entries, ({ reason }) => reason).flatMap((same) => [
    `  ${inert(same[0].reason)}`,
    ...firstOf(
      same.map(({ test }) => `    ${paint("dim", titleOf(test))}`),
      "    ",
    ),
  ]);
}

function firstOf(lines: string[], indent: string): string[] {
  const more = lines.length - MAX_TESTS;
  return more > 0 ? [...lines.slice(0, MAX_TESTS), `${indent}and ${more} more; --reporter json has them all`] : lines;
}
