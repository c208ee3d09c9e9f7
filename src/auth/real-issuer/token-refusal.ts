import type { RealSignIn } from "../../connection/oauth-feature.js";
import { NoVerdict } from "../../core/errors.js";
import { knock } from "../discovery.js";
import { clientOf } from "./find-issuer.js";

/** Opens a connection with a token. Returns the server's refusal, or `undefined` if it does not refuse. */
export async function refusalOf(token: string, request: RealSignIn): Promise<NoVerdict | undefined> {
  const { status, challenge } = await knock(clientOf(request), `Bearer ${token}`);
  if (status !== 401 && status !== 403) return undefined;
  const fix =
    status === 401
      ? "The server must trust the issuer, and the issuer must make the server's URL the token's audience."
      : "Name the scopes that it needs with `wiretrial auth login --scope`, or sign in as a user who has access.";
  return new NoVerdict(`the server refuses the token (HTTP ${status})`, {
    fix,
    evidence: challenge && `WWW-Authenticate: ${challenge}`,
  });
}
