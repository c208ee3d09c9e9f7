import { z } from "zod";
import { DURATION_FORM, parseDuration } from "../core/duration.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Flaw } from "../core/match.js";
import { nearest } from "../core/nearest.js";
import { show } from "../core/text.js";
import { CLIENT_FEATURES } from "../protocol/contract.js";
import { HEADER_TOKEN } from "../protocol/http-headers.js";
import { REVISIONS } from "../protocol/revisions.js";
import { ADJUSTABLE_RULE_IDS } from "../rules/catalog.js";
import { HOSTS } from "../rules/hosts/profiles.js";
import { commandProblem } from "./command.js";
import { type Expectation, expectationFlaws } from "./expectation-flaws.js";
import { hasVariables } from "./template.js";
import { variableNameProblem } from "./variable-check.js";

/** A check whose flaws are found by our own code. */
export function flawless<T>(find: (value: T) => Flaw[] | string | undefined) {
  return (value: T, context: z.RefinementCtx) => {
    const found = find(value) ?? [];
    for (const { at, message, ...params } of typeof found === "string" ? [{ at: [], message: found }] : found) {
      context.addIssue({ code: "custom", path: [...at], message, params });
    }
  };
}

/** Checks the keys of a map that has no fixed ones. */
export function keysAre(find: (key: string) => Omit<Flaw, "at"> | undefined) {
  return flawless((map: object) =>
    Object.keys(map).flatMap((key) => {
      const flaw = find(key);
      return flaw ? [{ ...flaw, at: [key], onKey: true }] : [];
    }),
  );
}

export const json = z.any() as z.ZodType<Json, Json>;
export const jsonObject = z.record(z.string(), z.any()) as unknown as z.ZodType<JsonObject, JsonObject>;
export const word = z.string().min(1);
export const scalar = z.union([z.string(), z.number(), z.boolean()], "text, a number, or true or false");

const durationOf = (least: number) =>
  z.string(DURATION_FORM).superRefine(
    flawless((text) => {
      const ms = parseDuration(text);
      if (ms === undefined) return hasVariables(text) ? undefined : `expected ${DURATION_FORM}, got ${show(text)}`;
      return ms < least ? "expected a duration above zero" : undefined;
    }),
  );
export const duration = durationOf(1);

export const command = z
  .union([z.string(), z.array(scalar)], "a command, as text or as a list of words")
  .superRefine(flawless(commandProblem));

export const expectation = (json as z.ZodType<Expectation, Expectation>).superRefine(flawless(expectationFlaws));

export const variables = jsonObject.superRefine(keysAre(variableNameProblem));

export const elicitation = z.strictObject({
  action: z.enum(["accept", "decline", "cancel"]).describe("What the user does with the question."),
  content: jsonObject.optional().describe("What the user fills in."),
});

const environment = z
  .record(z.string(), scalar)
  .superRefine(
    keysAre((name) => (/^[^=\0]+$/.test(name) ? undefined : { message: `${show(name)} cannot name a variable` })),
  );

const url = z.string().superRefine(
  flawless((text) => {
    if (text.startsWith("${") || (/^https?:\/\//i.test(text) && (hasVariables(text) || URL.canParse(text))))
      return undefined;
    return `expected a URL that starts with http:// or https://, got ${show(text)}`;
  }),
);

const server = z.strictObject({
  command: command.describe("Starts the server. Text is split into words; a list is taken as it is."),
  url: url.describe("The server's HTTP endpoint. With `command`, the server is started first."),
  env: environment.describe("Environment variables for the server alone."),
  cwd: word.describe("The folder in which the server runs."),
  headers: z
    .record(z.string(), scalar)
    .superRefine(
      keysAre((name) => (HEADER_TOKEN.test(name) ? undefined : { message: `${show(name)} cannot name a header` })),
    )
    .describe("HTTP headers for every request."),
  transport: z.enum(["sse"]).describe("Forces the HTTP+SSE transport of 2024-11-05."),
  startTimeout: duration.describe("How long the server may take to start and open."),
  inheritEnv: z.boolean().describe("Whether the server gets our own environment. True by default."),
});

const root = z.union(
  [word, z.strictObject({ uri: word, name: z.string().optional() })],
  "a path, a URI, or { uri, name }",
);

const client = z.strictObject({
  roots: z.array(root).describe("The roots that we offer: paths, file URIs, or { uri, name }."),
  elicitation: elicitation.describe("The answer to an elicitation that no step scripts."),
  sampling: z.string().describe("The answer to a sampling request that no step scripts."),
});

const revision = z.enum([...REVISIONS, "all"]);

const rules = z.record(z.string(), z.enum(["off", "note", "warning", "error"])).superRefine(
  keysAre((id) => {
    if (ADJUSTABLE_RULE_IDS.includes(id)) return undefined;
    if (id === "expectation") return { message: "the severity of a missed expectation cannot be changed" };
    return { message: `unknown rule "${id}"`, fix: nearest(id, ADJUSTABLE_RULE_IDS) };
  }),
);

function hostFlaws(host: string): Flaw[] {
  const ids = HOSTS.map(({ id }) => id);
  if (ids.includes(host) || /[./\\]/.test(host)) return [];
  return [{ at: [], message: `unknown host "${host}"`, fix: nearest(host, ids) }];
}

/** The keys that the config, a suite and a test have in common. */
export const settingsSchema = z
  .strictObject({
    server: server.partial().describe("How to get the server."),
    protocol: z
      .union([revision, z.array(revision).min(1)], "a revision, a list of them, or all")
      .describe("The revisions in which each test runs."),
    isolate: z.enum(["file", "test"]).describe("Whether a file or each test gets a fresh workspace and server."),
    env: environment.describe("Environment variables for the server and every command."),
    client: client.partial().describe("What we offer the server."),
    failsWhen: (json as z.ZodType<Expectation, Expectation>)
      .superRefine(flawless((value) => expectationFlaws(value, "views")))
      .describe("An expectation that marks a reply as an error."),
    vars: variables.describe("Named values, used as ${NAME}."),
    timeout: duration.describe("The limit for one try of a step."),
    delay: durationOf(0).describe("A pause between requests."),
    rules: rules.describe("Severities by rule id."),
    needs: z.array(z.enum(CLIENT_FEATURES)).describe("The client features that the server cannot work without."),
    hosts: z
      .array(word.superRefine(flawless(hostFlaws)))
      .describe("The hosts whose limits `check` enforces: ids, or files of profiles."),
    secrets: z.array(z.union([z.string(), z.number()], "text")).describe("More values to redact."),
  })
  .partial();

export type Config = z.input<typeof settingsSchema>;
