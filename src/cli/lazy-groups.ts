// A planned test takes about 50 times the memory of its text. So a large run keeps the plans of its first files only, and plans
// each later file a second time when its turn comes.

import { InvalidInput, NoVerdict } from "../core/errors.js";
import { count } from "../core/text.js";
import type { Group, LazyGroup } from "../runner/test-group.js";
import type { TestSpec } from "../runner/test-run.js";
import { limitHeapGrowth } from "./heap-growth.js";
import type { PlannedFile } from "./plan-suites.js";

/** Returns a function that takes each planned file in turn. It keeps plans until it has seen `keptTests` tests. */
export function lazyGroups(keptTests: number): (file: PlannedFile) => LazyGroup[] {
  let seen = 0;
  return ({ groups, planAgain }) => {
    const isKept = seen < keptTests;
    if (!isKept) limitHeapGrowth();
    const take = groupTaker(isKept ? async () => groups : planAgain);
    return groups.flatMap(({ lock, tests: [first], tests: { length } }, index) => {
      seen += length;
      return first ? lazyGroup(take, index, lock, length, { info: first.info, policy: first.policy }) : [];
    });
  };
}

/** Hands each group over once, and keeps no reference to it. */
function groupTaker(plan: (() => Promise<Group[]>) | undefined) {
  let waiting: Promise<(Group | undefined)[]> | undefined;
  return async (index: number): Promise<Group | undefined> => {
    waiting ??= plan?.();
    plan = undefined;
    const groups = (await waiting) ?? [];
    const group = groups[index];
    groups[index] = undefined;
    return group;
  };
}

function lazyGroup(
  take: ReturnType<typeof groupTaker>,
  index: number,
  lock: string | undefined,
  size: number,
  first: TestSpec,
): LazyGroup {
  const load = async () => (await take(index)) as Group;
  return { lock, size, load: () => load().catch((error: unknown) => erroredGroup(first, size, error)) };
}

/** A file was valid, but something that it needs has gone since, such as its template. Its first test says so. */
function erroredGroup(first: TestSpec, size: number, error: unknown): Group {
  const [problem] = error instanceof InvalidInput ? error.problems : [];
  const cause = problem
    ? new NoVerdict(
        `${count(size, "test")} could not run, because something changed during the run: ${problem.message}`,
        {
          fix: problem.fix,
          location: problem.location,
        },
      )
    : error;
  return { open: async () => {}, tests: [{ ...first, run: () => Promise.reject(cause) }] };
}
