import { randomUUID } from "node:crypto";
import type { Auth } from "../config/auth-settings.js";
import { ANONYMOUS } from "../config/caller-settings.js";
import type { Caller } from "../config/callers.js";
import { defaultCaller, hasIdentity } from "../config/callers.js";
import type { Settings } from "../config/settings.js";
import { CLIENT_INFO } from "../connection/client-capabilities.js";
import type { Credentials } from "../connection/http-client.js";
import type { SignIn } from "../connection/oauth-feature.js";
import type { AuthInfo } from "../core/auth-info.js";
import { DEFAULT_SUBJECT } from "../core/auth-info.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { partsOf } from "../core/json.js";
import { reportTo } from "../core/request-owner.js";
import { isSecretName } from "../core/secret-detection.js";
import { asText } from "../core/text.js";
import { probedRule } from "../rules/probed.js";
import { type FindingDetails, findingOf } from "../rules/rule.js";
import type { Scope } from "../runner/scope.js";
import { clientCredentials, loginCredentials } from "./real-credentials.js";
import type { TestEnvironment } from "./test-environment.js";

const IN_PROCESS_TOKEN_SECONDS = 3600;

/** The server's answer to a request without a token does not tell the client where the authorization server is. */
export class AuthDiscoveryFailed extends TestFailed {
  constructor(readonly details: FindingDetails) {
    super(details.message);
  }
}

/** The caller of steps without `as`, with its variables filled in. */
export const filledDefaultCaller = ({ settings, variables }: TestEnvironment) =>
  variables.value({ ...defaultCaller(settings) }) as Caller;

/** A caller's own headers, with their names in lower case. */
export function headersOf({ headers }: Caller): Record<string, string> {
  return Object.fromEntries(partsOf(headers).map(([name, value]) => [`${name}`.toLowerCase(), asText(value)]));
}

const keyHeaderOf = ({ auth }: Settings) => (auth?.header ?? "authorization").toLowerCase();

/** The header of an API key: the caller's own, or else the one that `auth` describes. */
export function apiKeyOf({ settings, variables }: TestEnvironment, caller: Caller): Record<string, string> {
  const header = keyHeaderOf(settings);
  const own = headersOf(caller)[header];
  if (own !== undefined) return { [header]: own };
  const key = variables.text(settings.auth?.key ?? "");
  if (key.trim() === "") throw new NoVerdict("`auth.key` is empty");
  const scheme = variables.text(settings.auth?.scheme ?? (header === "authorization" ? "Bearer" : ""));
  return { [header]: scheme ? `${scheme} ${key}` : key };
}

/** What a caller's access token says. */
export function tokenContentOf(
  { settings: { auth }, variables }: TestEnvironment,
  { subject, scopes, claims }: Caller,
) {
  return {
    subject,
    scopes: scopes ?? (auth?.scopes ?? []).map((each) => variables.text(each)),
    claims: { ...(variables.value(auth?.claims ?? {}) as JsonObject), ...claims },
  };
}

/** The headers that every request of a caller has, apart from the credential of `auth`. */
export function fixedHeadersOf({ settings, variables }: TestEnvironment, caller: Caller): Record<string, string> {
  const shared = variables.texts(settings.server.headers);
  if (caller.name !== ANONYMOUS) return { ...shared, ...headersOf(caller) };
  // `auth` says which header is the credential. Without it, only the names can tell.
  const isCredential = (name: string) => name === keyHeaderOf(settings) || (!settings.auth && isSecretName(name));
  return Object.fromEntries(Object.entries(shared).filter(([name]) => !isCredential(name)));
}

/** Which credential we have to get for a caller, if any. */
function credentialKindOf({ auth }: Settings, caller: Caller): Auth["kind"] {
  if (caller.name === ANONYMOUS) return undefined;
  if (auth?.kind === "api-key") return auth.kind;
  return hasIdentity(caller) || (auth && headersOf(caller).authorization === undefined) ? "oauth" : undefined;
}

/** A stored login never joins or replaces a credential that the user has named, and `auth: false` turns it off. */
function mayUseLogin({ layers }: Settings, caller: Caller, { url, headers }: Pick<SignIn, "url" | "headers">): boolean {
  const hasOwn = url.username !== "" || [...Object.keys(headers), ...url.searchParams.keys()].some(isSecretName);
  return caller.name !== ANONYMOUS && !hasOwn && layers.every(({ values }) => values.auth === undefined);
}

/** What an in-process server is told about a caller. It is what a verifier in front of an HTTP server would have found. */
export function authInfoOf(environment: TestEnvironment, caller: Caller): AuthInfo | undefined {
  const kind = credentialKindOf(environment.settings, caller);
  const [sent] = kind === "api-key" ? Object.values(apiKeyOf(environment, caller)) : [headersOf(caller).authorization];
  if (!kind && sent === undefined) return undefined;
  const token = sent?.replace(/^\S+ +/, "") ?? randomUUID();
  environment.project.redactor.add(token, "token");
  const { subject = DEFAULT_SUBJECT, scopes, claims } = tokenContentOf(environment, caller);
  const expiresAt = Math.ceil(Date.now() / 1000) + IN_PROCESS_TOKEN_SECONDS;
  return { token, clientId: CLIENT_INFO.name, scopes, expiresAt, extra: { sub: subject, ...claims } };
}

/** The credential that a caller sends to the server at `url`, besides its fixed headers. */
export function credentialsOf(
  environment: TestEnvironment,
  scope: Scope,
  caller: Caller,
  request: Pick<SignIn, "url" | "headers" | "deadline">,
): Credentials | undefined {
  const { settings, variables, project } = environment;
  const kind = credentialKindOf(settings, caller);
  if (!kind)
    return mayUseLogin(settings, caller, request) ? loginCredentials(environment, scope.run, request) : undefined;
  if (settings.auth?.clientId !== undefined) return clientCredentials(environment, scope.run, caller, request);
  if (kind === "api-key") {
    const headers = apiKeyOf(environment, caller);
    return async () => ({ headers });
  }
  const signedIn = project.loadOAuth().then(({ signIn }) =>
    signIn({
      ...request,
      issuer: variables.text("${issuer}"),
      ...tokenContentOf(environment, caller),
      emit: (event) => scope.record(event),
    }),
  );
  return async () => {
    try {
      return { headers: { authorization: `Bearer ${await (await signedIn)()}` } };
    } catch (error) {
      if (error instanceof AuthDiscoveryFailed)
        reportTo(scope.activeOwner, findingOf(probedRule("auth-challenge"), { ...error.details, severity: "error" }));
      throw error;
    }
  };
}
