import * as z from "zod";

import { show } from "../core/text.js";
import { duration, headerNameProblem, jsonObject, keysAre, refineWith, word } from "./schema-parts.js";

export const scopes = z.array(
  word.superRefine(
    refineWith((scope) => (/\s/.test(scope) ? `${show(scope)} is several scopes: list each apart` : undefined)),
  ),
);

/** The claims that decide whether a token is valid, with the key that sets each, if there is one. */
const RESERVED_CLAIMS = new Map([
  ["sub", "Use a caller's `subject`."],
  ["scope", "Use `scopes`."],
  ["exp", "Use `auth.tokenLifetime`."],
  ["iss", undefined],
  ["aud", undefined],
  ["nbf", undefined],
]);

export const claims = jsonObject.superRefine(
  keysAre((name) =>
    RESERVED_CLAIMS.has(name)
      ? { message: `our issuer sets the claim "${name}" itself`, fix: RESERVED_CLAIMS.get(name) }
      : undefined,
  ),
);

export const authSchema = z
  .strictObject({
    kind: z.enum(["oauth", "api-key"]).describe("How callers prove who they are."),
    scopes: scopes.describe("For OAuth: the scopes that every request needs."),
    claims: claims.describe("For OAuth: more claims for every access token."),
    tokenType: z.enum(["at+jwt", "JWT"]).describe("For OAuth: the `typ` in a token's header. at+jwt by default."),
    tokenLifetime: duration.describe("For OAuth: how long an access token lasts. 1h by default."),
    clientId: word.describe(
      "For OAuth at the server's real issuer: a client that may use the client_credentials grant.",
    ),
    clientSecret: word.describe("That client's secret."),
    issuer: word.describe("The only issuer that may get `clientSecret`. By default, the one that the server names."),
    key: word.describe("The API key."),
    header: word
      .superRefine(refineWith((name) => headerNameProblem(name)?.message))
      .describe("The header of the API key. Authorization by default."),
    scheme: z.string().describe("The word before the API key. By default Bearer in Authorization, and none elsewhere."),
  })
  .partial();

export type Auth = z.input<typeof authSchema>;
