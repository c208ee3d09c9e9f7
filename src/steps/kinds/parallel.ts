import { stepList } from "../../config/schema-parts.js";
import type { Variables } from "../../config/variables.js";
import { TestFailed } from "../../core/errors.js";
import { withEvidence } from "../../core/finding.js";
import { groupBy } from "../../core/group-by.js";
import { textAt } from "../../core/json.js";
import { clip, count, shortList } from "../../core/text.js";
import type { Observation } from "../../expectations/observation.js";
import { nameOfCaller } from "../connection-of.js";
import { defineStep, type Step } from "../step.js";

export const parallelStep = defineStep({
  key: "parallel",
  shape: {
    parallel: stepList.min(1).describe("Runs these steps at the same time. `data` is the list of their `data`."),
  },
  describe: () => ({ subject: "parallel" }),
  async run(_, { step, variables, runChild }) {
    const children = (step.children ?? []).map((child) =>
      runChild({ ...child, timeout: child.timeout ?? step.timeout }),
    );
    // Every one is awaited and judged, whichever fails first.
    const outcomes = await Promise.allSettled(children);
    const failures = outcomes.flatMap((each) =>
      each.status === "rejected" && each.reason instanceof TestFailed ? each.reason : [],
    );
    if (failures[0]) {
      const overlap = `${count(children.length, "step")} ran at the same time, and ${failures.length} failed. They were ${describeSteps(step.children ?? [], variables)}`;
      const findings = failures.flatMap((failure) => failure.findings);
      throw new TestFailed(
        failures[0].message,
        findings.map((each) => withEvidence(each, overlap)),
      );
    }
    return observeTogether(await Promise.all(children));
  },
});

/** Such as `get_note as ada (5 times), delete_note as bob`. */
function describeSteps(steps: Step[], variables: Variables): string {
  const names = steps.map(({ kind, fields, as, vars }) => {
    const name = `${textAt(fields, kind.key) ?? kind.key}${as === undefined ? "" : ` as ${nameOfCaller(as)}`}`;
    return clip(variables.with({ ...variables.vars, ...vars }).lenient.text(name), 60);
  });
  return shortList(
    groupBy(names, (name) => name).map(([name, ...more]) =>
      more.length > 0 ? `${name} (${more.length + 1} times)` : name,
    ),
  );
}

export function observeTogether(all: Observation[]): Observation {
  return {
    text: all.map(({ text }) => text).join("\n"),
    data: all.map(({ data }) => data ?? null),
    result: all.map(({ result }) => result ?? null),
  };
}
