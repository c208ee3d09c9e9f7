import * as z from "zod";
import { Deadline } from "../../core/deadline.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict, TestSkipped } from "../../core/errors.js";
import { at, parseJson } from "../../core/json.js";
import type { Redactor } from "../../core/redactor.js";
import { messageOf } from "../../core/text.js";
import { aFunction, aWebAddress, checkOptions } from "../validate-options.js";
import { type Credential, isJwt, nearMiss, rewrite, secretsOf } from "./credential-headers.js";
import { type CredentialSource, eachWithoutOne } from "./credential-source.js";

export const NEEDS_OUR_ISSUER = "only wiretrial's own authorization server issues such a token";
const CALLBACK_TIMEOUT_MS = 30_000;
const REQUEST_FIELDS = ["scopes", "resource", "expiresIn", "subject"] as const;

export interface CredentialRequest {
  scopes?: string[];
  resource: string;
  /** In seconds. Below zero, the credential must have expired that long ago. */
  expiresIn: number;
  subject?: string;
}

export interface AuthOptions<Issued extends Credential = Credential> {
  url: string | URL;
  kind: "oauth" | "api-key";
  /** Returns a new credential each time. */
  issue(request: CredentialRequest): Issued | Promise<Issued>;
  /** Receives the credential that `issue` returned. */
  revoke?(credential: Issued): unknown;
  /** The fields of `CredentialRequest` that `issue` honours. Rows that need any other field are skipped. */
  supports?: readonly (typeof REQUEST_FIELDS)[number][];
  /** The scopes that every request needs. If omitted, a valid credential has the default scopes of `issue`. */
  scopes?: readonly string[];
  protocol?: string | readonly string[];
}

const optionsSchema = z.strictObject({
  url: aWebAddress,
  kind: z.enum(["oauth", "api-key"]),
  issue: aFunction,
  revoke: aFunction.optional(),
  supports: z.array(z.enum(REQUEST_FIELDS)).optional(),
  scopes: z.array(z.string()).optional(),
  protocol: z.unknown().optional(),
});

const issuedSchema = z.object({
  headers: z.record(z.string(), z.string()).refine((headers) => Object.keys(headers).length > 0),
});

/** Credentials that the user's own code issues. */
export function ownSource(options: AuthOptions, redactor: Redactor): CredentialSource {
  checkOptions("assertAuth", optionsSchema, options);
  const { supports = [] } = options;
  const scopes = options.scopes && [...options.scopes];
  const originals = new WeakMap<Credential, Credential>();
  const callUser = async <T>(name: string, work: () => T | Promise<T>): Promise<T> => {
    const done = (async () => ({ value: await work() }))().catch((error: unknown) =>
      Promise.reject(new NoVerdict(`\`${name}\` threw: ${messageOf(error)}`)),
    );
    const outcome = await new Deadline(CALLBACK_TIMEOUT_MS).race(done);
    if (!outcome) throw new NoVerdict(`\`${name}\` did not finish within ${formatDuration(CALLBACK_TIMEOUT_MS)}`);
    return outcome.value;
  };
  const need = (key: string) => {
    if (!REQUEST_FIELDS.some((each) => each === key)) throw new TestSkipped(NEEDS_OUR_ISSUER);
    if (!supports.some((each) => each === key)) throw new TestSkipped(`\`supports\` does not list ${key}`);
  };
  return {
    tooFewScopes() {
      need("scopes");
      if (scopes?.length === 0) throw new TestSkipped("`scopes` names no scope that every request needs");
      return eachWithoutOne(scopes ?? []);
    },
    async issue(resource, { signature, ...wanted } = {}) {
      for (const key of Object.keys(wanted)) need(key);
      const issued = await callUser("issue", () => options.issue({ scopes, resource, expiresIn: 3600, ...wanted }));
      if (!issuedSchema.safeParse(issued).success)
        throw new NoVerdict("`issue` must return { headers }, with text for each value");
      const credential = {
        headers: Object.fromEntries(Object.entries(issued.headers).map(([name, value]) => [name.toLowerCase(), value])),
      };
      originals.set(credential, issued);
      for (const secret of secretsOf(credential)) redactor.add(secret);
      if (wanted.expiresIn !== undefined) requireExpired(credential);
      return signature ? withBadSignature(credential, signature) : credential;
    },
    async revoke(credential) {
      if (!options.revoke) throw new TestSkipped("no `revoke` is given");
      await callUser("revoke", () => options.revoke?.(originals.get(credential) ?? credential));
    },
  };
}

const decode = (part = "") => parseJson(Buffer.from(part, "base64url").toString());

export const withBadSignature = (credential: Credential, signature: string) =>
  rewrite(credential, (token, scheme) => scheme + resigned(token, signature));

function resigned(token: string, signature: string): string {
  if (!isJwt(token)) throw new TestSkipped("the token is not a JWT, so it has no signature");
  const [header, payload] = token.split(".");
  if (signature !== "none") return nearMiss(token);
  return `${Buffer.from(JSON.stringify({ ...(decode(header) as object), alg: "none" })).toString("base64url")}.${payload}.`;
}

/** A server must not be blamed for accepting a token that has not in fact expired. */
function requireExpired(credential: Credential): void {
  for (const token of secretsOf(credential).filter(isJwt)) {
    if (!(Number(at(decode(token.split(".")[1]), "exp")) < Date.now() / 1000))
      throw new NoVerdict(
        "`supports` lists expiresIn, but for a value below zero `issue` gave a token that has not expired",
      );
  }
}
