import { Skipped } from "../core/errors.js";
import { textAt } from "../core/json.js";
import { estimateTokens } from "../protocol/contract.js";
import { DEFINITION_RULES } from "../rules/definitions/all.js";
import { checkHost } from "../rules/hosts/check-host.js";
import { probedRule } from "../rules/probed.js";
import { findingOf, type Rule, type Sighting } from "../rules/rule.js";
import type { Group } from "../runner/group.js";
import type { Run } from "../runner/run.js";
import type { Stage } from "../runner/stage.js";
import { openingsOf } from "../suite/openings.js";
import { lockOf, testId } from "../suite/plan.js";
import { labelOf, type Opening } from "../suite/server.js";
import { openSession, type ServerPlan } from "../suite/session.js";
import { Company } from "./company.js";
import { type Hosts, incompatibilities, inspectDefinitions } from "./definitions.js";
import { type Circumstances, type Learnt, NOT_OPEN, type Probe } from "./probe.js";
import { PROBES } from "./probes/all.js";
import { runProbe } from "./run-probe.js";
import { type Survey, takeSurvey } from "./survey.js";
import { SURVEY_RULES } from "./survey-rules.js";

export const TESTS_PER_REVISION = 2 + DEFINITION_RULES.length + SURVEY_RULES.length + PROBES.length;

/** One revision's part of a check. */
interface Round {
  opening: Opening;
  survey?: Survey;
  /** Why the server does not speak it. */
  unspoken?: string;
}

/**
 * Judges a server with no tests written. One ordinary connection in each revision comes first, alone, since all else
 * goes by what it shows. Then each probe gets a server of its own.
 */
export async function check(run: Run, plan: ServerPlan, hosts: Hosts, workers: number): Promise<void> {
  const { settings, strict } = plan;
  const rounds: Round[] = openingsOf(settings).map((opening) => ({ opening }));
  const learnt: Learnt = { spoken: new Set(), refused: new Map() };
  const company = new Company();
  const server = labelOf(settings);
  let order = 0;

  const group = (
    name: string,
    { opening: { revision } }: Round,
    body: (stage: Stage) => Promise<void>,
    skip?: string,
  ): Group<Stage> => {
    const info = { id: testId("check", name, revision), name, order: order++, revision, rerun: plan.rerun(revision) };
    return {
      tests: [{ info, policy: { rules: settings.rules, strict }, skip, run: body }],
      open: async (stage) => stage,
    };
  };
  const open = (stage: Stage, name: string, { opening }: Round, headStart = false) =>
    openSession(stage, {
      ...plan,
      name,
      suite: "check",
      opening,
      steps: [],
      offer: { apps: true },
      headStart: headStart ? plan.headStart : undefined,
    });
  const judged = (
    rule: Rule,
    round: Round,
    find: (stage: Stage) => Sighting[] | Promise<Sighting[]>,
    skip?: string,
    name = rule.id,
  ) =>
    group(
      name,
      round,
      async (stage) => {
        for (const sighting of await find(stage)) stage.trial.report(findingOf(rule, { ...sighting, server }));
      },
      round.unspoken ?? skip,
    );
  const surveyed = (rule: Rule, round: Round, find: (survey: Survey) => Sighting[]) =>
    judged(rule, round, () => find(round.survey as Survey), round.survey ? undefined : NOT_OPEN);
  const probed = (probe: Probe, round: Round) => {
    const circumstances = circumstancesOf(round, rounds, learnt, plan);
    const name = probe.name ?? probe.rule;
    const off = settings.rules[probe.rule] === "off" && !probe.learns;
    const find = async (stage: Stage) => runProbe(probe, await open(stage, name, round), circumstances, company);
    return {
      ...judged(probedRule(probe.rule), round, find, off ? "its rule is off" : probe.skip(circumstances), name),
      lock: lockOf(settings, plan),
    };
  };
  const survey = (round: Round) =>
    group("opens, lists and stops", round, async (stage) => {
      try {
        const session = await open(stage, "check", round, true);
        round.survey = await takeSurvey(session, session.site.timeoutMs);
      } catch (error) {
        if (error instanceof Skipped) round.unspoken = error.message;
        throw error;
      }
      learnt.spoken.add(round.survey.opening.revision);
      learnt.listed ??= round.survey.opening.supportedVersions;
    });
  const each = (plan: (round: Round) => Group<Stage>[]) => run.groups(rounds.flatMap(plan), { workers });

  await run.groups(rounds.map(survey), { workers: 1 });
  await each((round) => [
    ...PROBES.filter(({ late }) => !late).map((probe) => probed(probe, round)),
    ...SURVEY_RULES.map(([id, find]) => surveyed(probedRule(id), round, find)),
    ...DEFINITION_RULES.map((rule) => surveyed(rule, round, (found) => inspectDefinitions(rule, found, hosts))),
  ]);
  for (const { survey } of rounds) if (survey) survey.contract.revisions = [...learnt.spoken].sort();
  await each((round) => [
    ...PROBES.filter(({ late }) => late).map((probe) => probed(probe, round)),
    surveyed(probedRule("host-incompatible"), round, (found) => incompatibilities(found, hosts)),
  ]);
  const newest = rounds.findLast((round) => round.survey)?.survey;
  if (newest) describe(run, newest, hosts);
}

function circumstancesOf({ survey }: Round, rounds: Round[], learnt: Learnt, { settings }: ServerPlan): Circumstances {
  const opened = rounds.flatMap((round) => round.survey ?? []);
  const chosen = opened.findLast(({ opening }) => !opening.supportedVersions) ?? opened.at(-1);
  return {
    survey,
    learnt,
    overHttp: settings.server.url !== undefined,
    anyRevision: settings.protocol === undefined,
    chosen: survey === chosen,
  };
}

function describe({ log }: Run, { contract, transport, startMs }: Survey, hosts: Hosts): void {
  const { serverInfo, revisions, tools, resources, templates, prompts } = contract;
  const [name = "(no name)", version = ""] = [textAt(serverInfo, "name"), textAt(serverInfo, "version")];
  const sizes = {
    tools: tools.length,
    resources: resources.length,
    templates: templates.length,
    prompts: prompts.length,
  };
  log.add({
    type: "server",
    server: { name, version, revisions, transport, startMs, ...sizes, tokens: estimateTokens(contract) },
  });
  for (const host of hosts.all) log.add({ type: "host", ...checkHost(contract, host) });
}
