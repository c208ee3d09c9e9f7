import { relative } from "node:path";
import { discoverSuites } from "../config/files/discover.js";
import { readSource } from "../config/files/read-source.js";
import { earlyVariables, type Project } from "../config/project.js";
import { registerSecrets, registerUncheckedSecrets } from "../config/register-secrets.js";
import { type Layer, mergeLayers, type Settings } from "../config/settings.js";
import { namesIn } from "../config/variable-syntax.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import { groupBy } from "../core/group-by.js";
import type { Json, JsonObject } from "../core/json.js";
import { scalarsIn } from "../fuzz/actions.js";
import type { ExampleTest, StartingPoint } from "../fuzz/starting-point.js";
import { labelOf } from "../server/server-target.js";
import { checkGlobalUses, checkUses } from "../suite/check-references.js";
import { examplesOf } from "../suite/examples.js";
import { parseSuite } from "../suite/parse-suite.js";
import type { FuzzFlags, Invocation } from "./invocation.js";
import { planServer, planWithoutServer } from "./server-plan.js";

interface Example {
  /** The suite's path, as messages show it. */
  file: string;
  layers: Layer[];
  test: ExampleTest;
}

/** A value that may lead the server to real data: one from the environment, an address, or a path outside the workspace. */
const LEADS_OUTSIDE =
  /\$\{(env\.|root\})|:\/\/(?!(127\.0\.0\.1|localhost):\$\{port)(?!\/*\$\{workspace\})|^[/~]|\.\.\//;

/** Plans the server of `fuzz`, and the set-ups that the suites have for it. `unused` says what was left out, and why. */
export async function planStarts(
  project: Project,
  over: Layer[],
  words: string[],
  flags: FuzzFlags,
  invocation: Invocation,
) {
  const given = [project, over, words, flags, invocation] as const;
  const bare = planWithoutServer(...given);
  const { examples, unused } = flags.suites === false ? { examples: [], unused: [] } : await readExamples(project);
  const serverOf = ({ layers }: Example) => labelOf(mergeLayers(layers));
  const servers = new Set(examples.map(serverOf).filter(Boolean));
  // If only the suites name a server, and they agree on it, that is the one.
  const isNamed = bare.settings.server.origin !== undefined || servers.size !== 1;
  const plan = isNamed ? planServer(...given) : bare;
  const globalProblems = checkGlobalUses(project, plan.hooks);
  if (globalProblems.length > 0) throw new InvalidInput(...globalProblems);
  const server = isNamed ? labelOf(plan.settings) : [...servers][0];
  const ofServer = examples.filter((each) => serverOf(each) === server || (isNamed && serverOf(each) === ""));

  const plain: StartingPoint = { settings: withCaller(plan.settings), own: [], tests: [] };
  const starts = isNamed ? [plain] : [];
  for (const group of groupBy(ofServer, ({ layers }) =>
    layers.map(({ values, folder }) => [values as JsonObject, folder]),
  )) {
    const [{ file, layers }] = group;
    const tests = group.map(({ test }) => test);
    const settings = withCaller(mergeLayers([...project.config, ...layers, ...over]));
    const problems = checkUses(settings, [], true, project, plan.hooks);
    const why =
      isNamed && mayReachRealData(layers, settings) ? "it may point the server at real data" : problems[0]?.message;
    if (layers.length > 0 && why === undefined) {
      registerSecrets(settings, earlyVariables(project, settings.vars), project.redactor);
      starts.push({ name: file, settings, own: layers, tests });
    } else if (!isNamed && starts.length === 0) throw new InvalidInput(...problems);
    else if (layers.length > 0) unused.push(`the set-up of ${file} was not used: ${why}`);
    else plain.tests.push(...tests);
  }
  return { plan, starts, unused };
}

/** A suite may well run against a live system, on which nobody has allowed generated calls. */
function mayReachRealData(layers: Layer[], { vars }: Settings): boolean {
  const given = layers.map(({ values: { env, server, auth, callers } }) => [
    env,
    server?.env,
    server?.headers,
    server?.userConfig,
    auth,
    callers,
  ]);
  const names = namesIn(given as Json, vars);
  const values = scalarsIn([given as Json, names.map((name) => vars[name] ?? `\${${name}}`)]);
  const passesThrough = [...mergeLayers(layers).backends.values()].some(({ real }) => real?.mode === "passthrough");
  return passesThrough || values.some((value) => LEADS_OUTSIDE.test(`${value}`));
}

/** A project that names callers, and gives the default one no credentials, is fuzzed as the first of them. */
function withCaller(settings: Settings): Settings {
  const hasOwn = settings.auth !== undefined || Object.keys(settings.server.headers).length > 0;
  return {
    ...settings,
    defaultCaller: settings.defaultCaller ?? (hasOwn ? undefined : Object.keys(settings.callers)[0]),
  };
}

/** A suite that cannot be read is left out: fuzz works without it, and `run` explains what is wrong. */
async function readExamples(project: Project): Promise<{ examples: Example[]; unused: string[] }> {
  const [examples, unused]: [Example[], string[]] = [[], []];
  const unlessInvalid = async <T>(what: string, read: () => T | Promise<T>) => {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      unused.push(`${what} not used: ${error.problems[0]?.message}`);
      return undefined;
    }
  };
  const found = await unlessInvalid("the suites were", () => discoverSuites([], project));
  for (const path of found?.files.keys() ?? []) {
    const file = relative(project.cwd, path);
    const suite = await unlessInvalid(`${file} was`, async () => {
      const place = await readSource(path, project);
      const problems: Problem[] = [];
      const parsed = parseSuite(place, project.cwd, problems);
      if (problems.length === 0) return parsed;
      // A problem may quote a value.
      registerUncheckedSecrets(place.value, project.redactor);
      throw new InvalidInput(...problems);
    });
    for (const example of suite ? examplesOf(suite) : []) examples.push({ file, ...example });
  }
  return { examples, unused };
}
