import { probedRule } from "../probed.js";
import type { WatchedRule } from "../rule.js";

/** `check` also probes for this rule. Here it takes the faults that an ordinary connection runs into. */
export const httpResponse: WatchedRule = {
  ...probedRule("http-response"),
  watch: (event) => (event.type === "misdelivery" ? { subject: event.method, message: event.how } : undefined),
};
