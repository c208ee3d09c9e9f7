import { accessSync, constants, existsSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { stringify } from "yaml";
import type { Project } from "../config/project.js";
import { savedSettings } from "../config/saved-settings.js";
import { type Layer, mergeLayers } from "../config/settings.js";
import { literal } from "../config/variable-syntax.js";
import { InvalidInput } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { type Json, type JsonObject, listAt, partsOf } from "../core/json.js";
import { describeFileError } from "../environment/file-error.js";
import { WATCHED_RULES } from "../rules/watcher.js";
import { LISTENER, LISTENER_BACKEND, LISTENER_PORT } from "./url-listener.js";

/** A finding, with the steps that show it. */
export interface Regression {
  finding: Finding;
  steps: JsonObject[];
  vars: JsonObject;
  /** They come before those of the set-up. */
  stubs?: Record<string, JsonObject[]>;
  revision?: string;
  /** The set-up that came from a suite. */
  own: Layer[];
}

/** A race may not happen every time, so its test runs this many times. */
const RACE_ROUNDS = 3;

/** Checks the path before the run, so that its findings are not lost afterwards. */
export function checkSavePath(file: string, shown: string): void {
  if (!/\.ya?ml$/.test(file))
    throw new InvalidInput({
      message: `--save: ${shown} is not a YAML file name`,
      fix: "Use a file name that ends in .mcp.yaml.",
    });
  try {
    if (lstatSync(file, { throwIfNoEntry: false }))
      throw new InvalidInput({
        message: `--save: ${shown} exists, and its tests would be lost`,
        fix: "Name a new file, or remove that one.",
      });
    let folder = dirname(file);
    while (!existsSync(folder)) folder = dirname(folder);
    accessSync(folder, constants.W_OK);
  } catch (error) {
    if (error instanceof InvalidInput) throw error;
    throw new InvalidInput(`--save: cannot write ${shown}: ${describeFileError(error)}`);
  }
}

/** `typed` are the settings of the command line. The config's settings need no copy, since they apply to the suite anyway. */
export function saveSuite(file: string, regressions: Regression[], typed: Layer[], project: Project, seed: number) {
  const tests = regressions
    .map((each) => testOf(each, setUpOf(each, typed, dirname(file), project)))
    .map((test, index, all) => {
      const earlier = all.slice(0, index).filter(({ name }) => name === test.name).length;
      return earlier > 0 ? { ...test, name: `${test.name} (${earlier + 1})` } : test;
    });
  const listens = [`\${backend.${LISTENER}}`, `\${${LISTENER_PORT}}`].some((name) =>
    JSON.stringify(tests).includes(name),
  );
  const suite = {
    name: `Found by wiretrial fuzz --seed ${seed}`,
    ...savedSettings(typed, dirname(file), project),
    backends: listens ? LISTENER_BACKEND : undefined,
    isolate: "test",
    tests: project.redactor.value(tests),
  };
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, stringify(suite, { aliasDuplicateObjects: false, lineWidth: 0 }), { flag: "wx" });
}

function testOf(
  { finding: { rule, kind, subject, severity }, steps, revision }: Regression,
  setUp: JsonObject,
): JsonObject {
  const watched = kind === "backend-request" || WATCHED_RULES.some(({ id }) => id === rule);
  // A crash that follows its reply may come after the test has closed stdin.
  const raised = rule === "process-crash" ? "exit-code" : watched && severity !== "error" ? rule : undefined;
  const port = { shell: `echo "\${backend_${LISTENER}##*:}"`, capture: { [LISTENER_PORT]: "$" } };
  return {
    name: literal(`${subject}: ${rule}`),
    protocol: revision,
    ...setUp,
    rules: raised && { [raised]: "error" },
    each:
      rule === "lost-update" ? Array.from({ length: RACE_ROUNDS }, (_, index) => ({ round: index + 1 })) : undefined,
    steps: JSON.stringify(steps).includes(`\${${LISTENER_PORT}}`) ? [port, ...steps] : steps,
  };
}

/** The settings that a test took from a suite. The command line's are among them, since they override a suite's. */
function setUpOf(
  { own, vars: stepVars, stubs }: Regression,
  typed: Layer[],
  folder: string,
  project: Project,
): JsonObject {
  const filled = (value: object) => (Object.keys(value).length > 0 ? (value as JsonObject) : undefined);
  const { client, failsWhen, auth, callers, vars } = mergeLayers(own);
  const joined = (key: "setup" | "teardown" | "requires", layers = own) =>
    filled(layers.flatMap(({ values }) => values[key] ?? []));
  // An inner layer's stubs come before an outer one's, and a real API replaces them.
  const backends: JsonObject = {};
  for (const [name, given] of [...own.map(({ values }) => values.backends as Json), stubs].flatMap(partsOf))
    backends[name] = Array.isArray(given) ? [...given, ...listAt(backends[name])] : given;
  const placesServer = own.some(({ values }) => (values.server ?? values.env ?? values.workspace) !== undefined);
  return {
    ...(placesServer && savedSettings([...own, ...typed], folder, project)),
    requires: joined("requires"),
    vars: filled({ ...vars, ...stepVars }),
    backends: filled(backends),
    client: filled(client),
    auth: auth && filled(auth),
    callers: filled(callers),
    failsWhen,
    setup: joined("setup"),
    teardown: joined("teardown", own.toReversed()),
  };
}
