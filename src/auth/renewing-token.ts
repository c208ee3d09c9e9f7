import type { AccessToken } from "../connection/oauth-feature.js";

export interface Token {
  value: string;
  /** When to get the next one, as `Date.now()` counts. */
  renewAt: number;
  renew(): Promise<Token>;
}

/** Gives the token of `first`, and later its renewals. After a failure it starts again from `first`. */
export function renewingToken(first: () => Promise<Token>): AccessToken {
  let current: Promise<Token> | undefined;
  return async () => {
    // Renewals are chained, since using a refresh token twice revokes its grant.
    const fresh = (token: Token) => (Date.now() < token.renewAt ? token : token.renew());
    current = current ? current.then(fresh, first) : first();
    return (await current).value;
  };
}
