import { Skipped } from "../../core/errors.js";
import type { Group } from "../../runner/group.js";
import { openingsOf } from "../../suite/openings.js";
import { testId } from "../../suite/plan.js";
import { openSession, type ServerPlan } from "../../suite/session.js";
import type { Site } from "../../suite/site.js";
import { Examiner } from "./examiner.js";
import { rowsOf, valid } from "./rows.js";
import type { Source } from "./source.js";

/** One test for each row, in each revision. They share a server. */
export function planMatrix(
  plan: Omit<ServerPlan, "rerun"> & Partial<ServerPlan>,
  kind: "oauth" | "api-key",
  sourceOf: (site: Site) => Source,
  supports?: readonly string[],
): Group<Examiner>[] {
  const { settings, strict } = plan;
  const policy = { rules: settings.rules, strict };
  let order = 0;
  return openingsOf(settings).map((opening) => {
    const { revision } = opening;
    const infoOf = (name: string) => ({
      id: testId("auth", name, revision),
      name,
      order: order++,
      revision,
      rerun: plan.rerun?.(revision),
    });
    return {
      host: { info: infoOf("start-up and shutdown"), policy },
      async open(stage) {
        const session = await openSession(stage, { ...plan, name: "auth", suite: "auth", opening, steps: [] });
        return new Examiner(session, opening, sourceOf(session.site), kind === "oauth");
      },
      tests: rowsOf(kind, supports).map((row) => ({
        info: infoOf(row.name),
        policy,
        async run(examiner) {
          if (row !== valid && examiner.laterMethods.length === 0) throw new Skipped(examiner.blocked);
          await examiner.door.open();
          await row.run(examiner).finally(() => examiner.door.dismiss());
        },
      })),
    };
  });
}
