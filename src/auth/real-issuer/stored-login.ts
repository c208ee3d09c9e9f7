import { loginCommandFor } from "../../connection/http-refusals.js";
import type { OAuthFeature, RealSignIn } from "../../connection/oauth-feature.js";
import { renewingToken, type Token } from "../renewing-token.js";
import { acceptTokens, issuerFetch } from "./issuer-requests.js";
import { type Login, readLogin, withLease, writeLogin } from "./login-file.js";
import { signInStep } from "./sign-in-step.js";
import { refusalOf } from "./token-refusal.js";

export const useLogin: OAuthFeature["useLogin"] = (request, file) => {
  const fix = `Sign in again: ${loginCommandFor(request.url)}. If the server needs no login now, run \`wiretrial auth logout\`.`;
  const tokenOf = async (load: () => Promise<Login>): Promise<Token> => {
    const login = await signInStep("use the stored login", fix, load);
    const renew = () => tokenOf(() => refresh(file, login, request));
    return { value: login.accessToken, renewAt: login.renewAt ?? Infinity, renew };
  };
  return renewingToken(() => tokenOf(() => acceptedLogin(file, request)));
};

/** An issuer may withdraw a token before its time. That is not the server's fault, so it is found out before a test can fail by it. */
async function acceptedLogin(file: string, request: RealSignIn): Promise<Login> {
  const stored = readLogin(file, request.redactor);
  if (!isDue(stored) && !(await refusalOf(stored.accessToken, request))) return stored;
  const renewed = await refresh(file, stored, request);
  const refusal = await refusalOf(renewed.accessToken, request);
  if (refusal) throw refusal;
  return renewed;
}

const isDue = ({ renewAt = Infinity }: Login) => Date.now() >= renewAt;

/** Replaces the tokens of `old`, unless another process has done so. Issuers revoke a grant whose refresh token is used twice. */
function refresh(file: string, old: Login, { redactor, signal }: RealSignIn): Promise<Login> {
  return withLease(file, signal, async () => {
    const login = readLogin(file, redactor);
    if (login.accessToken !== old.accessToken && !isDue(login)) return login;
    const { metadata, client: clientInformation, refreshToken, resource } = login;
    if (!refreshToken) throw new Error("its token has expired or is refused, and the issuer gave no refresh token");
    const { refreshAuthorization } = await import("@modelcontextprotocol/client");
    // Ctrl-C does not abort this request, since its answer may hold the only refresh token that still works.
    const options = { metadata, clientInformation, refreshToken, resource, fetchFn: issuerFetch() };
    const renewed = { ...login, ...acceptTokens(await refreshAuthorization(metadata.issuer, options), redactor) };
    writeLogin(file, renewed);
    return renewed;
  });
}
