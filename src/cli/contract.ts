import { diff, save } from "../contract/contract.js";
import { refuseToReplace } from "../contract/contract-file.js";
import { locateContract, readContract } from "../contract/read-contract.js";
import { InvalidInput } from "../core/errors.js";
import { openProject } from "../features.js";
import { CONTRACT_RULES } from "../rules/contract.js";
import { execute } from "./execute.js";
import { layersOf } from "./flags.js";
import type { DiffFlags, Invocation, SharedFlags } from "./invocation.js";
import { planAllRevisions, planWithoutServer } from "./server-plan.js";

const { breaking, behavioral, additive } = CONTRACT_RULES;
const FAILING = { breaking: [breaking], behavioral: [breaking, behavioral], any: [breaking, behavioral, additive] };

/** `wiretrial contract save`. */
export async function saveCommand(
  file: string | undefined,
  flags: SharedFlags,
  invocation: Invocation,
): Promise<number> {
  if (file?.startsWith("git:")) throw new InvalidInput(`${file}: a contract is saved to a file, which you then commit`);
  const over = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const plan = planAllRevisions(project, over, ["contract", "save", ...(file ? [file] : [])], flags, invocation);
  const { path, shown } = locateContract(file, project);
  refuseToReplace(path, shown, project.limits);
  return execute(
    { command: "contract save", planned: 2, perform: (run) => save(run, plan, path, shown) },
    plan,
    flags,
    invocation,
  );
}

/** `wiretrial contract diff`. */
export async function diffCommand(
  old: string | undefined,
  now: string | undefined,
  flags: DiffFlags,
  invocation: Invocation,
): Promise<number> {
  const { failOn, url, from, rule = [] } = flags;
  if (now !== undefined && (invocation.command ?? url ?? from ?? flags.package) !== undefined)
    throw new InvalidInput({
      message: `both ${now} and a server are named as the new side`,
      fix: "Name either a contract or a server, not both.",
    });
  const raised = (failOn ? FAILING[failOn] : []).map(({ id }) => `${id}=error`);
  const over = await layersOf({ ...flags, rule: [...raised, ...rule] }, invocation);
  const project = await openProject(invocation, flags);
  const words = [
    "contract",
    "diff",
    ...[old, now].flatMap((each) => each ?? []),
    ...(failOn ? ["--fail-on", failOn] : []),
  ];
  const saved = readContract(old, project);
  const other = now === undefined ? undefined : readContract(now, project);
  const plan = (other ? planWithoutServer : planAllRevisions)(project, over, words, flags, invocation);
  return execute(
    { command: "contract diff", planned: other ? 1 : 2, perform: (run) => diff(run, plan, saved, other) },
    plan,
    flags,
    invocation,
  );
}
