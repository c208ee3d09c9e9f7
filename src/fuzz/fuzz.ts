import { Deadline } from "../core/deadline.js";
import { InvalidInput, NoVerdict, Skipped } from "../core/errors.js";
import type { FuzzResult } from "../core/fuzz-events.js";
import { formatPath, type JsonObject } from "../core/json.js";
import { count, messageOf, some } from "../core/text.js";
import type { RunContext } from "../runner/stage.js";
import { Trial } from "../runner/trial.js";
import { testId } from "../suite/plan.js";
import type { Opening } from "../suite/server.js";
import type { ServerPlan } from "../suite/session.js";
import { campaign, type Progress } from "./campaign.js";
import { Explorer } from "./explorer.js";
import { randomOf } from "./input/random.js";
import { slotBelow } from "./input/slot.js";
import { inventor } from "./input/words.js";
import { callsOf, type Fault } from "./moves.js";
import { type Replayed, Replayer } from "./replayer.js";
import { Rig } from "./rig.js";
import type { Regression } from "./save.js";
import { shrink } from "./shrink.js";
import { describeMoves, stepsOf } from "./steps.js";
import { type Allowed, chooseTools, targetOf } from "./targets.js";
import { type Budget, ToolRun } from "./tool-run.js";

export interface FuzzOptions extends Allowed, Budget {}

export interface Outcome extends Pick<FuzzResult, "tools" | "doubts"> {
  regressions: Regression[];
}

/** For all faults of a run together. Those that are left are reported as they were found. */
const SHRINKING_MS = 60_000;
/** One sighting of these may be chance: a write in the background, or a clock that ticked. */
const NEED_A_REPLAY = ["read-only-wrote", "omitted-arguments"];
const TESTS_PER_REVISION = 100_000;

/** Fuzzes a server in one revision. Each tool is a test, and all stay open until their faults have been shrunk. */
export async function fuzz(run: RunContext, plan: ServerPlan, opening: Opening, index: number, options: FuzzOptions) {
  const { revision } = opening;
  const policy = { rules: plan.settings.rules, strict: plan.strict };
  const trials = new Map<string, Trial>();
  const trialOf = (name: string, implicit = false) => {
    const order = index * TESTS_PER_REVISION + trials.size + Number(!implicit);
    const info = {
      id: testId("fuzz", `${implicit}`, name, revision),
      name,
      order,
      revision,
      rerun: plan.rerun(revision),
    };
    return new Trial(run.log, info, policy, implicit);
  };
  const host = trialOf("start-up and shutdown", true);
  const progress: Progress = (phase, detail) => run.log.add({ type: "progress", phase, detail });
  const outcome: Outcome = { tools: [], doubts: [], regressions: [] };
  const rig = new Rig(run, plan, opening);
  const runs: ToolRun[] = [];
  let explorer: Explorer | undefined;
  let stop: unknown;
  try {
    const connection = await rig.open();
    const tools = await connection.tools({ deadline: new Deadline(rig.timeoutMs, run.signal) });
    const chosen = chooseTools(tools, options);
    explorer = new Explorer(rig);
    if (chosen.length === 0) throw nothingToRun(tools);
    const invent = inventor(randomOf(options.seed, "").below(26 ** 3));
    for (const [name, tool] of tools) {
      const trial = trialOf(name);
      if (options.tools && !chosen.includes(name)) continue;
      trials.set(name, trial);
      if (!chosen.includes(name))
        trial.stoppedBy(new Skipped("not marked read-only; allow it with --tools or --all-tools"));
      else
        try {
          runs.push(new ToolRun(targetOf(name, tool), explorer, options, invent));
          trial.begin();
        } catch (error) {
          trial.stoppedBy(new Skipped(`no arguments can be made for its inputSchema: ${messageOf(error)}`));
        }
    }
    outcome.doubts = await campaign(runs, explorer, invent, progress);
  } catch (error) {
    stop = error;
  }
  await rig.stage.close();
  if (stop instanceof InvalidInput) {
    rig.stage.workspace?.remove();
    throw stop;
  }

  if (explorer) {
    const shown = await shrinkAll(explorer, () => new Rig(run, plan, opening), progress, outcome.doubts);
    for (const fault of shown) {
      const { finding, moves } = fault;
      const { site } = rig.session;
      const lastCall = moves.flatMap(callsOf).at(-1);
      const trial = trials.get(finding.subject) ?? trials.get(lastCall?.target.name ?? "") ?? host;
      trial.report({ ...finding, sent: describeMoves(fault, site) || undefined });
      if (finding.severity !== "note") outcome.regressions.push({ finding, steps: stepsOf(fault, site), revision });
    }
  }
  for (const finding of rig.take()) host.report(finding);
  if (stop) host.stoppedBy(stop);
  host.causes.push(...rig.stage.host.causes);
  if (stop instanceof Skipped && trials.size === 0) {
    const trial = trialOf("all tools");
    trials.set("", trial);
    trial.stoppedBy(stop);
  }
  for (const each of runs) {
    const trial = trials.get(each.target.name) as Trial;
    const doubts = [...(each.stopped ? [`left alone: ${each.stopped}`] : []), ...each.tally.doubts];
    if (stop) trial.stoppedBy(stop instanceof Skipped ? stop : new Skipped("the run ended early"));
    else if (each.tally.succeeded === 0) trial.stoppedBy(new Skipped(whyNoSuccess(each)));
    outcome.tools.push({ ...each.tally, test: trial.info.id, doubts: each.tally.valid > 0 ? doubts : [] });
  }
  await rig.stage.settleWorkspace([...trials.values(), host], trials.size === 0 && explorer !== undefined);
  for (const trial of [...trials.values(), host]) trial.end();
  return outcome;
}

