import type { RequestCredentials } from "../../connection/http-client.js";
import { type Credential, isJwt, rewrite, secretsOf, withoutSecret, wrongLike } from "./credential-headers.js";
import type { CredentialOptions, CredentialSource } from "./credential-source.js";

export interface Issuing {
  url: URL;
  source: CredentialSource;
  /** Issues a valid credential, or one that differs from it as `options` say. */
  issue(options?: CredentialOptions): Promise<Credential>;
}

/** A row of the matrix: a kind of credential that must be refused in the handshake and on later requests. */
export interface BadCredential {
  name: string;
  /** How messages describe the credential. */
  what: string;
  /** The correct HTTP statuses for a refusal, the usual one first. */
  statuses: number[];
  fix: string;
  /** Makes the credentials to try. Each may override `what`. */
  make(issuing: Issuing): Promise<(RequestCredentials & { what?: string })[]>;
}

/** Far more than any allowance for clock skew. */
const HOUR = 3600;

const issuedWith = (
  name: string,
  what: string,
  fix: string,
  options: CredentialOptions | ((source: CredentialSource) => CredentialOptions),
): BadCredential => ({
  name,
  what,
  fix,
  statuses: [401],
  make: async ({ issue, source }) => [await issue(typeof options === "function" ? options(source) : options)],
});

export const BAD_TOKENS: BadCredential[] = [
  {
    name: "malformed",
    what: "a malformed token",
    statuses: [401],
    fix: "Reject a token that cannot be parsed, like any other invalid token.",
    async make({ issue }) {
      const valid = await issue();
      const invented = secretsOf(valid).some(isJwt) ? [] : wrongLike(valid);
      return [rewrite(valid, (_, scheme) => `${scheme}not-a-token`), ...invented];
    },
  },
  {
    name: "another scheme",
    what: "a token under the scheme Basic",
    // RFC 6750 also allows `invalid_request`, a 400, for a request that does not have the form that it defines.
    statuses: [401, 400],
    fix: "Accept a token only with the Bearer scheme.",
    make: async ({ issue }) => [rewrite(await issue(), (token) => `Basic ${token}`)],
  },
  issuedWith(
    "forged signature",
    "a token with a forged signature",
    "Verify the signature with the issuer's keys. Decoding the token is not enough.",
    { signature: "forged" },
  ),
  issuedWith("alg: none", "an unsigned token (alg: none)", "Allow only the algorithms that the issuer signs with.", {
    signature: "none",
  }),
  issuedWith(
    "expired",
    "a credential that expired an hour ago",
    "Check the credential's expiry time. In a JWT, that is `exp`.",
    {
      expiresIn: -HOUR,
    },
  ),
  issuedWith("not yet valid", "a token that is valid only in an hour", "Check `nbf`.", { notBefore: HOUR }),
  // A server may look up the keys of whatever issuer a token names, so this one is on loopback too.
  issuedWith(
    "another issuer",
    "a token of another issuer",
    "Check that `iss` is exactly the issuer that you trust.",
    ({ issuer }) => ({ issuer: `${issuer}/other` }),
  ),
  {
    name: "another audience",
    what: "a token for another server",
    statuses: [401],
    fix: "Check that `aud` is this server's own URL. Otherwise any server that a user signs in to can replay that token here.",
    async make({ issue, source, url }) {
      const neighbour = Object.assign(new URL(url.origin + url.pathname), { port: url.port === "1" ? "2" : "1" });
      const withoutAudience = source.issuer
        ? [{ ...(await issue({ claims: { aud: undefined } })), what: "a token with no audience" }]
        : [];
      return [
        await issue({ resource: "https://other.invalid/mcp" }),
        await issue({ resource: neighbour.href }),
        ...withoutAudience,
      ];
    },
  },
  {
    name: "without the scopes",
    what: "a credential that lacks a required scope",
    statuses: [403],
    fix: "Require each of the scopes. If one of them implies another, or only some tools need it, leave it out of `scopes`.",
    async make({ issue, source }) {
      const tokens = [];
      for (const scopes of source.tooFewScopes()) tokens.push(await issue({ scopes }));
      return tokens;
    },
  },
  {
    name: "in the query string",
    what: "a token in the query string",
    statuses: [401, 400],
    fix: "Accept a token only from the Authorization header. URLs end up in logs.",
    async make({ issue }) {
      const valid = await issue();
      return [{ ...withoutSecret(valid), query: { access_token: secretsOf(valid).join() } }];
    },
  },
];

export const BAD_KEYS: BadCredential[] = [
  {
    name: "wrong",
    what: "a key that is close to the right one",
    statuses: [401],
    fix: "Compare the whole key, and each secret that goes with it. Reject a prefix of the key, and a key with a different ending.",
    make: async ({ issue }) => wrongLike(await issue()),
  },
  {
    name: "empty",
    what: "an empty key",
    statuses: [401, 400],
    fix: "Reject an empty key, even when the server's own key is not set.",
    make: async ({ issue }) => [rewrite(await issue(), (_, scheme) => scheme.trim())],
  },
];
