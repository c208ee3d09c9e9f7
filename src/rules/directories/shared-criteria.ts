// The criteria that both directories have. Each states them on a page of its own.

import { type JsonObject, listAt } from "../../core/json.js";
import { shortList } from "../../core/text.js";
import { missingDescription } from "../definitions/missing-description.js";
import type { Fault, FindingDetails } from "../rule.js";
import type { Criterion, Submission } from "./criterion.js";

export function inViews({ views }: Submission, find: (meta: JsonObject) => Fault | false): FindingDetails[] {
  return [...views].flatMap(([subject, meta]) => {
    const fault = find(meta);
    return fault ? { subject, ...fault } : [];
  });
}

export const described = (source: string): Criterion => ({
  requires: "Every tool has a description.",
  source,
  fix: missingDescription.fix,
  find: ({ contract, transport }) => missingDescription.inspect?.(contract, { revision: "", transport }) ?? [],
});

export const overHttps = (source: string): Criterion => ({
  requires: "An address that is not on loopback uses HTTPS.",
  source,
  fix: "Serve it over HTTPS.",
  find: ({ publicUrl }) =>
    publicUrl?.protocol === "http:" ? [{ subject: "address", message: "the server's address is not HTTPS" }] : [],
});

export const oauthOrNothing = (source: string): Criterion => ({
  requires: "The server takes OAuth, or needs no credentials.",
  source,
  fix: "Users of a directory cannot enter a key or a header. Answer 401 with `resource_metadata` in WWW-Authenticate, and test that with `wiretrial auth`.",
  find: ({ signIn }) =>
    signIn === "other"
      ? [{ subject: "sign-in", message: "the server refuses a client without credentials, and offers no OAuth" }]
      : [],
});

export const withoutFrames = (source: string): Criterion => ({
  requires: "A view embeds no other site.",
  severity: "warning",
  source,
  fix: "Remove `frameDomains`, or explain each domain when you submit.",
  find: (submission) =>
    inViews(submission, (meta) => {
      const domains = [
        ...listAt(meta, "ui", "csp", "frameDomains"),
        ...listAt(meta, "openai/widgetCSP", "frame_domains"),
      ];
      return (
        domains.length > 0 && { message: "the view embeds other sites", evidence: shortList(domains.map(String), 5) }
      );
    }),
});
