import { loginFilesFor } from "../config/auth-logins.js";
import type { Caller } from "../config/callers.js";
import type { Credentials } from "../connection/http-client.js";
import { loginCommandFor } from "../connection/http-refusals.js";
import type { AccessToken, OAuthFeature, RealSignIn, SignIn } from "../connection/oauth-feature.js";
import { NoVerdict } from "../core/errors.js";
import type { RunContext } from "../runner/scope.js";
import type { TestEnvironment } from "./test-environment.js";

// Credentials from the server's real issuer.

type Target = Pick<SignIn, "url" | "headers">;

/** All workspaces of a run share a token, since issuers limit how many they give. */
const tokensByRun = new WeakMap<RunContext, Map<string, AccessToken>>();

function sharedCredentials(
  { project }: TestEnvironment,
  run: RunContext,
  { url, headers }: Target,
  identity: unknown,
  signIn: (feature: OAuthFeature, request: RealSignIn) => AccessToken,
): Credentials {
  const tokens = tokensByRun.get(run) ?? new Map<string, AccessToken>();
  tokensByRun.set(run, tokens);
  const key = JSON.stringify([url, identity]);
  const request = { url, headers, redactor: project.redactor, signal: run.signal };
  let token: AccessToken | undefined;
  return async () => {
    if (!token) {
      const feature = await project.loadOAuth();
      token = tokens.get(key) ?? signIn(feature, request);
      tokens.set(key, token);
    }
    return { headers: { authorization: `Bearer ${await token()}` } };
  };
}

/** The credentials that `auth login` has stored for a server, if there are any. */
export function loginCredentials(
  environment: TestEnvironment,
  run: RunContext,
  target: Target,
): Credentials | undefined {
  const [file] = loginFilesFor(environment.project.env, target.url);
  if (file === undefined) return undefined;
  return sharedCredentials(environment, run, target, file, ({ useLogin }, request) => useLogin(request, file));
}

/** The credentials of `auth.clientId`. Where its secret is empty, as it often is outside CI, a stored login stands in. */
export function clientCredentials(
  environment: TestEnvironment,
  run: RunContext,
  caller: Caller,
  target: Target,
): Credentials {
  const { settings, variables } = environment;
  const { clientId = "", clientSecret = "", issuer, scopes } = settings.auth ?? {};
  const client = {
    clientId: variables.text(clientId),
    clientSecret: variables.text(clientSecret),
    issuer: issuer && variables.text(issuer),
    scopes: caller.scopes ?? scopes?.map((each) => variables.text(each)),
  };
  if (client.clientSecret !== "")
    return sharedCredentials(environment, run, target, client, ({ signInAsClient }, request) =>
      signInAsClient(request, client),
    );
  if (caller.scopes)
    throw new NoVerdict("`auth.clientSecret` is empty, and a stored login cannot get a caller's own `scopes`");
  const stored = loginCredentials(environment, run, target);
  if (stored) return stored;
  throw new NoVerdict("`auth.clientSecret` is empty", { fix: `Set it, or sign in: ${loginCommandFor(target.url)}.` });
}
