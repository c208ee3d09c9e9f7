import type { Deadline } from "../core/deadline.js";
import type { JsonObject } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import type { Listener } from "../environment/loopback.js";
import type { Emit } from "./transport.js";

export interface SignIn {
  /** The URL of our authorization server. */
  issuer: string;
  url: URL;
  headers: Record<string, string>;
  subject?: string;
  scopes: string[];
  claims: JsonObject;
  emit: Emit;
  deadline(): Deadline;
}

/** Signing in to a server whose issuer is not ours. */
export interface RealSignIn extends Pick<SignIn, "url" | "headers"> {
  redactor: Redactor;
  signal: AbortSignal;
}

/** A client that gets tokens with its own secret. Without `scopes`, it asks for those of the server's challenge. */
interface ConfidentialClient {
  clientId: string;
  clientSecret: string;
  /** The only issuer that may get the secret. */
  issuer?: string;
  scopes?: string[];
}

/** Always gives an access token that has not expired. */
export type AccessToken = () => Promise<string>;

/** What a connection needs of OAuth. `auth/` provides it. */
export interface OAuthFeature {
  startIssuer(
    options: { accessTokenLifetime?: number; tokenType?: "at+jwt" | "JWT" },
    redactor: Redactor,
  ): Promise<Listener>;
  signIn(request: SignIn): AccessToken;
  signInAsClient(request: RealSignIn, client: ConfidentialClient): AccessToken;
  /** Uses the tokens that `auth login` has stored in a file. */
  useLogin(request: RealSignIn, file: string): AccessToken;
}
