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
  command: command.describe("Starts the server. Text is split into words; a list is taken as it is."),
  url: url.describe("The server's HTTP endpoint. With `command`, the server is started first."),
  package: word
    .superRefine(refineWith(packageSourceProblem))
    .describe("Installs and starts this: a project's folder, a .tgz, .whl or .mcpb file, npm:NAME or pypi:NAME."),
  args: z.array(scalar).describe("The arguments of the program of `package`."),
  userConfig: z
    .record(z.string(), z.union([scalar, z.array(z.string())], "text, a number, true or false, or a list of texts"))
    .describe("The user settings of an .mcpb bundle."),
  create: z
    .custom<ServerFactory>(
      (value) => typeof value === "function",
      "expected a function that returns a server; this key is for code only",
    )
    .meta(definedAs("refused"))
    .describe("Makes a server in this process, on the official SDK."),
  env: environment.describe("Environment variables for the server alone."),
  cwd: word.describe("The folder in which the server runs."),
  headers: headers.describe("HTTP headers for every request."),
  transport: z.enum(["sse"]).describe("Forces the HTTP+SSE transport of 2024-11-05."),
  startTimeout: duration.describe("How long the server may take to start and open."),
  logs: z
    .union([word, z.array(word)], "a glob, or a list of them")
    .describe("Log files to keep after a failure, as globs in the workspace."),
  inheritEnv: z.boolean().describe("Whether the server gets our own environment. True, except for a `package`."),
});

function serverErrors({ create, command, url, package: source, args }: Partial<z.output<typeof server>>) {
  const onKey = (key: string, message: string, fix: string) => [{ at: [key], onKey: true, message, fix }];
  if (create && (command ?? url ?? source) !== undefined)
    return "give `create` alone, without a command, a package or a url";
  if (source !== undefined && command !== undefined)
    return onKey("command", "a `package` brings its own command", "Put its arguments in `args`.");
  if (source === undefined && args !== undefined)
    return onKey(
      "args",
      "`args` goes with `package`",
      "Put the arguments in `command`, or read a host's config with --from.",
    );
  return undefined;
}

const root = z.union(
  [
    word,
    z.strictObject({
      uri: word.describe("A path or a URI."),
      name: z.string().optional().describe("What the server may call it."),
    }),
  ],
  "a path, a URI, or { uri, name }",
);

const samplingOffer = z
  .strictObject({
    text: z.string().describe("The answer."),
    tools: z.boolean().describe("Offers sampling with tools."),
  })
  .partial();

const client = z.strictObject({
  roots: z.array(root).describe("The roots that we offer: paths, file URIs, or { uri, name }."),
  elicitation: elicitation.describe("The answer to an elicitation that no step scripts."),
  sampling: z
    .union([z.string(), samplingOffer], "text, or { text, tools }")
    .describe("The answer to a sampling request that no step scripts."),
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
  definitions: tokens.describe("The most tokens for the instructions and all tools' definitions. `check` enforces it."),
  result: tokens.describe("The most tokens for one tool result, resource or prompt."),
});

const requirement = z.union(
  [
    word,
    z
      .strictObject({
        env: word.optional().describe("This environment variable is set."),
        port: port.optional().describe("Something listens on this port."),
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
      .describe("How to get the server."),
    protocol: z
      .union([revision, z.array(revision).min(1)], "a revision, a list of them, or all")
      .describe("The revisions in which each test runs."),
    isolate: z.enum(["file", "test"]).describe("Whether a file or each test gets a fresh workspace and server."),
    env: environment.describe("Environment variables for the server and every command."),
    workspace: word.describe("A folder to copy into each workspace."),
    requires: z.array(requirement).describe("Programs, variables and ports without which the tests are skipped."),
    setup: stepList.describe("Steps that run once a workspace, before its tests."),
    teardown: stepList.describe("Steps that run once a workspace, whatever became of its tests."),
    backends: backendsSchema.describe("Stub or recorded HTTP APIs for the server to call, by name or by origin."),
    client: client.partial().describe("What we offer the server."),
    failsWhen: (json as z.ZodType<Expectation, Expectation>)
      .meta(definedAs("expect.views"))
      .superRefine(refineWith((value) => expectationErrors(value, "views")))
      .describe("An expectation that marks a reply as an error."),
    vars: variableMap.describe("Named values, used as ${NAME}."),
    timeout: duration.describe("The limit for one try of a step. 30s by default."),
    delay: pause.describe("A pause between requests."),
    rules: rules.describe("Severities by rule id."),
    needs: z.array(z.enum(CLIENT_FEATURES)).describe("The client features that the server cannot work without."),
    hosts: z
      .array(word.meta(definedAs("host")).superRefine(refineWith(hostErrors)))
      .describe("The hosts whose limits are errors: ids, or files of profiles."),
    budget: budget.partial().describe("The most tokens that the server may take of a model's context."),
    secrets: z.array(z.union([z.string(), z.number()], "text")).describe("More values to redact."),
    auth: z
      .union([authSchema, z.literal(false)], "a map of keys, or false")
      .describe("How to sign in to the server. `false` turns an inherited `auth` off."),
    callers: callersSchema.describe("The callers that a step's `as` can name. Each has its own connection."),
    agent: agentSchema.describe("The models of `ask` steps, and how their runs are judged."),
  })
  .partial();

/** The settings, plus the keys that only the config has. */
export const configSchema = settingsSchema.extend({
  limits: limitsSchema.optional().describe("How much is taken in before it is refused."),
  $schema: schemaKey,
  globalSetup: stepList.optional().describe("Steps that run once a run, in the folder ${global}."),
  globalTeardown: stepList.optional().describe("Steps that run once at the end of a run."),
});

export type Config = z.input<typeof configSchema>;
