import { authChallenge } from "./auth-challenge.js";
import { httpHeaders, httpOrigin, httpResponse } from "./http.js";
import { httpSession } from "./http-session.js";
import { officialClient } from "./official-client.js";
import { malformedInput, requestEnvelope, unknownMethod, unknownTool } from "./requests.js";
import { discoverFallback, inventedRevision, unsupportedRevision } from "./versions.js";

export const PROBES = [
  officialClient,
  inventedRevision,
  discoverFallback,
  unknownMethod,
  unknownTool,
  malformedInput,
  httpOrigin,
  httpSession,
  httpResponse,
  authChallenge,
  unsupportedRevision,
  requestEnvelope,
  httpHeaders,
];
