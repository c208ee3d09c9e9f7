import * as z from "zod";

import { show } from "../core/text.js";
import { duration, headerNameProblem, jsonObject, keysAre, refineWith, word } from "./schema-parts.js";

export const scopes = z.array(
  word.superRefine(
    refineWith((scope) => (/\s/.test(scope) ? `${show(scope)} is several scopes: list them separately` : undefined)),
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
      ? { message: `wiretrial's issuer sets the claim "${name}" itself`, fix: RESERVED_CLAIMS.get(name) }
      : undefined,
  ),
);

export const authSchema = z
  .strictObject({
    kind: z.enum(["oauth", "api-key"]).describe("The kind of credential that the server expects."),
    scopes: scopes.describe("For OAuth: the scopes that every request needs."),
    claims: claims.describe(
      "For OAuth: extra claims for every access token. wiretrial's issuer sets `iss`, `aud`, `sub`, `scope`, `exp` and `nbf` itself.",
    ),
    tokenType: z.enum(["at+jwt", "JWT"]).describe("For OAuth: the `typ` in a token's header. Default: `at+jwt`."),
    tokenLifetime: duration.describe("For OAuth: how long an access token is valid. Default: 1h."),
    clientId: word.describe(
      "For OAuth with the server's real issuer: the id of a client that may use the `client_credentials` grant.",
    ),
    clientSecret: word.describe("The secret of the client that `clientId` names."),
    issuer: word.describe(
      "The only issuer to which `clientSecret` may be sent. Default: the issuer that the server names.",
    ),
    key: word.describe("For an API key: the key itself, such as `${env.API_KEY}`."),
    header: word
      .superRefine(refineWith((name) => headerNameProblem(name)?.message))
      .describe("For an API key: the HTTP header that carries the key. Default: `Authorization`."),
    scheme: z
      .string()
      .describe(
        "For an API key: the word before the key in the header. Default: `Bearer` in `Authorization`, and no word in other headers.",
      ),
  })
  .partial();

export type Auth = z.input<typeof authSchema>;
