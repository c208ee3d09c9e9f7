import { randomUUID } from "node:crypto";
import { randomSecret } from "../secrets.js";
import { sign } from "./keys.js";
import type { AuthorizationServerOptions, OAuthClient, TokenOptions } from "./types.js";

export const DEFAULT_SUBJECT = "test-user";
const SECRET_START = "wiretrial_secret_";

/** What all secrets of a kind start with: for a JWT its header, which names this process's key. */
export const startOf = (secret: string) =>
  secret.startsWith(SECRET_START) ? SECRET_START : secret.replace(/\..*/s, "");

/** What a subject allowed a client. Its code and all its tokens end with it. */
export interface Grant {
  clientId: string;
  subject: string;
  scopes: string[];
  resources: string[];
  revoked?: boolean;
}

/** A code or a refresh token, which can be redeemed once. */
export interface Voucher {
  grant: Grant;
  used?: boolean;
}

interface Code extends Voucher {
  challenge: string;
  redirectUri: string;
  expiresAtMs: number;
}

interface AccessToken {
  claims: Record<string, unknown>;
  genuine: boolean;
  grant?: Grant;
  revoked?: boolean;
}

/** All that one authorization server has given out. */
export interface Ledger extends Required<AuthorizationServerOptions> {
  issuer: string;
  /** Is told each token, code and client secret before it leaves the server. */
  onSecret(secret: string): void;
  clients: Map<string, OAuthClient>;
  codes: Map<string, Code>;
  refreshTokens: Map<string, Voucher>;
  accessTokens: Map<string, AccessToken>;
  /** The tokens that anyone has asked about, by introspection or through the verifier. */
  introspected: Set<string>;
}

export function openLedger(issuer: string, options: AuthorizationServerOptions, onSecret: Ledger["onSecret"]): Ledger {
  return {
    issuer,
    accessTokenLifetime: options.accessTokenLifetime ?? 3600,
    onSecret,
    clients: new Map(),
    codes: new Map(),
    refreshTokens: new Map(),
    accessTokens: new Map(),
    introspected: new Set(),
  };
}

export function newSecret({ onSecret }: Ledger): string {
  const secret = SECRET_START + randomSecret();
  onSecret(secret);
  return secret;
}

export async function issueAccessToken(ledger: Ledger, options: TokenOptions, grant?: Grant): Promise<string> {
  const { notBefore, signature = "valid" } = options;
  // The defaults leave a bad token with just the fault that was asked for.
  const { expiresIn = Math.max(notBefore ?? 0, 0) + ledger.accessTokenLifetime } = options;
  const age = expiresIn > 0 ? 0 : ledger.accessTokenLifetime - expiresIn;
  const [audience = ledger.issuer, ...others] = [options.resource ?? []].flat().map(String);
  const claims = {
    iss: options.issuer ?? ledger.issuer,
    sub: options.subject ?? DEFAULT_SUBJECT,
    aud: others.length > 0 ? [audience, ...others] : audience,
    client_id: grant?.clientId ?? "wiretrial",
    scope: (options.scopes ?? []).join(" "),
    iat: fromNow(-age),
    nbf: notBefore === undefined ? undefined : fromNow(notBefore),
    exp: fromNow(expiresIn),
    jti: randomUUID(),
    ...options.claims,
  };
  const token = await sign(claims, signature);
  ledger.onSecret(token);
  ledger.accessTokens.set(token, { claims, genuine: signature === "valid", grant });
  return token;
}

/** A time in whole seconds, rounded away from now so that a token of one second lasts for one. */
function fromNow(seconds: number): number {
  return (seconds > 0 ? Math.ceil : Math.floor)(Date.now() / 1000 + seconds);
}

/** The answer of RFC 7662. A refresh token is never active here, or a resource server might let its bearer in. */
export function introspect(ledger: Ledger, token: string): object {
  ledger.introspected.add(token);
  const known = ledger.accessTokens.get(token);
  if (!known?.genuine || known.revoked || known.grant?.revoked) return { active: false };
  const { iss, nbf = 0, exp = Number.POSITIVE_INFINITY } = known.claims;
  const now = Date.now() / 1000;
  const active = iss === ledger.issuer && Number(nbf) <= now && now < Number(exp);
  return active ? { ...known.claims, token_type: "Bearer", active } : { active };
}

export function findToken(ledger: Ledger, token: string): AccessToken | Voucher | undefined {
  return ledger.accessTokens.get(token) ?? ledger.refreshTokens.get(token);
}

/** An access token ends alone, and a refresh token takes its whole grant with it (RFC 7009, 2.1). */
export function revoke(ledger: Ledger, token: string): void {
  const ending = ledger.accessTokens.get(token) ?? ledger.refreshTokens.get(token)?.grant;
  if (ending) ending.revoked = true;
}
