import { HOST_NAME } from "../core/events.js";
import type { Group, Test } from "../runner/group.js";
import { openingsOf } from "./openings.js";
import { testId } from "./plan.js";
import type { Opening } from "./server.js";
import { openSession, type ServerPlan, type Session } from "./session.js";

interface CommandTest<Shared> extends Pick<Test<Shared>, "skip" | "run"> {
  name: string;
  /** The line that runs this test alone, if there is one. */
  rerun?(revision?: string): string;
}

/** The tests of a command that has no suite, once in each revision. Those of a revision share a server, and what `share` gives. */
export function commandGroups<Shared>(
  command: string,
  plan: Omit<ServerPlan, "rerun"> & Partial<ServerPlan>,
  tests: CommandTest<Shared>[],
  share: (session: Session, opening: Opening) => Shared,
): Group<Shared>[] {
  const policy = { rules: plan.settings.rules, strict: plan.strict };
  let order = 0;
  return openingsOf(plan.settings).map((opening) => {
    const { revision } = opening;
    const infoOf = (name: string, rerun = plan.rerun) => ({
      id: testId(command, name, revision),
      name,
      order: order++,
      revision,
      rerun: rerun?.(revision),
    });
    const sessionPlan = { ...plan, name: command, suite: command, opening, steps: [] };
    return {
      host: { info: infoOf(HOST_NAME), policy },
      open: async (stage) => share(await openSession(stage, sessionPlan), opening),
      tests: tests.map(({ name, rerun, skip, run }) => ({ info: infoOf(name, rerun), policy, skip, run })),
    };
  });
}
