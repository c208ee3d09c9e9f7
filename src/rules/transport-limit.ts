import type { Finding } from "../core/finding.js";
import { findingOf, type Rule } from "./rule.js";

export const transportLimit: Rule = {
  id: "transport-limit",
  severity: "note",
  summary:
    "The transport does not support a part of a step. stdio cannot send a caller's identity, and HTTP without a session cannot tie a cancellation to its request.",
  fix: "Run the test over a transport and revision that support the step.",
};

export function identityNotSent(caller: string): Finding {
  return findingOf(transportLimit, {
    subject: caller,
    message: `stdio has no headers or tokens, so the server cannot tell that this caller is ${caller}`,
    fix: "Give the caller `env` with its credential, or run the test over HTTP.",
  });
}

export function cancellationWithoutSession(subject: string): Finding {
  return findingOf(transportLimit, {
    subject,
    message: "the server has no sessions, so it probably cannot tell which call `notifications/cancelled` is about",
    fix: "If the call must stop, give the server sessions. Or test this in 2026-07-28, which cancels a call by closing its stream.",
  });
}
