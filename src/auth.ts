export { startAuthorizationServer } from "./auth/issuer/server.js";
export type {
  AuthorizationServer,
  AuthorizationServerOptions,
  CallbackParameters,
  OAuthClient,
  TokenOptions,
} from "./auth/issuer/types.js";
export { createTokenVerifier, type TokenVerifier } from "./auth/issuer/verifier.js";
export type { AuthOptions, CredentialRequest } from "./auth/matrix/own-source.js";
export { assertClientVariants } from "./auth/variants/assert.js";
export { type ClientVariants, serveClientVariants } from "./auth/variants/serve.js";
export { assertAuth } from "./code/assert-auth.js";
