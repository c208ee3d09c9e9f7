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
export type Wish = Omit<TokenOptions, "resource" | "scopes"> & { resource?: string; scopes?: string[] };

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
  const [, scheme = "", secret = value] = /^([\w-]+ +)(\S.*)$/s.exec(value) ?? [];
  return [scheme, secret];
}

/** Other headers, such as a tenant's id, may go with a credential. */
function secretNames({ headers }: Credential): string[] {
  const names = Object.keys(headers);
  const named = names.filter((name) => isSecretName(name) || name.includes("auth"));
  return named.length > 0 ? named : names;
}

export function secretsOf(credential: Credential): string[] {
  return secretNames(credential).map((name) => partsOf(credential.headers[name] ?? "")[1]);
}

/** A credential with other values in place of its secrets, or without them. */
export function rewrite(
  credential: Credential,
  change: (secret: string, scheme: string) => string | undefined,
  names = secretNames(credential),
) {
  const changed = names.map((name) => {
    const [scheme, secret] = partsOf(`${credential.headers[name]}`);
    return [name, change(secret, scheme)];
  });
  return { headers: { ...credential.headers, ...Object.fromEntries(changed) } } as Credential;
}

const otherThan = (character: string) =>
  /\d/.test(character) ? `${(Number(character) + 5) % 10}` : /a/i.test(character) ? "e" : "a";

/** The same secret but for its end, so that it fails only on a comparison of the whole. */
export function nearMiss(secret: string): string {
  return secret.replace(/.{1,4}(?==*$)/s, (end) => end.replace(/[^=]/gs, otherThan));
}

/** Credentials that are close to a valid one. Each is wrong, whichever part of its headers the secret is. */
export function wrongLike(valid: Credential): Credential[] {
  const names = secretNames(valid);
  // In a cookie or behind Basic, the end of the value may be no part of the secret.
  if (!names.every((name) => /^(?!Basic )([\w-]+ +)?[\w.~+/-]+=*$/i.test(valid.headers[name] ?? "")))
    return [
      rewrite(
        valid,
        (value, scheme) =>
          scheme +
          value.replace(/[\w.~+/-]{6,}(?![\w.~+/-]*=[^=;])|^[\w+/]+=*$/g, (run) => run.replace(/\w/g, otherThan)),
      ),
    ];
  const missed = (key: string, scheme: string) => scheme + nearMiss(key);
  // Beside a key's id, its secret must count too.
  const alone = names.length > 1 ? names.filter((name) => /secret|password/.test(name)) : [];
  return [
    rewrite(valid, missed),
    rewrite(valid, (key, scheme) => scheme + key.slice(0, key.length / 2)),
    ...alone.map((name) => rewrite(valid, missed, [name])),
  ];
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
      // A server that asks for any scope at all, or looks for a part of the text, must not get by.
      return eachWithoutOne(scopes).map((some) => scopes.map((each) => (some.includes(each) ? each : `${each}-other`)));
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
