import * as z from "zod";
import type { AuthInfo } from "../core/auth-info.js";
import type { InputError } from "../core/match.js";
import { nearest } from "../core/nearest-name.js";
import { CLIENT_FEATURES } from "../protocol/contract.js";
import { REVISIONS } from "../protocol/revisions.js";
import { ADJUSTABLE_RULE_IDS, FIXED_RULE_IDS } from "../rules/catalog.js";
import { NAMEABLE_HOSTS } from "../rules/hosts/profiles.js";
import { agentSchema } from "./agent-settings.js";
import { authSchema } from "./auth-settings.js";
import { callersSchema } from "./caller-settings.js";
import { limitsSchema } from "./limit-settings.js";
import { packageSourceProblem } from "./package-source.js";
import {
  command,
  definedAs,
  duration,
  elicitation,
  environment,
  headers,
  json,
  keysAre,
  pause,
  port,
  refineWith,
  scalar,
  schemaKey,
  stepList,
  url,
  variableMap,
  word,
} from "./schema-parts.js";
import { backendsSchema } from "./stub-settings.js";
import { type Expectation, expectationErrors } from "./validate-expectation.js";

/** Returns a new, unconnected server of the official SDK. `env` is what the settings would add to a process's environment. */
export type ServerFactory = (context: {
  era: "legacy" | "modern";
  workspace: string;
  env: Record<string, string>;
  /** The caller of this connection, if `auth` or `as` gives it an identity. Handlers get the same with each request. */
  authInfo?: AuthInfo;
}) => object | Promise<object>;

const server = z.strictObject({
  command: command.describe(
    "The command that starts the server. Text is split into words as a shell would split it, but no shell runs, so an unquoted `|`, `>` or `&&` is an error. A list is used as it is. A relative program path is resolved from the file that names it. Arguments are never rewritten.",
  ),
  url: url.describe(
    "The server's HTTP endpoint. If `command` is set too, wiretrial starts that command first and waits for the server. `command` and `url` are overridden together: a suite that sets one of them inherits neither.",
  ),
  package: word
    .superRefine(refineWith(packageSourceProblem))
    .describe(
      "A package to install and start, instead of `command`. It is a project folder, a .tgz, .whl or .mcpb file, `npm:NAME` or `pypi:NAME`.",
    ),
  args: z.array(scalar).describe("The arguments for the program that `package` installs."),
  userConfig: z
    .record(z.string(), z.union([scalar, z.array(z.string())], "text, a number, true or false, or a list of texts"))
    .describe("The user settings of the .mcpb bundle that `package` names."),
  create: z
    .custom<ServerFactory>(
      (value) => typeof value === "function",
      "expected a function that returns a server; this key is for code only",
    )
    .meta(definedAs("refused"))
    .describe(
      "A function that returns a server built on the official SDK. The server runs in the test's own process, instead of `command` or `url`. This key works only in code.",
    ),
  env: environment.describe("Environment variables for the server only. The commands that steps run do not get them."),
  cwd: word.describe(
    "The folder in which the server runs. Default: the workspace if `workspace` names a template, or else the folder of the file that names the command.",
  ),
  headers: headers.describe("HTTP headers to send with every request."),
  transport: z
    .enum(["sse"])
    .describe("Forces the HTTP+SSE transport of revision 2024-11-05. Default: the transport is detected."),
  startTimeout: duration.describe(
    "How long the server may take to start and open a connection. Default: the value of `timeout`, but at least 10s.",
  ),
  logs: z
    .union([word, z.array(word)], "a glob, or a list of them")
    .describe("Log files to keep after a failure, as globs relative to the workspace."),
  inheritEnv: z
    .boolean()
    .describe(
      "Whether the server inherits wiretrial's environment. With `false`, it inherits only basic variables such as `PATH` and `HOME`. Default: `true`, or `false` for a `package`.",
    ),
});

