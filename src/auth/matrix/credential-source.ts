import { TestSkipped } from "../../core/errors.js";
import { apiKeyOf, filledDefaultCaller, tokenContentOf } from "../../server/credentials.js";
import type { Session } from "../../server/session.js";
import type { TokenOptions } from "../issuer/types.js";
import { issuerAt } from "../running-issuers.js";
import { type Credential, secretsOf } from "./credential-headers.js";

/** How a credential should differ from a valid one. */
export type CredentialOptions = Omit<TokenOptions, "resource" | "scopes"> & { resource?: string; scopes?: string[] };

/** Where the matrix gets its credentials. A method throws `TestSkipped` for what it cannot do. */
export interface CredentialSource {
  /** The authorization server that the server must name, where that is known. */
  issuer?: string;
  /** Sets of scopes that each lack a required scope. */
  tooFewScopes(): string[][];
  /** `resource` identifies the server under test. */
  issue(resource: string, options?: CredentialOptions): Promise<Credential>;
  revoke(credential: Credential): Promise<void>;
}

export function eachWithoutOne(scopes: string[]): string[][] {
  return scopes.length > 1 ? [[], ...scopes.map((lacking) => scopes.filter((scope) => scope !== lacking))] : [[]];
}

/** The credentials that the `auth` key describes. */
export function configuredSource({ environment }: Session): CredentialSource {
  const { settings, variables } = environment;
  const caller = filledDefaultCaller(environment);
  if (settings.auth?.kind === "api-key")
    return {
      tooFewScopes: () => [],
      issue: async () => ({ headers: apiKeyOf(environment, caller) }),
      revoke: () =>
        Promise.reject(new TestSkipped("wiretrial cannot revoke a key; in code, give assertAuth a `revoke` function")),
    };
  const { server, store } = issuerAt(variables.text("${issuer}"));
  const scopes = (settings.auth?.scopes ?? []).map((each) => variables.text(each));
  const token = tokenContentOf(environment, caller);
  return {
    issuer: server.url,
    tooFewScopes() {
      if (scopes.length === 0) throw new TestSkipped("`auth.scopes` names no scope that every request needs");
      // Replace a missing scope with a similar one, to catch a server that accepts any scope or matches a substring.
      return eachWithoutOne(scopes).map((some) => scopes.map((each) => (some.includes(each) ? each : `${each}-other`)));
    },
    issue: async (resource, options) => ({
      // The suite's `tokenLifetime` is for its sign-ins, which can refresh. This token cannot, so it gets a long lifetime.
      headers: { authorization: `Bearer ${await server.issue({ ...token, resource, expiresIn: 7200, ...options })}` },
    }),
    async revoke(credential) {
      const [token = ""] = secretsOf(credential);
      if (!store.introspected.has(token))
        throw new TestSkipped("the server never asks the issuer about a token, so it cannot know of a revocation");
      server.revoke(token);
    },
  };
}
