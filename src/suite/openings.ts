import { at, listAt } from "../core/json.js";
import { has, REVISIONS, type Revision } from "../protocol/revisions.js";
import type { Opening } from "./server.js";
import type { Settings } from "./settings.js";
import { flatten, type Step } from "./step.js";

/** The revisions in which a test runs. */
export function openingsOf({ protocol }: Settings): Opening[] {
  if (protocol === undefined) return [{}];
  const named = [protocol].flat();
  const all = named.includes("all");
  return REVISIONS.filter((revision) => all || named.includes(revision)).map((revision) => ({
    revision,
    optional: !named.includes(revision),
  }));
}

/** Why steps cannot run in a revision, if they cannot. */
export function lackedBy(revision: Revision | undefined, steps: Step[]): string | undefined {
  if (revision === undefined) return undefined;
  const fields = flatten(steps).map((step) => step.fields);
  if (!has(revision, "tasks") && fields.some(({ task }) => task === true)) return `${revision} has no tasks`;
  const elicits = fields.some(({ answer }) => listAt(answer).some((each) => at(each, "elicitation")));
  return elicits && !has(revision, "elicitation") ? `${revision} has no elicitation` : undefined;
}
