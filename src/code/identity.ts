import { relative } from "node:path";
import type { TestInfo } from "../core/events.js";
import { Trial } from "../runner/trial.js";
import { testId } from "../suite/plan.js";
import type { Opening } from "../suite/server.js";
import type { CodePlan } from "./plan-code.js";
import type { ProcessRun } from "./process-run.js";

export interface Identity {
  name: string;
  suite: string;
  /** The absolute path of its file. */
  file?: string;
  line?: number;
  /** Tells it from other tests of the same name in the same file. */
  key: string;
  opening: Opening;
}

export function trialOf(
  { project, settings, strict }: CodePlan,
  joined: ProcessRun,
  identity: Identity,
  implicit = false,
): Trial {
  const {
    name,
    line,
    key,
    opening: { revision },
  } = identity;
  const file = identity.file && relative(project.cwd, identity.file);
  const info: TestInfo = { id: testId(file, name, key, revision), name, order: joined.order++, file, line, revision };
  return new Trial(joined.run.log, info, { rules: settings.rules, strict }, implicit);
}
