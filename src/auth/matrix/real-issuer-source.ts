import { NoVerdict, TestSkipped } from "../../core/errors.js";
import { credentialsOf, filledDefaultCaller } from "../../server/credentials.js";
import { serverTargetOf } from "../../server/server-target.js";
import type { Session } from "../../server/session.js";
import type { CredentialSource } from "./credential-source.js";
import { NEEDS_OUR_ISSUER, withBadSignature } from "./user-credential-source.js";

/** The one token of a stored login or of `auth.clientId`, and the bad ones that can be made from it. */
export function realIssuerSource({ environment, scope, server }: Session): CredentialSource {
  const skip = () => {
    throw new TestSkipped(NEEDS_OUR_ISSUER);
  };
  return {
    tooFewScopes: skip,
    async issue(_, { signature, ...wanted } = {}) {
      if (Object.keys(wanted).length > 0) skip();
      const caller = filledDefaultCaller(environment);
      const { url, headers } = serverTargetOf(environment, caller, {});
      const deadline = () => server.startCall(scope.activeOwner).deadline;
      const presented = await (url && credentialsOf(environment, scope, caller, { url, headers, deadline }))?.();
      if (!presented)
        throw new NoVerdict("this caller has credentials of its own, or none, so the stored login is not used", {
          fix: "Remove the caller's credentials, or describe them under `auth`.",
        });
      const credential = { headers: { authorization: `${presented.headers.authorization}` } };
      return signature ? withBadSignature(credential, signature) : credential;
    },
    revoke: () => Promise.reject(new TestSkipped("the token is still needed, so it is not revoked")),
  };
}
