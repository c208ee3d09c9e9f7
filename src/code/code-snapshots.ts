import { relative } from "node:path";
import type { Project } from "../config/project.js";
import { show } from "../core/text.js";
import { withPortableVariables } from "../server/portable-values.js";
import type { Session } from "../server/session.js";
import type { TestContext } from "../steps/test-context.js";
import { Snapshots } from "../suite/snapshots.js";

const files = new Map<string, Snapshots>();

/** The snapshots of a test file. No single call knows all of their names, so none is ever removed as unused. */
export function snapshotsBeside(file: string, { cwd, env, limits }: Project): Snapshots {
  const snapshots =
    files.get(file) ?? new Snapshots({ file, shown: relative(cwd, file) }, env.WIRETRIAL_UPDATE === "1", limits);
  files.set(file, snapshots);
  return snapshots;
}

/** Calls in code have no step numbers, so a snapshot is named after its test and what was sent. */
export function snapshotsOfTest(
  { file, name }: { file?: string; name: string },
  session: Session,
  project: Project,
): TestContext["snapshot"] {
  if (file === undefined) return undefined;
  const calls = new Map<string, unknown[]>();
  const { environment } = session;
  return (step, observation, passed, ignore) => {
    const { subject, arguments: sent } = step.kind.describe(step.fields);
    const shown =
      sent === undefined
        ? ""
        : ` ${show(project.redactor.value(withPortableVariables(sent, environment.variables.bindings.builtIn)), 80)}`;
    const title = project.redactor.text(`${name} › ${subject}${shown}`);
    const same = calls.get(title) ?? [];
    calls.set(title, same);
    const repeat = same.indexOf(step) + 1 || same.push(step);
    const snapshots = snapshotsBeside(file, project);
    const unmet = snapshots.compare(
      repeat === 1 ? title : `${title} (${repeat})`,
      observation,
      session,
      passed,
      ignore,
    );
    snapshots.save();
    return unmet;
  };
}
