import { relative } from "node:path";
import { InvalidInput, type Problem } from "../core/errors.js";
import { refuseRegExp, toRegExp } from "../core/operators.js";
import { inert } from "../report/paint.js";
import { countTests, type Group } from "../runner/group.js";
import type { Run } from "../runner/run.js";
import { checkGlobalUses } from "../suite/check-uses.js";
import { SUITE_PATTERN } from "../suite/files/discover.js";
import type { Place } from "../suite/files/place.js";
import { GlobalSetup } from "../suite/global-setup.js";
import type { HeadStart } from "../suite/head-start.js";
import type { Observer } from "../suite/observer.js";
import { checkLayer, parseSuite } from "../suite/parse-suite.js";
import { type Planning, planSuite } from "../suite/plan.js";
import { Bill } from "../suite/plan-agent.js";
import type { Project } from "../suite/project.js";
import { registerUncheckedSecrets } from "../suite/secrets.js";
import type { Layer } from "../suite/settings.js";
import { Snapshots } from "../suite/snapshots.js";
import { DEFAULT_WORKERS, execute } from "./execute.js";
import { rerunLine } from "./flags.js";
import type { Invocation, RunFlags } from "./program.js";

export type SuiteCommand = "run" | "mutate";

interface Loaded {
  command: SuiteCommand;
  project: Project;
  over: Layer[];
  suites: { place: Place; lines: number[] }[];
  /** Of files that could not be read. */
  problems: Problem[];
  /** The first suite's server. */
  headStart?: HeadStart;
}

/** Validates every file, and only then runs any. */
export async function runSuites(
  { command, project, over, suites, problems, headStart }: Loaded,
  flags: RunFlags,
  invocation: Invocation,
) {
  const layers = [...project.config, ...over];
  const stopIfInvalid = () => {
    if (problems.length === 0) return;
    for (const { place } of [...layers, ...suites]) registerUncheckedSecrets(place.value, project.redactor);
    throw new InvalidInput(...problems.slice(0, 1000));
  };
  for (const layer of layers) checkLayer(layer, problems);
  const badGrep = flags.grep && refuseRegExp(flags.grep);
  if (badGrep) problems.push({ message: `--grep: expected ${badGrep}` });
  const parsed = suites.map(({ place, lines }) => ({ suite: parseSuite(place, project.cwd, problems), lines }));
  stopIfInvalid();

  const strict = flags.strict ?? false;
  const global = new GlobalSetup(project, over, strict);
  problems.push(...checkGlobalUses(project, global));
  const observer = await observerOf(command, flags);
  const planning: Planning = {
    project,
    global,
    over,
    problems,
    planned: 0,
    strict,
    under: [],
    bill: flags.live ? new Bill() : undefined,
    observer,
    snapshots: (source, names) => new Snapshots(source, flags.update ?? false, names),
    rerun: (path, revision) =>
      rerunLine([command, path.startsWith("-") ? `./${path}` : path], flags, invocation, revision),
  };
  const grep = flags.grep ? new RegExp(toRegExp(flags.grep), "i") : undefined;
  let groups: Group[] = [];
  for (const [index, { suite, lines }] of parsed.entries()) {
    const selection = { lines, grep, tags: flags.tag ?? [] };
    groups = groups.concat(await planSuite(suite, selection, planning, index === 0 ? headStart : undefined));
  }
  stopIfInvalid();
  if (planning.bill) process.stderr.write(`${inert(project.redactor.text(planning.bill.text))}\n`);

  const planned = countTests(groups);
  if (planned === 0) process.stderr.write(`No tests found: ${whyNone(parsed.length, flags, project)}.\n`);
  const options = { workers: flags.workers ?? DEFAULT_WORKERS, bail: flags.bail };
  const perform = async (run: Run) => {
    await run.groups(groups, options);
    if (!run.signal.aborted) await observer?.conclude(run);
  };
  return execute({ command, planned, perform }, planning, flags, invocation);
}

async function observerOf(
  command: SuiteCommand,
  { coverage, minCoverage, minScore }: RunFlags,
): Promise<Observer | undefined> {
  if (command === "mutate") return (await import("../mutate/mutate.js")).mutationObserver(minScore);
  if (!coverage && minCoverage === undefined) return undefined;
  return (await import("../suite/coverage/observer.js")).coverageObserver(minCoverage);
}

function whyNone(suites: number, { grep, tag }: RunFlags, { cwd, root }: Project): string {
  if (suites === 0)
    return `there is no ${SUITE_PATTERN} file in the folders given, or by default below ${relative(cwd, root) || "this folder"}`;
  return grep !== undefined || tag ? "none matches --grep or --tag" : "the suites have none";
}
