import * as z from "zod";
import { isObject, type Json, partsOf } from "../core/json.js";
import type { InputError } from "../core/match.js";
import { OPERATORS } from "../core/operators.js";
import { backendName, isOrigin } from "../core/origin.js";
import { show } from "../core/text.js";
import {
  matcher as anyMatcher,
  headerNameProblem,
  json,
  keysAre,
  pause,
  refineWith,
  scalar,
  volatilePart,
  word,
} from "./schema-parts.js";

const matcher = anyMatcher.optional();
export const status = z.number().int().min(200).max(599);
const times = z
  .number()
  .int()
  .min(1)
  .optional()
  .describe("How many requests this stub answers. Later requests go to the next stub that matches. Default: no limit.");

const when = z
  .strictObject({
    method: matcher.describe("Matches the request's HTTP method."),
    path: matcher.describe("Matches the request's path, without the query string."),
    query: matcher.describe("Matches the request's query parameters."),
    headers: matcher.describe("Matches the request's headers."),
    json: matcher.describe("Matches the request's body, parsed as JSON."),
    text: matcher.describe("Matches the request's body as text."),
  })
  .superRefine(
    refineWith(({ path }) =>
      typeof path === "string" && path.includes("?")
        ? [{ at: ["path"], message: "a path cannot include a query: put the query under `query`" }]
        : undefined,
    ),
  );

const reply = z
  .strictObject({
    status: z
      .union([status, z.string().regex(/^\$\{.*\}$/, "a status, or a variable")], "a status")
      .optional()
      .describe("The HTTP status of the response. Default: 200."),
    json: json.optional().describe("The response body, sent as JSON."),
    text: z.string().optional().describe("The response body, sent as text."),
    file: word
      .optional()
      .describe(
        "A file that holds the response body. wiretrial looks in the workspace first, and then beside the suite.",
      ),
    headers: z
      .record(
        z.string(),
        scalar.superRefine(
          refineWith((value) =>
            /[^\t -~\x80-\xff]/.test(`${value}`) ? "a header must be one line of Latin-1 text" : undefined,
          ),
        ),
      )
      .superRefine(keysAre(headerNameProblem))
      .optional()
      .describe("Extra response headers."),
    delay: pause.optional().describe("How long to wait before responding."),
    drop: z.boolean().optional().describe("With `true`, the stub closes the connection without a response."),
    hang: z
      .boolean()
      .optional()
      .describe("With `true`, the stub never responds. Use it to test the server's own timeout."),
    times,
  })
  .superRefine(
    refineWith(({ json, text, file, status, headers, drop, hang }) => {
      const given = (...parts: unknown[]) => parts.filter((each) => each !== undefined).length;
      if (drop && hang) return "give only one of drop and hang";
      if ((drop || hang) && given(json, text, file, status, headers) > 0)
        return `${drop ? "drop" : "hang"} sends no answer, so leave out the status, the headers and the body`;
      return given(json, text, file) > 1 ? "give only one of json, text and file" : undefined;
    }),
  );

const stub = z.strictObject({
  when: when.optional().describe("The requests that this stub answers. Default: all requests."),
  reply: reply.describe("The response to send."),
  times,
});

const recorded = z
  .strictObject({
    ignore: z
      .array(volatilePart)
      .optional()
      .describe("The parts of requests that a replay does not compare. Each is a JSONPath or a regular expression."),
  })
  .describe("Replays the real API from a HAR file beside the suite. Record that file with `--live-backends`.");

const backend = z.union(
  [z.array(stub), z.enum(["recorded", "passthrough"]), z.strictObject({ recorded })],
  "a list of stubs, recorded or passthrough",
);

function nameProblem(name: string, definition: unknown, earlier: string[]): Omit<InputError, "at"> | undefined {
  if (/^[\w-]+$/.test(name))
    return Array.isArray(definition) || !backend.safeParse(definition).success
      ? undefined
      : {
          message: `${show(name)} has no real API behind it`,
          fix: "Name it by an origin, such as https://api.example.com.",
        };
  if (isOrigin(name)) {
    const twin = earlier.find((other) => backendName(other) === backendName(name));
    return twin ? { message: `${show(name)} is the same origin as ${show(twin)}` } : undefined;
  }
  if (name.includes("@")) return { message: "a backend's origin cannot include a user or password" };
  const meant = URL.parse(name.includes("://") ? name : `https://${name}`)?.origin ?? "";
  return {
    message: `${show(name)} cannot name a backend: use letters, digits, _ and -, or an origin such as https://api.example.com`,
    fix: isOrigin(meant) && /[./]/.test(name) ? `Did you mean ${meant}? A path belongs under \`when\`.` : undefined,
  };
}

export const backendsSchema = z.record(z.string(), backend).superRefine(
  refineWith((backends) =>
    Object.entries(backends).flatMap(([name, definition], index) => {
      const problem = nameProblem(name, definition, Object.keys(backends).slice(0, index));
      return problem ? { ...problem, at: [name], onKey: true } : [];
    }),
  ),
);

export type StubDefinition = z.input<typeof stub>;

export const timesOf = ({ times, reply }: StubDefinition) => times ?? reply.times;

/** Converts the numbers and booleans in a matcher to strings, for values that HTTP carries as text. */
function asTexts(matcher: Json, lowerKeys: boolean): Json {
  if (typeof matcher === "number" || typeof matcher === "boolean") return `${matcher}`;
  if (Array.isArray(matcher)) return matcher.map((item) => asTexts(item, lowerKeys));
  if (!isObject(matcher)) return matcher;
  const parts = partsOf(matcher).map(([key, part]) => {
    const operator = OPERATORS[key];
    if (!operator) return [lowerKeys ? `${key}`.toLowerCase() : key, asTexts(part, false)];
    return [
      key,
      key === "$equals" || (operator.takes !== "data" && key !== "$length") ? asTexts(part, lowerKeys) : part,
    ];
  });
  return Object.fromEntries(parts);
}

/** Normalizes a matcher or an expectation for HTTP requests: the method, header names, and header and query values. */
export function forRequests(matcher: Json): Json {
  if (Array.isArray(matcher)) return matcher.map(forRequests);
  if (!isObject(matcher)) return matcher;
  const parts = partsOf(matcher).map(([name, part]) => {
    // Drop a JSONPath's filters, since they do not affect which part of the request it selects.
    const key = `${name}`.replace(/\[\?.*\]/, "");
    if (/\bjson\b/.test(key)) return [name, part];
    if (/\b(query|headers)\b/.test(key)) return [name, asTexts(part, /headers\W*$/.test(key))];
    return [name, key === "method" && typeof part === "string" ? part.toUpperCase() : forRequests(part)];
  });
  return Object.fromEntries(parts);
}
