import { rmSync } from "node:fs";
import { selectClientAuthMethod } from "@modelcontextprotocol/client";
import type { Redactor } from "../../core/redactor.js";
import { issuerFetch } from "./issuer-requests.js";
import { type Login, readLogin, withLease } from "./login-file.js";
import { causeOf } from "./sign-in-step.js";

/** Removes a stored login, and asks its issuer to revoke the tokens. Returns the reason if they were not revoked. */
export function logOut(file: string, redactor: Redactor, signal: AbortSignal): Promise<string | undefined> {
  return withLease(file, signal, async () => {
    try {
      await revoke(readLogin(file, redactor), signal);
      return undefined;
    } catch (error) {
      return await causeOf(error);
    } finally {
      rmSync(file, { force: true });
    }
  });
}

/** RFC 7009. An issuer that revokes a refresh token should revoke its access tokens with it. */
async function revoke({ metadata, client, accessToken, refreshToken }: Login, signal: AbortSignal): Promise<void> {
  if (!metadata.revocation_endpoint) throw new Error("the issuer has no revocation endpoint");
  const { client_id, client_secret = "" } = client;
  const method = selectClientAuthMethod(client, metadata.token_endpoint_auth_methods_supported ?? []);
  const body = new URLSearchParams({ token: refreshToken ?? accessToken });
  const headers = new Headers();
  if (method === "client_secret_basic") headers.set("authorization", `Basic ${btoa(`${client_id}:${client_secret}`)}`);
  else body.set("client_id", client_id);
  if (method === "client_secret_post") body.set("client_secret", client_secret);
  const response = await issuerFetch(signal)(metadata.revocation_endpoint, {
    method: "POST",
    headers,
    body,
    redirect: "manual",
  });
  if (!response.ok) throw new Error(`the issuer answers HTTP ${response.status}`);
}
