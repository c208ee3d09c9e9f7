import * as z from "zod";
import type { Problem } from "../core/errors.js";

import { show } from "../core/text.js";
import { duration, flawless, headerNameProblem, word } from "./schema-parts.js";
import type { Layer, Settings } from "./settings.js";

const scopes = z.array(
  word.superRefine(
    flawless((scope) => (/\s/.test(scope) ? `${show(scope)} is several scopes: list each apart` : undefined)),
  ),
);

export const authSchema = z
  .strictObject({
    kind: z.enum(["oauth", "api-key"]).describe("How callers prove who they are."),
    scopes: scopes.describe("For OAuth: the scopes that every request needs."),
    tokenLifetime: duration.describe("For OAuth: how long an access token lasts. 1h by default."),
    key: word.describe("The API key."),
    header: word
      .superRefine(flawless((name) => headerNameProblem(name)?.message))
      .describe("The header of the API key. Authorization by default."),
    scheme: z.string().describe("The word before the API key. By default Bearer in Authorization, and none elsewhere."),
  })
  .partial();

export const identitySchema = z.union(
  [
    z.enum(["anonymous"]),
    z.strictObject({
      subject: word.optional().describe("Who signs in."),
      scopes: scopes.optional().describe("In place of `auth.scopes`."),
    }),
  ],
  "anonymous, or { subject, scopes }",
);

export type Identity = z.input<typeof identitySchema>;

const KEYS_OF = { oauth: ["scopes", "tokenLifetime"], "api-key": ["key", "header", "scheme"] };

export const NEEDS_HTTP = {
  message: "authorization is for HTTP, and this server has no URL",
  fix: "Add `server.url` or --url. Over stdio a server takes its credentials from `env`.",
};

export const NEEDS_AUTH = {
  message: "there is no `auth` key",
  fix: 'Add `auth: { kind: oauth, scopes: [...] }` and give the server "${issuer}", or add `auth: { kind: api-key, key: "${env.KEY}" }`.',
};

/** What is wrong with `auth` once the layers are merged. */
export function authProblems({ auth, server, layers }: Settings): Problem[] {
  const layer = layers.findLast(({ values }) => values.auth);
  if (!auth || !layer || !server.origin) return [];
  const refuse = (flaw: Omit<Problem, "location">, where: Layer = layer, ...at: string[]) => [
    where.place.problem({ ...flaw, at: ["auth", ...at], onKey: true }),
  ];
  // A stdio server may stand among HTTP ones, beneath an `auth` that is meant for those.
  if (server.url === undefined) return layers.indexOf(layer) < layers.indexOf(server.origin) ? [] : refuse(NEEDS_HTTP);
  const { kind } = auth;
  if (!kind) return refuse({ message: "`auth` needs a kind: oauth or api-key" });
  const alien = Object.keys(auth).find((key) => key !== "kind" && !KEYS_OF[kind].includes(key));
  if (alien) {
    const where = layers.findLast(({ values }) => alien in (values.auth ?? {}));
    return refuse({ message: `"${alien}" is not for the kind ${kind}` }, where, alien);
  }
  if (kind === "api-key")
    return auth.key ? [] : refuse({ message: "an API key needs `key`", fix: 'Add key: "${env.NAME}".' });
  if (/\$\{?issuer\b/.test(JSON.stringify(layers.map(({ values }) => values)))) return [];
  return refuse({
    message: "the server is never told which authorization server to trust",
    fix: 'Pass it ours, as in `server.env: { ISSUER: "${issuer}" }`. For tokens from an issuer of your own, use `kind: api-key` or assertAuth.',
  });
}

/** Why a step cannot be sent as someone else. */
export function identityProblem(identity: Identity, { auth, server }: Settings): Omit<Problem, "location"> | undefined {
  if (server.url === undefined) return NEEDS_HTTP;
  if (!auth) return { ...NEEDS_AUTH, message: "`as` needs the `auth` key" };
  if (auth.kind === "api-key" && identity !== "anonymous")
    return {
      message: "an API key has no subject or scopes",
      fix: "Write `as: anonymous`, or give the test an `auth.key` of its own.",
    };
  return undefined;
}
