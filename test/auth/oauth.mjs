import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { expect, onTestFinished } from "vitest";
import { startAuthorizationServer } from "../../dist/auth.js";
import { marked } from "../docs/manual.mjs";

export const REDIRECT = "http://127.0.0.1/callback";
export const RESOURCE = "https://mcp.invalid/mcp";
const VERIFIER = "v".repeat(43);

export const refusal = (error, says) => ({ error, error_description: expect.stringMatching(says) });

/** Checks a token as a resource server would, by the published keys. */
export const verify = ({ url, metadata }, token) =>
  jwtVerify(token, createRemoteJWKSet(new URL(metadata.jwks_uri)), { issuer: url, audience: RESOURCE });

/** The blocks of the OAuth page that are marked as `kind`. */
export const pageBlocks = (kind) => marked("docs/reference/oauth.md", kind);

/** Parameters, of which `undefined` leaves one out and a list repeats one. */
const encode = (fields) =>
  new URLSearchParams(
    Object.entries(fields).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one])),
  );

/** Serves on loopback until the test ends, and gives the origin. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** An authorization server with one public client, and that client's requests. */
export async function issuerWithClient(options, start = startAuthorizationServer) {
  const server = await start(options);
  onTestFinished(server.close);
  const send = async (endpoint, init) => {
    const response = await fetch(server.metadata[`${endpoint}_endpoint`], { method: "POST", ...init });
    return { status: response.status, ...JSON.parse((await response.text()) || "{}") };
  };
  const post = (endpoint, fields, headers) => send(endpoint, { body: encode(fields), headers });
  const register = (metadata) =>
    send("registration", {
      body: JSON.stringify({
        redirect_uris: [REDIRECT],
        grant_types: ["authorization_code", "refresh_token"],
        token_endpoint_auth_method: "none",
        ...metadata,
      }),
    });
  const { client_id } = await register();
  const urlOf = (fields) =>
    `${server.metadata.authorization_endpoint}?${encode({
      response_type: "code",
      client_id,
      redirect_uri: REDIRECT,
      code_challenge: createHash("sha256").update(VERIFIER).digest("base64url"),
      code_challenge_method: "S256",
      scope: "read write",
      resource: RESOURCE,
      state: "a b&c",
      ...fields,
    })}`;
  const token = (grant_type, fields) => post("token", { grant_type, client_id, ...fields });
  const exchange = (code, fields) =>
    token("authorization_code", { code, code_verifier: VERIFIER, redirect_uri: REDIRECT, ...fields });
  const introspect = (token) => post("introspection", { token });
  return {
    server,
    client_id,
    send,
    post,
    register,
    urlOf,
    exchange,
    introspect,
    code: async (fields) => (await server.consent(urlOf(fields))).code,
    signIn: async (fields) => exchange((await server.consent(urlOf(fields))).code),
    refresh: (refresh_token, fields) => token("refresh_token", { refresh_token, ...fields }),
    isActive: async (token) => (await introspect(token)).active,
  };
}
