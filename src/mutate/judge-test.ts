import type { Finding } from "../core/finding.js";
import type { Mutants } from "../core/mutation.js";
import { count } from "../core/text.js";
import { findingOf } from "../rules/rule.js";
import { weakTest } from "../rules/test-quality.js";
import { compareReplies, describe } from "./describe-mutant.js";
import { type MutantResult, replay } from "./judge-mutant.js";
import { mutantsOf } from "./mutants.js";
import { LARGEST_REPLY, type Recorded, subjectOf } from "./step-recorder.js";
import { type Survivor, suggest } from "./suggest-expectation.js";
import { exemptionOf } from "./weak-test-exemption.js";

const MAX_EXAMPLES = 10;

type Judged = Survivor & { verdict: MutantResult };

/** Tests each reply of a test against its mutants. `others` maps a step to the steps whose replies can replace its own. */
export function judgeTest(
  steps: Recorded[],
  others: Map<Recorded, Recorded[]>,
): { mutants: Mutants; finding?: Finding } {
  const untouched = new Set<string>();
  const judged = steps.flatMap((recorded): Judged[] => {
    const { request, tooLarge } = recorded;
    if (!request) return [];
    if (tooLarge) {
      untouched.add(`a reply of ${subjectOf(recorded)} has more than ${count(LARGEST_REPLY, "character")}`);
      return [];
    }
    const mutants = mutantsOf(recorded, request, others.get(recorded) ?? []);
    return mutants.map((mutant) => ({ recorded, mutant, verdict: replay(recorded, mutant.reply) }));
  });
  if (!steps.some(({ request }) => request)) untouched.add("no step gets a reply from the server");
  const scored = (verdict: MutantResult) => judged.filter((each) => !each.mutant.probe && each.verdict === verdict);
  const accepted = scored("accepted");
  const changes = judged.filter(({ mutant }) => mutant.changesValue);
  const [first, ...rest] = accepted.filter(({ mutant }) => mutant.changesValue);
  const suspect = first !== undefined && !changes.some(({ verdict }) => verdict === "caught");
  const undecided = changes.some(({ verdict }) => verdict === "undecided");
  const excuse = suspect ? exemptionOf(steps, undecided) : undefined;
  const mutants = {
    caught: scored("caught").length,
    accepted: accepted.length,
    undecided: scored("undecided").length,
    examples: accepted.slice(0, MAX_EXAMPLES).map(describe),
    excuse,
    untouched: untouched.size > 0 ? [...untouched] : undefined,
  };
  return { mutants, finding: suspect && !excuse ? weakness([first, ...rest]) : undefined };
}

function weakness(survivors: [Survivor, ...Survivor[]]): Finding {
  const { fix, ...shown } = suggest(survivors);
  const { step, context, test } = shown.recorded;
  const place = context.definition?.place;
  return findingOf(weakTest, {
    subject: subjectOf(shown.recorded),
    message: `it catches no changed value, and accepts ${describe(shown)}`,
    // One test is one finding, in however many revisions and sets of `each` it runs.
    variant: `${test.info.file} ${place?.path}`,
    location: place?.locate(),
    step: step.label,
    evidence: compareReplies(shown),
    fix,
  });
}
