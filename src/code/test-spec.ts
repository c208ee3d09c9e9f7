import { basename } from "node:path";
import { portablePath } from "../core/portable-path.js";
import type { TestSpec } from "../runner/test-run.js";
import { testId } from "../runner/test-run.js";
import type { RevisionChoice } from "../server/revisions.js";
import type { ServerPlan } from "../server/session.js";
import type { WorkerEventLog } from "./worker-event-log.js";

export interface TestIdentity {
  name: string;
  suite: string;
  /** The absolute path of its file. */
  file?: string;
  line?: number;
  /** Why the test runner expects the test to fail, if it does. */
  fails?: string;
  /** Distinguishes tests of the same name in the same file. */
  key: string;
  revisionChoice: RevisionChoice;
}

export function specInCode(
  { project, settings, strict }: ServerPlan,
  processRun: WorkerEventLog,
  identity: TestIdentity,
): TestSpec {
  const { name, line, key, fails } = identity;
  const { revision } = identity.revisionChoice;
  const file = identity.file && portablePath(project.cwd, identity.file);
  // With several revisions, Vitest's name for a test ends in its revision, which reports add themselves.
  const label = ` [${revision}]`;
  const shown = name.endsWith(label) ? name.slice(0, -label.length) : name;
  const info = {
    id: testId(file, name, key, revision),
    name: shown,
    order: processRun.order++,
    file,
    line,
    revision,
    fails,
  };
  const fullName = file && identity.suite === basename(file) ? shown : `${identity.suite} > ${shown}`;
  return { info, fullName, policy: { rules: settings.rules, strict } };
}