function serverErrors({ create, command, url, package: source, args }: Partial<z.output<typeof server>>) {
  const onKey = (key: string, message: string, fix: string) => [{ at: [key], onKey: true, message, fix }];
  if (create && (command ?? url ?? source) !== undefined)
    return "give `create` alone, without a command, a package or a url";
  if (source !== undefined && command !== undefined)
    return onKey("command", "a `package` has its own command, so leave out `command`", "Put its arguments in `args`.");
  if (source === undefined && args !== undefined)
    return onKey(
      "args",
      "`args` can only be used with `package`",
      "Put the arguments in `command`, or read a host's config with --from.",
    );
  return undefined;
}

const root = z.union(
  [
    word,
    z.strictObject({
      uri: word.describe("The root's path or URI."),
      name: z.string().optional().describe("A display name for the root."),
    }),
  ],
  "a path, a URI, or { uri, name }",
);

const samplingOffer = z
  .strictObject({
    text: z.string().describe("The text of the answer."),
    tools: z.boolean().describe("Whether to declare support for sampling with tools. Default: `false`."),
  })
  .partial();

const client = z.strictObject({
  roots: z
    .array(root)
    .describe("The roots that wiretrial offers to the server. Each is a path, a file URI, or `{ uri, name }`."),
  elicitation: elicitation.describe("The answer to an elicitation request, used when the step has no `answer` for it."),
  sampling: z
    .union([z.string(), samplingOffer], "text, or { text, tools }")
    .describe("The answer to a sampling request, used when the step has no `answer` for it."),
});

const revision = z.enum([...REVISIONS, "all"]);

export const severity = z.enum(["off", "note", "warning", "error"]);

const rules = z
  .record(z.string(), severity)
  .meta(definedAs("rules"))
  .superRefine(
    keysAre((id) => {
      if (ADJUSTABLE_RULE_IDS.includes(id)) return undefined;
      if (FIXED_RULE_IDS.includes(id)) return { message: `the severity of "${id}" cannot be changed` };
      return { message: `unknown rule "${id}"`, fix: nearest(id, ADJUSTABLE_RULE_IDS) };
    }),
  );

function hostErrors(host: string): InputError[] {
  const ids = NAMEABLE_HOSTS.map(({ id }) => id);
  if (ids.includes(host) || /[./\\]/.test(host)) return [];
  return [{ at: [], message: `unknown host "${host}"`, fix: nearest(host, ids) }];
}

const tokens = z.number().int().min(1);

const budget = z.strictObject({
  definitions: tokens.describe(
    "The maximum number of tokens for the server's instructions and all tool definitions together. `wiretrial check` enforces it.",
  ),
  result: tokens.describe("The maximum number of tokens for one tool result, resource or prompt."),
});

const requirement = z.union(
  [
    word,
    z
      .strictObject({
        env: word.optional().describe("An environment variable that must be set."),
        port: port.optional().describe("A port on which something must be listening."),
      })
      .superRefine(refineWith((each) => (Object.keys(each).length === 1 ? undefined : "give either env or port"))),
  ],
  "a program, { env: NAME } or { port: N }",
);

