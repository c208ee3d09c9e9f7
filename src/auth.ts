export { startAuthorizationServer } from "./auth/issuer/server.js";
export type {
  AuthorizationServer,
  AuthorizationServerOptions,
  CallbackParameters,
  OAuthClient,
  TokenOptions,
} from "./auth/issuer/types.js";
export { createTokenVerifier } from "./auth/issuer/verifier.js";
