import type { Problem } from "../core/errors.js";
import { nearest } from "../core/nearest-name.js";
import type { CallerChoice } from "./caller-settings.js";
import { ANONYMOUS } from "./caller-settings.js";
import { callerOf, hasIdentity } from "./callers.js";
import type { Layer, Settings } from "./settings.js";

const KEYS_OF_OUR_ISSUER = ["claims", "tokenType", "tokenLifetime"];
const KEYS_OF_REAL_ISSUER = ["clientId", "clientSecret", "issuer"];
const KEYS_OF = {
  oauth: ["scopes", ...KEYS_OF_OUR_ISSUER, ...KEYS_OF_REAL_ISSUER],
  "api-key": ["key", "header", "scheme"],
};

export const NEEDS_HTTP = {
  message: "authorization is for HTTP, and this server has no URL",
  fix: "Add `server.url` or --url. Over stdio a server takes its credentials from `env`.",
};

export const NEEDS_AUTH = {
  message: "there is no `auth` key",
  fix: 'Add `auth: { kind: oauth, scopes: [...] }` and give the server "${issuer}", or add `auth: { kind: api-key, key: "${env.KEY}" }`. To test the key in the headers of a caller, pass --as NAME. For a deployed server, run `wiretrial auth login`.',
};

const NEEDS_ISSUER = {
  message: "the server is never told which authorization server to trust",
  fix: 'Pass it the URL of wiretrial\'s test issuer, as in `server.env: { ISSUER: "${issuer}" }`. For its real issuer, add `clientId` and `clientSecret`, or remove `auth` and run `wiretrial auth login`.',
};

const NEEDS_SECRET = {
  message: "`clientId` needs `clientSecret`",
  fix: 'Add clientSecret: "${env.NAME}". To sign in as a user with this client, run `wiretrial auth login --client-id`.',
};

/** What is wrong with `auth` once the layers are merged. */
export function authProblems({ auth, server, layers }: Settings): Problem[] {
  const layer = layers.findLast(({ values }) => values.auth);
  if (!auth || !layer || !server.origin) return [];
  const refuse = (error: Omit<Problem, "location">, where: Layer = layer, ...at: string[]) => [
    where.place.problem({ ...error, at: ["auth", ...at], onKey: true }),
  ];
  // A stdio server ignores an `auth` that it inherits from an outer layer, since that is meant for the HTTP servers.
  if (server.url === undefined && !server.create)
    return layers.indexOf(layer) < layers.indexOf(server.origin) ? [] : refuse(NEEDS_HTTP);
  const { kind } = auth;
  const refuseKey = (key: string, message: string) =>
    refuse(
      { message: `"${key}" ${message}` },
      layers.findLast(({ values }) => key in (values.auth || {})),
      key,
    );
  const realKey = KEYS_OF_REAL_ISSUER.find((key) => key in auth);
  if (realKey && kind !== "api-key" && auth.clientId === undefined) return refuseKey(realKey, "needs `clientId`");
  if (!kind) return refuse({ message: "`auth` needs a kind: oauth or api-key" });
  const foreignKey = Object.keys(auth).find((key) => key !== "kind" && !KEYS_OF[kind].includes(key));
  if (foreignKey) return refuseKey(foreignKey, `is not for the kind ${kind}`);
  if (kind === "api-key")
    return auth.key ? [] : refuse({ message: "an API key needs `key`", fix: 'Add key: "${env.NAME}".' });
  if (!realKey) return server.create || usesIssuer(layers) ? [] : refuse(NEEDS_ISSUER);
  const ourKey = KEYS_OF_OUR_ISSUER.find((key) => key in auth);
  if (ourKey) return refuseKey(ourKey, "cannot be used with `clientId`, since the real issuer decides it");
  return auth.clientSecret === undefined ? refuse(NEEDS_SECRET) : [];
}

const usesIssuer = (layers: Layer[]) => /\$\{?issuer\b/.test(JSON.stringify(layers.map(({ values }) => values)));

/** Says why a step cannot be sent as this caller. Returns `undefined` if it can. */
export function callerProblem(choice: CallerChoice, settings: Settings): Omit<Problem, "location"> | undefined {
  const { auth, server, callers, layers } = settings;
  if (choice === ANONYMOUS) return server.url === undefined && !server.create ? NEEDS_HTTP : undefined;
  if (typeof choice === "string" && !Object.hasOwn(callers, choice))
    return {
      message: `unknown caller "${choice}"`,
      fix: `${nearest(choice, [...Object.keys(callers), ANONYMOUS])} Callers are defined under \`callers\`.`.trim(),
    };
  if (server.url === undefined) return undefined;
  const caller = callerOf(choice, settings);
  if (caller.env && !caller.headers && !hasIdentity(caller))
    return {
      message: "all callers of an HTTP server share its process, so `env` cannot tell this one apart",
      fix: "Give the caller `headers` or a `subject`.",
    };
  if (!hasIdentity(caller)) return undefined;
  if (auth?.kind === "api-key")
    return {
      message: "an API key has no subject, scopes or claims",
      fix: "Put the caller's own key in its `headers`.",
    };
  if (auth?.clientId === undefined) return usesIssuer(layers) ? undefined : NEEDS_ISSUER;
  if (caller.subject === undefined && caller.claims === undefined) return undefined;
  return {
    message: "the real issuer decides the subject and the claims of a token for `auth.clientId`",
    fix: "Give the caller only `scopes`, or put a token of its own in its `headers`.",
  };
}

/** What is wrong with the caller that `--as` names. */
export function defaultCallerProblems(settings: Settings): Problem[] {
  const problem = settings.defaultCaller !== undefined && callerProblem(settings.defaultCaller, settings);
  return problem ? [{ ...problem, message: `--as: ${problem.message}` }] : [];
}
