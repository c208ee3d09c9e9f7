/** The first three are where a client of 2025-03-26 looks when it finds no metadata. */
export const PATHS = {
  authorization: "/authorize",
  token: "/token",
  registration: "/register",
  revocation: "/revoke",
  introspection: "/introspect",
  keys: "/.well-known/jwks.json",
} as const;
