import { randomInt } from "node:crypto";
import { resolve } from "node:path";
import { commandLine } from "../core/command-line.js";
import { Deadline } from "../core/deadline.js";
import { InvalidInput, NoVerdict } from "../core/errors.js";
import type { FuzzResult } from "../core/fuzz-events.js";
import { describeFileError } from "../environment/file-error.js";
import { openProject } from "../features.js";
import { type FuzzOutcome, fuzz } from "../fuzz/fuzz.js";
import { checkSavePath, saveSuite } from "../fuzz/save.js";
import { partOf } from "../fuzz/time-budget.js";
import { listenerLayer } from "../fuzz/url-listener.js";
import type { Run } from "../runner/run.js";
import { closingTest } from "../runner/test-run.js";
import { revisionChoicesOf } from "../server/revisions.js";
import { execute } from "./execute.js";
import { layersOf } from "./flags.js";
import { planStarts } from "./fuzz-starts.js";
import type { FuzzFlags, Invocation } from "./invocation.js";
import { DEFAULT_CASES, DEFAULT_MAX_MINUTES } from "./options.js";

/** `wiretrial fuzz`. */
export async function fuzzCommand(flags: FuzzFlags, invocation: Invocation): Promise<number> {
  const { tools, allTools, seed = randomInt(1e6), cases = DEFAULT_CASES, maxTime, save, config } = flags;
  const deadline = new Deadline(maxTime ?? DEFAULT_MAX_MINUTES * 60_000);
  const { cwd } = invocation;
  if (save !== undefined) checkSavePath(resolve(cwd, save), save);
  const over = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const words = [
    ...["fuzz", "--seed", `${seed}`],
    ...(tools ? ["--tools", tools.join(",")] : allTools ? ["--all-tools"] : []),
    ...(flags.cases ? ["--cases", `${cases}`] : []),
    ...(maxTime ? ["--max-time", `${maxTime / 1000}s`] : []),
    ...(flags.suites === false ? ["--no-suites"] : []),
  ];
  const { plan, starts, unused } = await planStarts(project, [...over, listenerLayer(cwd)], words, flags, invocation);
  const fuzzPlan = { ...plan, starts, tools, allTools, seed, cases };

  function saveFindings(run: Run, file: string, regressions: FuzzOutcome["regressions"]): FuzzResult["saved"] {
    try {
      if (regressions.length > 0) saveSuite(resolve(cwd, file), regressions, over, project, seed);
      const line = commandLine(["wiretrial", "run", file, ...(config ? ["--config", config] : [])]);
      return { file, tests: regressions.length, run: line };
    } catch (error) {
      closingTest(run.log, "--save", () => {
        throw new NoVerdict(`cannot write ${file}: ${describeFileError(error)}`);
      });
      return undefined;
    }
  }

  async function perform(run: Run): Promise<void> {
    const outcomes: FuzzOutcome[] = [];
    try {
      const revisions = revisionChoicesOf(plan.settings);
      for (const [index, revisionChoice] of revisions.entries()) {
        const share = partOf(deadline, 1 / (revisions.length - index));
        if (!run.signal.aborted) outcomes.push(await fuzz(run, fuzzPlan, revisionChoice, index, share));
      }
    } catch (error) {
      // The names in `--tools` can be checked only against the server, so this usage error comes after the run has begun.
      if (error instanceof InvalidInput) run.finish();
      throw error;
    }
    const regressions = outcomes.flatMap((each) => each.regressions);
    const saved = save === undefined ? undefined : saveFindings(run, save, regressions);
    const doubts = [...new Set([...unused, ...outcomes.flatMap((each) => each.doubts)])];
    run.log.add({ type: "fuzz", fuzz: { seed, tools: outcomes.flatMap((each) => each.tools), doubts, saved } });
  }

  return execute({ command: "fuzz", planned: 0, perform }, plan, flags, invocation);
}
