import type { JsonObject } from "../core/json.js";

/** Something that a view asked of its host, such as `ui/message` or `ui/open-link`. */
export interface HostRequest {
  method: string;
  params: JsonObject;
}