function nothingToRun(tools: Map<string, JsonObject>): NoVerdict {
  if (tools.size === 0) return new NoVerdict("the server lists no tools, so there is nothing to fuzz");
  return new NoVerdict(`none of the server's ${count(tools.size, "tool")} is marked read-only, so none was called`, {
    evidence: some([...tools.keys()], 20),
    fix: "Name those that are safe to call with --tools A,B, or allow all with --all-tools. They will really run, so give the server data that you can lose.",
  });
}

function whyNoSuccess({ tally, firstError, stopped, target: { root } }: ToolRun): string {
  if (tally.valid > 0)
    return `no call succeeded, so only its errors were tested${firstError ? `. The first: ${firstError}` : ""}`;
  if (stopped) return stopped;
  const [fenced] = root.shapes
    .flatMap((shape) => shape.required.map((key) => slotBelow(root, shape, key)))
    .filter(({ role }) => role);
  return fenced
    ? `no safe ${fenced.role} fits its argument ${formatPath([fenced.key])}`
    : "no arguments were found that fit its inputSchema and are safe to send";
}

async function shrinkAll(explorer: Explorer, newRig: () => Rig, progress: Progress, doubts: string[]) {
  const { rig, faults, slowestMs } = explorer;
  const replayer = new Replayer(newRig, rig.session.site, Math.max(1000, 4 * slowestMs));
  const deadline = new Deadline(SHRINKING_MS);
  const asFound = (fault: Fault): Replayed => {
    const failed = new Set(fault.moves.filter((move) => !explorer.succeeded.has(move)));
    return { ...fault, failed, text: fault.finding.evidence ?? "", fresh: false };
  };
  const shown: Replayed[] = [];
  const ordered = ["error", "warning", "note"].flatMap((severity) =>
    [...faults.values()].filter(({ finding }) => finding.severity === severity),
  );
  for (const [index, fault] of ordered.entries()) {
    const { rule, subject, severity } = fault.finding;
    if (severity === "note") {
      const graver = shown.some(
        ({ finding }) => finding.rule === rule && finding.subject === subject && finding.severity !== "note",
      );
      if (!graver) shown.push(asFound({ ...fault, moves: fault.moves.slice(-1) }));
    } else if (fault.moves.length === 0) shown.push(asFound(fault));
    else {
      progress("Shrinking what was found", `${rule} in ${subject} (${index + 1}/${faults.size})`);
      const late = deadline.passed || rig.stage.signal.aborted;
      const shrunk = late
        ? undefined
        : await shrink(fault, explorer, replayer, deadline).catch((error: unknown) => {
            if (!(error instanceof Skipped)) throw error;
          });
      if (!shrunk && NEED_A_REPLAY.includes(rule) && !late) continue;
      if (!shrunk)
        doubts.push(
          `${rule} in ${subject} ${late ? "was not shrunk, for lack of time" : "did not show again on a new server"}`,
        );
      shown.push(shrunk ?? asFound(fault));
    }
  }
  await replayer.close();
  return shown;
}