/** The keys that the config, a suite and a test have in common. */
export const settingsSchema = z
  .strictObject({
    server: server
      .partial()
      .superRefine(refineWith(serverErrors))
      // The same for editors, in JSON Schema.
      .meta({ dependencies: { args: ["package"] }, not: { required: ["command", "package"] } })
      .describe("How to start the server, or where to connect to it."),
    protocol: z
      .union([revision, z.array(revision).min(1)], "a revision, a list of them, or all")
      .describe(
        "The revisions of MCP to test. Each test runs once in each revision. If the server does not support a revision that you name, the test fails. With `all`, the test is skipped instead. Default: the revision that the server picks.",
      ),
    isolate: z
      .enum(["file", "test"])
      .describe(
        "With `file`, the tests of a suite share one workspace and one server, and run in order. With `test`, each test gets a fresh workspace and server. A test that sets `server`, `env`, `workspace`, `setup`, `client` or `auth` always gets its own. Default: `file`.",
      ),
    env: environment.describe("Environment variables for the server and for every command that a step runs."),
    workspace: word.describe(
      "A template folder to copy into each workspace. The server then runs in the workspace, unless `server.cwd` is set, so write the path of its script as `${root}/server.js`. Default: each workspace starts empty.",
    ),
    requires: z
      .array(requirement)
      .describe(
        "What the tests need: a program's name, `{ env: NAME }` or `{ port: N }`. If one is missing, the tests are skipped with that reason. With `--strict`, they are errored instead.",
      ),
    setup: stepList.describe(
      "Steps that run once for each workspace, before its tests. The server starts at the first step that needs it, so the server's settings can use values that earlier steps captured.",
    ),
    teardown: stepList.describe(
      "Steps that run once for each workspace, after its tests. They run even if the set-up or a test failed.",
    ),
    backends: backendsSchema.describe(
      "The HTTP APIs that the server calls. Each key is a name, or an origin such as `https://api.example.com`. Each value is a list of stubs. For an origin, the value can also be `recorded`, which replays a recording, or `passthrough`, which calls the real API in every run.",
    ),
    client: client.partial().describe("What wiretrial, as the client, offers to the server."),
    failsWhen: (json as z.ZodType<Expectation, Expectation>)
      .meta(definedAs("expect.views"))
      .superRefine(refineWith((value) => expectationErrors(value, "views")))
      .describe(
        "Treats a reply as an error if it matches this expectation, such as `{ data: { success: false } }`. The expectation can check `text`, `data`, `result` or a JSONPath.",
      ),
    vars: variableMap.describe("Your own variables. Use one as `${NAME}`."),
    timeout: duration.describe(
      "The time limit for one attempt of a step. A test's own `timeout` takes precedence over `--timeout`. Default: 30s, or 5m for `run`, `shell`, `start` and `ask` steps.",
    ),
    delay: pause.describe("How long to pause between requests. Default: no pause."),
    rules: rules.describe(
      "Changes the severity of rules. Each key is a rule id, and each value is `off`, `note`, `warning` or `error`.",
    ),
    needs: z
      .array(z.enum(CLIENT_FEATURES))
      .describe(
        "The client features that the server cannot work without. `wiretrial check` uses them to decide which hosts the server works in.",
      ),
    hosts: z
      .array(word.meta(definedAs("host")).superRefine(refineWith(hostErrors)))
      .describe(
        "The hosts whose limits are errors instead of warnings. Each is the id of a host or a directory, or the path of a profile file.",
      ),
    budget: budget.partial().describe("Limits on how much of a model's context the server may use."),
    secrets: z
      .array(z.union([z.string(), z.number()], "text"))
      .describe("More values to redact from all output, in addition to the secrets that wiretrial detects."),
    auth: z
      .union([authSchema, z.literal(false)], "a map of keys, or false")
      .describe("How to sign in to the server. Use `false` to turn off an inherited `auth`."),
    callers: callersSchema.describe(
      "The callers that a step's `as`, or `--as`, can name. Each key is a caller's name. Each caller has its own connection.",
    ),
    agent: agentSchema.describe("The models that `ask` steps use, and how many of their runs must pass."),
  })
  .partial();

/** The settings, plus the keys that only the config has. */
export const configSchema = settingsSchema.extend({
  limits: limitsSchema
    .optional()
    .describe(
      "The largest inputs that wiretrial accepts. The limits protect the memory of the whole process. A size needs a unit: `kB`, `MB`, `KiB` or `MiB`.",
    ),
  $schema: schemaKey,
  globalSetup: stepList
    .optional()
    .describe(
      "Steps that run once at the start of a run, in the folder `${global}`. They run after the config's `requires` is checked. Their captures and named ports are the same in every suite.",
    ),
  globalTeardown: stepList.optional().describe("Steps that run once at the end of a run, in the folder `${global}`."),
});

export type Config = z.input<typeof configSchema>;
