import type { Json } from "../../core/json.js";
import { count, shortList } from "../../core/text.js";
import { withinTimeLimit } from "../../core/time-limit.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { type Term, UndecidableSchema } from "../../protocol/schema-document.js";
import { subschemasOf } from "../../protocol/schema-walk.js";
import { behavioralChanges, type ChangeDetail } from "../change.js";
import { type Remark, remarksOn } from "./annotation-changes.js";
import { withTagsRequired } from "./discriminators.js";
import type { Gap } from "./gap.js";
import { createComparer } from "./inclusion.js";
import { judge, type Role } from "./judge.js";
import { openDocument } from "./open-document.js";

/** For one schema. The step limit is the same on every machine. The time limit is for a pattern that never finishes. */
export const BUDGET = { steps: 500_000, seconds: 10 };

/** Keywords that no validator reads. */
const ANNOTATION_KEYWORDS = ["title", "description", "default", "examples", "deprecated", "$comment"];

const SMALL_SCHEMA = 4000;
const MAY_RUN_AWAY = /"(pattern|patternProperties|format|\$dynamicRef|\$recursiveRef)"/;
const IN_DEFINITIONS = /^#\/(\$defs|definitions)\//;

class OverBudget extends Error {}

/** Every difference in meaning between two versions of a schema. */
export function compareSchemas(before: Json, after: Json, role: Role, budget = BUDGET): ChangeDetail[] {
  if (canonicalJson(before) === canonicalJson(after)) return [];
  let left = budget.steps;
  const spend = (steps = 1) => {
    left -= steps;
    if (left < 0) throw new OverBudget();
  };
  let [unsafeGaps, remarks, safeGaps]: [Gap[], Remark[], Gap[]] = [[], [], []];
  const unread = new Set<string>();
  const limited = needsTimeLimit(before) || needsTimeLimit(after) ? withinTimeLimit : (work: () => void) => work();
  try {
    limited(() => {
      const [old, now] = withTagsRequired(before, after).map((schema) => {
        const document = openDocument(schema, spend);
        for (const part of document.unread) unread.add(part);
        return document.root;
      }) as [Term, Term];
      const [narrower, wider] = role === "output" ? [now, old] : [old, now];
      const type = role === "output" ? undefined : "object";
      const { gaps } = createComparer(true, role === "output" ? [] : [old, now]);
      unsafeGaps = gaps([narrower], [wider], type);
      remarks = remarksOn(old, now);
      safeGaps = gaps([wider], [narrower], type);
    }, budget.seconds * 1000);
  } catch (error) {
    remarks.push({ path: "", kind: "undecidable", reason: whyUndecided(error, budget) });
  }
  const obstacle = unread.size > 0 ? `the validator cannot read ${shortList([...unread], 2)}` : undefined;
  const all = judge(unsafeGaps, remarks, safeGaps, role, obstacle);
  const distinct = [...new Map(all.map((each) => [`${each.message} ${each.evidence}`, each])).values()];
  if (!distinct.some(({ verdict }) => verdict === "unproved") || !differOnlyInAnnotations(before, after))
    return distinct;
  const worded = distinct.filter(({ verdict }) => verdict === "behavioral");
  return worded.length > 0 ? worded : behavioralChanges(role, before, after);
}

/**
 * A time limit starts a thread, which takes longer than comparing a small schema. The step limit is enough for a small schema
 * with no regular expression and no chain of references, because each step is then short.
 */
function needsTimeLimit(whole: Json): boolean {
  const text = canonicalJson(whole);
  if (text.length > SMALL_SCHEMA || MAY_RUN_AWAY.test(text)) return true;
  return subschemasOf(whole).some(
    ({ schema: { $ref }, path }) =>
      $ref !== undefined && (IN_DEFINITIONS.test(`#/${path[0]}/`) || !IN_DEFINITIONS.test(`${$ref}`)),
  );
}

/** A change of annotations alone is safe, even in a schema that is too hard to compare. */
function differOnlyInAnnotations(...schemas: [Json, Json]): boolean {
  const [before, after] = schemas.map((whole) => {
    const copy: Json = JSON.parse(JSON.stringify(whole));
    for (const { schema } of subschemasOf(copy)) for (const keyword of ANNOTATION_KEYWORDS) delete schema[keyword];
    return canonicalJson(copy);
  });
  return before === after;
}

function whyUndecided(error: unknown, { steps, seconds }: typeof BUDGET): string {
  if (error instanceof UndecidableSchema) return error.message;
  if (error instanceof OverBudget) return `comparing it takes more than ${count(steps, "step")}`;
  if (error instanceof RangeError) return "it nests too deep, or its $refs form a loop that never reaches a schema";
  if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT")
    return `comparing it takes more than ${seconds} s`;
  throw error;
}
