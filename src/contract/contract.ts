import { TestSkipped } from "../core/errors.js";
import { tokenChangeOf } from "../core/token-costs.js";
import { countDefinitions } from "../environment/tokenizer.js";
import { type Contract, describeSizes } from "../protocol/contract.js";
import { CONTRACT_RULES } from "../rules/contract.js";
import { findingOf } from "../rules/rule.js";
import type { Run } from "../runner/run.js";
import { runSoleTest } from "../server/command-tests.js";
import { revisionChoicesOf } from "../server/revisions.js";
import { openSession, type ServerPlan } from "../server/session.js";
import { unprovedError } from "./change.js";
import { writeContract } from "./contract-file.js";
import { diffContracts } from "./diff.js";
import { diffWithSecrets } from "./diff-with-secrets.js";
import { normalForm } from "./normal-form.js";
import { cleanerOf, takeContract, takeRevisions } from "./read-server-contract.js";
import { withoutSecrets } from "./redact-contract.js";

async function readServer(run: Run, plan: ServerPlan): Promise<{ contract?: Contract; sound: boolean }> {
  // Use the newest revision that the settings name, since it has the most features.
  const revisionChoice = revisionChoicesOf(plan.settings).findLast(({ optional }) => !optional) ?? {};
  let contract: Contract | undefined;
  const outcome = await runSoleTest(run, plan, { name: "lists what the server offers", order: 0 }, async (scope) => {
    const name = "contract";
    const session = await openSession(scope, {
      ...plan,
      name,
      suite: name,
      revisionChoice,
      offer: { apps: true },
    });
    const listed = await takeContract(session, scope.host.owner);
    contract = normalForm(
      { ...listed, revisions: await takeRevisions(session, scope.host.owner) },
      cleanerOf(session).portable,
    );
  });
  return { contract, sound: outcome === "passed" };
}

const storable = (contract: Contract, run: Run) => normalForm(withoutSecrets(contract, run.log.redactor));

/** Lists the server as the run's first test. If that test passes, returns what `save` would write. */
export async function contractToStore(run: Run, plan: ServerPlan): Promise<Contract | undefined> {
  const { contract, sound } = await readServer(run, plan);
  return contract && sound ? storable(contract, run) : undefined;
}

export async function save(run: Run, plan: ServerPlan, path: string, shown: string): Promise<void> {
  const { contract, sound } = await readServer(run, plan);
  const sizes = contract && describeSizes(contract);
  await runSoleTest(run, plan, { name: `saves ${sizes ? `${sizes} to ` : ""}${shown}`, order: 1 }, () => {
    if (!contract || !sound) throw new TestSkipped("listing the server did not pass, so the file was not changed");
    writeContract(storable(contract, run), path, shown);
  });
}

export interface Saved {
  contract: Contract;
  shown: string;
}

/** Compares a saved contract with another, or else with the live server. */
export async function diff(run: Run, plan: ServerPlan, old: Saved, other?: Saved): Promise<void> {
  const now = (other ?? (await readServer(run, plan))).contract;
  await runSoleTest(
    run,
    plan,
    { name: `${other?.shown ?? "the server"} keeps the contract in ${old.shown}`, order: 1 },
    async ({ host }) => {
      if (!now) throw new TestSkipped("the server could not be listed, so there is nothing to compare");
      const { redactor } = run.log;
      const changes = await diffWithSecrets(old.contract, now, redactor, (before, after) => {
        run.log.add({ type: "token-change", change: tokenChangeOf(countDefinitions(before), countDefinitions(after)) });
        return diffContracts(before, after, run.signal);
      });
      for (const { verdict, ...change } of changes) {
        if (verdict === "unproved") continue;
        // Redacted here, since the log does not redact fields such as `id` and `type`, which in a witness hold the server's data.
        const witness = change.witness === undefined ? undefined : redactor.value(change.witness);
        host.report(
          findingOf(CONTRACT_RULES[verdict], { ...change, witness, variant: `${change.message} ${change.evidence}` }),
        );
      }
      const unproved = changes.filter(({ verdict }) => verdict === "unproved");
      if (unproved.length > 0)
        throw unprovedError(unproved, "Review each change yourself. To accept them, run `wiretrial contract save`.");
    },
  );
}
