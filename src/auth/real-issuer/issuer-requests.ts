import type { OAuthTokens } from "@modelcontextprotocol/client";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict } from "../../core/errors.js";
import type { Redactor } from "../../core/redactor.js";
import { messageOf, show } from "../../core/text.js";
import { isLoopback } from "../../environment/loopback.js";

export const REQUEST_TIMEOUT_MS = 30_000;
/** A token is renewed this long before it expires, or at half of a shorter life, so that it does not expire during a request. */
const RENEWAL_MARGIN_MS = 60_000;

/** Whether secrets can be sent there: over TLS, or without leaving the machine. */
export function isSecure(url: URL): boolean {
  return (
    url.protocol === "https:" || (url.protocol === "http:" && (isLoopback(url) || url.hostname.endsWith(".localhost")))
  );
}

export function secureUrl(address: string | URL): URL {
  const url = URL.parse(`${address}`);
  if (url && isSecure(url)) return url;
  throw new NoVerdict(`${show(`${address}`)} is not an https:// address`, {
    fix: "Serve the issuer over HTTPS. Plain HTTP is only for loopback.",
  });
}

/** The `fetch` for an issuer. It is secure and has a time limit, and its errors say which address failed and why. */
export function issuerFetch(signal?: AbortSignal) {
  return async (address: string | URL, init?: RequestInit): Promise<Response> => {
    const url = secureUrl(address);
    const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    try {
      return await fetch(url, { ...init, signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
    } catch (error) {
      signal?.throwIfAborted();
      const { cause = error } = error as Error;
      const why = timeout.aborted ? `no answer within ${formatDuration(REQUEST_TIMEOUT_MS)}` : messageOf(cause);
      throw new NoVerdict(`the request to ${url.origin}${url.pathname} failed: ${why}`, {
        fix: "Check that the issuer is up. To trust a private certificate authority, put the path of its certificate in NODE_EXTRA_CA_CERTS.",
      });
    }
  };
}

/** Takes what an issuer has granted, and makes its tokens known as secrets. Without `expires_in` there is no `renewAt`. */
export function acceptTokens({ access_token, refresh_token, token_type, expires_in }: OAuthTokens, redactor: Redactor) {
  for (const secret of [access_token, refresh_token ?? ""]) redactor.add(secret, "token");
  if (token_type.toLowerCase() !== "bearer")
    throw new Error(`the token is of the type ${show(token_type)}, not Bearer`);
  const lifeMs = expires_in ? expires_in * 1000 : undefined;
  const renewAt = lifeMs && Date.now() + Math.max(lifeMs / 2, lifeMs - RENEWAL_MARGIN_MS);
  return { accessToken: access_token, refreshToken: refresh_token, renewAt };
}
