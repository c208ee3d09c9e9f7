import type { Credentials, Presented } from "../connection/http-client.js";
import type { Emit } from "../connection/transport.js";
import type { Deadline } from "../core/deadline.js";
import { Failed, NoVerdict } from "../core/errors.js";
import type { Redactor } from "../core/redactor.js";
import type { Listener } from "../environment/loopback.js";
import { probedRule } from "../rules/probed.js";
import { findingOf, type Sighting } from "../rules/rule.js";
import type { Stage } from "../runner/stage.js";
import type { Identity } from "./auth-settings.js";
import type { Site } from "./site.js";

/** The server's answer to a caller with no token does not lead a client to an authorization server. */
export class Undiscoverable extends Failed {
  constructor(readonly sighting: Sighting) {
    super(sighting.message);
  }
}

export interface SignIn {
  /** The URL of our authorization server. */
  issuer: string;
  url: URL;
  headers: Record<string, string>;
  subject?: string;
  scopes: string[];
  emit: Emit;
  deadline(): Deadline;
}

/** What suites need of OAuth. The entry points hand it in. */
export interface OAuthFeature {
  startIssuer(tokenSeconds: number | undefined, redactor: Redactor): Promise<Listener>;
  /** Gives a function that has a fresh access token whenever it is called. */
  signIn(request: SignIn): () => Promise<string>;
}

/** The header of an API key, as `auth` describes it. */
export function apiKeyOf({ settings: { auth }, scope }: Site): Record<string, string> {
  const key = scope.text(auth?.key ?? "");
  if (key.trim() === "") throw new NoVerdict("`auth.key` is empty");
  const header = (auth?.header ?? "authorization").toLowerCase();
  const scheme = scope.text(auth?.scheme ?? (header === "authorization" ? "Bearer" : ""));
  return { [header]: scheme ? `${scheme} ${key}` : key };
}

/** How one identity proves itself to the server at `url`. */
export function credentialsOf(
  site: Site,
  stage: Stage,
  identity: Identity,
  request: Pick<SignIn, "url" | "headers" | "deadline">,
): Credentials {
  const { settings, scope, project } = site;
  const { kind, header = "authorization", scopes = [] } = settings.auth ?? {};
  const fixed = (headers: Presented["headers"]) => async () => ({ headers });
  if (identity === "anonymous") return fixed({ [header.toLowerCase()]: undefined });
  if (kind === "api-key") return fixed(apiKeyOf(site));
  const signedIn = project.features.oauth().then(({ signIn }) =>
    signIn({
      ...request,
      issuer: scope.text("${issuer}"),
      subject: identity.subject,
      scopes: identity.scopes ?? scopes.map((each) => scope.text(each)),
      emit: (event) => stage.record(event),
    }),
  );
  return async () => {
    try {
      return { headers: { authorization: `Bearer ${await (await signedIn)()}` } };
    } catch (error) {
      if (error instanceof Undiscoverable)
        stage.trial.report(findingOf(probedRule("auth-challenge"), { ...error.sighting, severity: "error" }));
      throw error;
    }
  };
}
