import * as z from "zod";
import { InvalidInput } from "../../core/errors.js";
import { at, isObject, type Json, parseJson, textAt } from "../../core/json.js";
import { Redactor } from "../../core/redactor.js";
import { clip, messageOf } from "../../core/text.js";
import { type AccessRequest, accessRequestShape, authorizationUrl, requireState } from "../authorization-request.js";
import type { CallbackParameters, OAuthClient } from "../issuer/types.js";
import { randomSecret } from "../random-secrets.js";
import { aFunction, aWebAddress, checkOptions } from "../validate-options.js";
import { type ClientVariants, EXTRA_GRANTS, type VariantName } from "./serve.js";

const TIMEOUT_MS = 10_000;

interface VariantsAssertion extends AccessRequest {
  variants: ClientVariants;
  tokenEndpoint: string | URL;
  /** Allows the request at an authorization URL, as a user would, and returns the callback's parameters. */
  consent(url: URL): Promise<CallbackParameters>;
}

const assertionOptions = z.strictObject({
  ...accessRequestShape,
  variants: z.custom(
    (value) => isObject(at(value as Json, "documents")),
    "expected the value that serveClientVariants returns",
  ),
  tokenEndpoint: aWebAddress,
  consent: aFunction,
});

/** Rejects unless each variant gets a code, and exchanges it for an access token. */
export async function assertClientVariants(options: VariantsAssertion): Promise<void> {
  checkOptions("assertClientVariants", assertionOptions, options);
  const names = Object.keys(EXTRA_GRANTS) as VariantName[];
  const redactor = new Redactor();
  const failures = new Map<VariantName, string>();
  for (const name of names) {
    await useCodeFlow(options.variants.documents[name], options, redactor).catch((error: unknown) => {
      if (error instanceof InvalidInput) throw error;
      failures.set(name, clip(redactor.text(messageOf(error)), 600));
    });
  }
  if (failures.size === 0) return;
  const lines = names.map((name) => {
    const listed = EXTRA_GRANTS[name].map((grant) => ` (also lists ${grant})`).join("");
    return `  ${name}${listed}: ${failures.get(name) ?? "passed"}`;
  });
  const fix = failures.has("basic")
    ? `Even the basic variant fails, so first check the endpoints, the sign-in, and whether the server may fetch ${options.variants.documents.basic.client_id}.`
    : "A client lists every grant that it uses with any server. Ignore those that you do not know, and refuse them only at the token endpoint.";
  throw new Error(
    [`${failures.size} of ${names.length} client variants cannot use the code flow`, ...lines, fix].join("\n"),
  );
}

async function useCodeFlow(client: OAuthClient, options: VariantsAssertion, redactor: Redactor): Promise<void> {
  const {
    client_id: clientId,
    redirect_uris: [redirectUri = ""],
  } = client;
  const codeVerifier = randomSecret();
  const url = authorizationUrl({ ...options, clientId, redirectUri, codeVerifier });
  const callback = await options.consent(url);
  if (!isObject(callback))
    throw new InvalidInput("assertClientVariants: consent must return the callback's parameters");
  const { code } = callback;
  for (const secret of [codeVerifier, code ?? ""]) redactor.add(secret);
  if (!code || callback.error) throw new Error(`the callback has ${errorIn(callback) ?? "no code"}`);
  requireState(url, callback);
  const body = new URLSearchParams({
    grant_type: "authorization_code",
    client_id: clientId,
    redirect_uri: redirectUri,
    code,
    code_verifier: codeVerifier,
    ...(options.resource && { resource: `${options.resource}` }),
  });
  const response = await fetch(options.tokenEndpoint, {
    method: "POST",
    headers: { accept: "application/json" },
    body,
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new Error(`the token endpoint did not answer: ${messageOf(error.cause ?? error)}`);
  });
  const reply = parseJson(await response.text());
  if (response.status !== 200 || !textAt(reply, "access_token"))
    throw new Error(`the token endpoint answered HTTP ${response.status} with ${errorIn(reply) ?? "no access token"}`);
}

/** Only these two fields are quoted, since any other may hold a token. */
function errorIn(reply: Json | undefined): string | undefined {
  const [error, description] = [textAt(reply, "error"), textAt(reply, "error_description")];
  return error && `the error ${error}${description ? `: ${description}` : ""}`;
}
