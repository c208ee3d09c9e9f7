import { AUTH_METHODS, GRANT_TYPES } from "./client-metadata.js";
import { ALGORITHM } from "./keys.js";
import { PATHS } from "./paths.js";
import type { ServerMetadata } from "./types.js";

/** One document for RFC 8414 and for OpenID Connect Discovery, which requires the last two fields. */
export function metadataOf(issuer: string): ServerMetadata {
  return {
    issuer,
    authorization_endpoint: issuer + PATHS.authorization,
    token_endpoint: issuer + PATHS.token,
    registration_endpoint: issuer + PATHS.registration,
    revocation_endpoint: issuer + PATHS.revocation,
    introspection_endpoint: issuer + PATHS.introspection,
    jwks_uri: issuer + PATHS.keys,
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: [...GRANT_TYPES],
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: [...AUTH_METHODS],
    revocation_endpoint_auth_methods_supported: [...AUTH_METHODS],
    introspection_endpoint_auth_methods_supported: [...AUTH_METHODS],
    authorization_response_iss_parameter_supported: true,
    client_id_metadata_document_supported: true,
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: [ALGORITHM],
  };
}
