export { startAuthorizationServer } from "./auth/issuer/server.js";
export type {
  AuthorizationServer,
  AuthorizationServerOptions,
  CallbackParameters,
  OAuthClient,
  TokenOptions,
} from "./auth/issuer/types.js";
export { createTokenVerifier, type TokenVerifier } from "./auth/issuer/verifier.js";
export { assertClientVariants } from "./auth/variants/assert.js";
export { type ClientVariants, serveClientVariants } from "./auth/variants/serve.js";
