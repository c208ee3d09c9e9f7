import { Skipped } from "../../core/errors.js";
import { isSecretName } from "../../core/redactor.js";
import { apiKeyOf } from "../../suite/credentials.js";
import type { Site } from "../../suite/site.js";
import type { TokenOptions } from "../issuer/types.js";
import { issuerAt } from "../sign-in.js";

export interface Credential {
  headers: Record<string, string>;
}

/** The one way in which a credential is to differ from a valid one. */
export type Wish = Omit<TokenOptions, "claims" | "resource" | "scopes"> & { resource?: string; scopes?: string[] };

/** Where the matrix gets its credentials. A method throws `Skipped` for what it cannot do. */
export interface Source {
  /** The authorization server that the server must name, where that is known. */
  issuer?: string;
  /** Sets of scopes that each lack one that every request needs. */
  tooFewScopes(): string[][];
  /** `resource` is the server's own. */
  issue(resource: string, wish?: Wish): Promise<Credential>;
  revoke(credential: Credential): Promise<void>;
}

/** The scheme and the secret in the value of a header. */
function partsOf(value: string): [string, string] {
  const [, scheme = "", secret = value] = /^(\w+ +)(\S.*)$/s.exec(value) ?? [];
  return [scheme, secret];
}

/** Other headers, such as a tenant's id, may go with a credential. */
function secretNames({ headers }: Credential): string[] {
  const names = Object.keys(headers);
  return names.some(isSecretName) ? names.filter(isSecretName) : names;
}

export function secretsOf(credential: Credential): string[] {
  return secretNames(credential).map((name) => partsOf(credential.headers[name] ?? "")[1]);
}

/** A credential with other values in place of its secrets, or without them. */
export function rewrite(credential: Credential, change: (secret: string, scheme: string) => string | undefined) {
  const changed = secretNames(credential).map((name) => {
    const [scheme, secret] = partsOf(`${credential.headers[name]}`);
    return [name, change(secret, scheme)];
  });
  return { headers: { ...credential.headers, ...Object.fromEntries(changed) } } as Credential;
}

/** The same secret but for its end, so that it fails only on a comparison of the whole. */
export function nearMiss(secret: string): string {
  const other = (character: string) =>
    /\d/.test(character) ? `${(Number(character) + 5) % 10}` : /a/i.test(character) ? "e" : "a";
  return secret.replace(/.{1,4}(?==*$)/s, (end) => end.replace(/[^=]/gs, other));
}

export const isJwt = (secret: string) => /^eyJ[\w-]+\.[\w-]+\.[\w-]+$/.test(secret);

export function eachWithoutOne(scopes: string[]): string[][] {
  return scopes.length > 1 ? [[], ...scopes.map((lacking) => scopes.filter((scope) => scope !== lacking))] : [[]];
}

/** The credentials that the `auth` key describes. */
export function configuredSource(site: Site): Source {
  const { settings, scope } = site;
  if (settings.auth?.kind === "api-key")
    return {
      tooFewScopes: () => [],
      issue: async () => ({ headers: apiKeyOf(site) }),
      revoke: () => Promise.reject(new Skipped("only assertAuth can be told how to revoke a key")),
    };
  const server = issuerAt(scope.text("${issuer}"));
  const scopes = (settings.auth?.scopes ?? []).map((each) => scope.text(each));
  return {
    issuer: server.url,
    tooFewScopes() {
      if (scopes.length === 0) throw new Skipped("`auth.scopes` names no scope that every request needs");
      // A server that only asks for some scope or other must not get by.
      return eachWithoutOne(scopes).map((some) => [...some, "wiretrial:unrelated"]);
    },
    issue: async (resource, wish) => ({
      // The lifetime that the suite sets is for its sign-ins, which refresh.
      headers: { authorization: `Bearer ${await server.issue({ scopes, resource, expiresIn: 7200, ...wish })}` },
    }),
    async revoke(credential) {
      const [token = ""] = secretsOf(credential);
      if (!server.wasIntrospected(token))
        throw new Skipped("the server never asks the issuer about a token, so it cannot know of a revocation");
      server.revoke(token);
    },
  };
}
