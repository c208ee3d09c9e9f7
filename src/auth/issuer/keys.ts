import { base64url, CompactSign, calculateJwkThumbprint, exportJWK, generateKeyPair, type JWK } from "jose";
import type { TokenOptions } from "./types.js";

/** The one algorithm that JWT libraries accept without being told to. */
export const ALGORITHM = "RS256";

/** An RSA pair takes long to make, so a process has one of each kind, made at its first use. */
const pairs: Partial<Record<"valid" | "forged", ReturnType<typeof generateKeyPair>>> = {};

function pairFor(signature: keyof typeof pairs) {
  pairs[signature] ??= generateKeyPair(ALGORITHM);
  return pairs[signature];
}

export async function publicKey(): Promise<JWK> {
  const key = await exportJWK((await pairFor("valid")).publicKey);
  return { ...key, kid: await calculateJwkThumbprint(key), alg: ALGORITHM, use: "sig" };
}

/** Every token names the published key, so that a bad one differs from a good one in its signature alone. */
export async function sign(claims: object, signature: NonNullable<TokenOptions["signature"]>): Promise<string> {
  const header = { alg: ALGORITHM, typ: "JWT", kid: (await publicKey()).kid };
  const payload = JSON.stringify(claims);
  if (signature === "none")
    return [JSON.stringify({ ...header, alg: "none" }), payload, ""].map((part) => base64url.encode(part)).join(".");
  return new CompactSign(Buffer.from(payload)).setProtectedHeader(header).sign((await pairFor(signature)).privateKey);
}
