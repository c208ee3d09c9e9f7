import { join, relative } from "node:path";
import { configsIn, pathsNamed } from "../config/files/file-names.js";
import { placeWithoutFile } from "../config/files/located-value.js";
import { CONFIG_NAME, locateProject, type Project } from "../config/project.js";
import type { Config } from "../config/schema.js";
import { contractToStore } from "../contract/contract.js";
import { locateContract } from "../contract/read-contract.js";
import { commandLine } from "../core/command-line.js";
import { InvalidInput, TestSkipped } from "../core/errors.js";
import { isDistinctive } from "../core/secret-detection.js";
import { hasProgram } from "../environment/find-program.js";
import { openProject } from "../features.js";
import { configOf, type NewConfig } from "../init/config.js";
import { init, SUITE_NAME } from "../init/init.js";
import { inert } from "../report/paint.js";
import type { Run } from "../runner/run.js";
import { runSoleTest } from "../server/command-tests.js";
import { installedPackage } from "../suite/editor/schema-files.js";
import { execute } from "./execute.js";
import { flagWords, layersOf } from "./flags.js";
import type { Invocation, SharedFlags } from "./invocation.js";
import { planAllRevisions } from "./server-plan.js";

/** The flags that `init` saves in a new config. With an existing config they are refused, since they would be lost. */
const SAVED_FLAGS = ["env", "header", "workspace", "protocol", "timeout", "rule"] as const;

/** `wiretrial init`. */
export async function initCommand(flags: SharedFlags, invocation: Invocation): Promise<number> {
  const { cwd, command } = invocation;
  const named = (command ?? flags.url ?? flags.from ?? flags.package) !== undefined;
  const over = await layersOf({ ...flags, here: named }, invocation);
  // A server on the command line starts a project here, whatever config lies further up.
  const found = await openProject(invocation, { ...flags, here: named });
  refuseToReplace(found, named, flags);
  const outer = named && locateProject(cwd, {}).configFile;
  if (outer)
    invocation.stderr.write(
      `This creates a project inside the project of ${inert(relative(cwd, outer))}. Run it from this folder: from above, its suite would get the other config.\n`,
    );
  const planOf = (project: Project, layers = over) => planAllRevisions(project, layers, ["init"], flags, invocation);
  const typed = planOf(found);
  const config = named ? configOf(over, found) : undefined;
  const plan = config ? planOf(asWritten(found, config), []) : typed;
  const variables = (config?.secrets ?? [])
    .filter(({ name, value }) => found.env[name] !== value)
    .map(({ name, from }) => ({ name, from }));
  const unsaved = flagWords({ config: flags.config, as: flags.as, host: flags.host });
  const next = commandLine([...launcher(invocation), "run", ...unsaved]);

  async function perform(run: Run): Promise<void> {
    const contract = await contractToStore(run, plan);
    const contractFile = locateContract(undefined, found).path;
    if (contract && (await init(run, plan, { config, contract, contractFile, variables, next }))) return;
    await runSoleTest(run, plan, { name: "writes a first suite", order: Number.MAX_SAFE_INTEGER }, () => {
      throw new TestSkipped("nothing was written");
    });
  }

  return execute({ command: "init", planned: 3, perform }, plan, flags, invocation);
}

function refuseToReplace({ cwd, root, config }: Project, named: boolean, flags: SharedFlags): void {
  const [suite] = pathsNamed(root, [SUITE_NAME]);
  if (suite)
    throw new InvalidInput({
      message: `${relative(cwd, suite)} exists, and init overwrites nothing`,
      fix: "Run it with `wiretrial run`. For a new one, rename or delete it.",
    });
  const [configFile] = configsIn(root);
  const name = flags.config ?? relative(cwd, configFile ?? join(root, CONFIG_NAME));
  if (named && (flags.config ?? configFile) !== undefined)
    throw new InvalidInput({
      message: `${name} exists, and init overwrites nothing`,
      fix: "To use the `server` in that file, run `wiretrial init` without naming a server. For another server, use another folder.",
    });
  if (named) return;
  if (config.length === 0)
    throw new InvalidInput({
      message: "no server is named",
      fix: "End the line with its command, as in `wiretrial init -- node server.js`, or give --url, --from or --package.",
    });
  const flag = SAVED_FLAGS.find((each) => flags[each] !== undefined);
  if (flag)
    throw new InvalidInput({
      message: `--${flag} would be lost, since ${name} stays as it is`,
      fix: "Set it in that file.",
    });
}

/** The project as the next run will find it, so that the config is tested before it is written. */
function asWritten(project: Project, { values, secrets }: NewConfig): Project {
  for (const { value } of secrets) if (isDistinctive(value)) project.redactor.add(value);
  const env = { ...project.env, ...Object.fromEntries(secrets.map(({ name, value }) => [name, value])) };
  return {
    ...project,
    env,
    config: [{ values: values as Config, folder: project.root, place: placeWithoutFile(values) }],
  };
}

/** The command with which this user can run wiretrial again. Without an install, `npx` would download any package of that name. */
function launcher({ cwd, env }: Invocation): string[] {
  if (installedPackage(cwd)) return ["npx", "wiretrial"];
  const onPath = env.npm_command !== "exec" && hasProgram("wiretrial", cwd, env);
  return onPath ? ["wiretrial"] : ["node", process.argv[1] ?? ""];
}
