import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

const tools = (section: string) => specPage("2025-11-25", `server/tools#${section}`);

/** The rules whose faults show only when `fuzz` calls a tool. */
export const FUZZ_RULES = {
  validRefused: {
    id: "valid-input-refused",
    severity: "error",
    summary:
      "Arguments that fit a tool's `inputSchema` are refused by the server's validator. It is a warning where validators differ, as on a `format` or on spaces around a text, and where the refusal may be an API's. A handler that asks for an optional key in its own words is a note, and a rule that no schema states is no fault.",
    fix: "Put the demand in the `inputSchema`, which is all that a model sees, or accept the arguments.",
    source: tools("tool"),
  },
  invalidAccepted: {
    id: "invalid-input-accepted",
    severity: "warning",
    summary:
      'A call that lacks a required key, or has a value of the wrong type, gets a success. Harmless coercion ("3" for 3), a missing key that has a default, and a refusal that only lacks `isError` are notes.',
    fix: "Validate the arguments against the `inputSchema` before using them, and answer with `isError: true`.",
    source: tools("security-considerations"),
  },
  omittedArguments: {
    id: "omitted-arguments",
    severity: "warning",
    summary:
      "A tool works with `{}`, but a call that leaves `arguments` out gives an error, or another text although the calls with `{}` agree. `check` tries the same on each prompt, and also gets it with only its required arguments. A prompt that then throws an unhandled exception is an error.",
    fix: "Treat missing `arguments` as `{}`. The key is optional, and some clients leave it out.",
    source: specPage("2025-11-25", "schema#calltoolrequestparams"),
  },
  internalError: {
    id: "internal-error",
    severity: "error",
    summary:
      "Valid arguments cause an unhandled exception, seen in the reply or as a stack trace on stderr, or an apostrophe breaks a query. A refusal that the tool logs with its trace is no fault. A refusal that arrives as JSON-RPC -32603, or shows a stack trace, is a warning. So is an exception that the network, or a request that no stub answered, may have caused.",
    fix: "Catch the failure, and return a result with `isError: true` that tells the model what to do differently. On the Python SDK, raise `ToolError`: the message of any other exception is hidden.",
    source: tools("error-handling"),
  },
  errorAsSuccess: {
    id: "error-as-success",
    severity: "error",
    summary:
      "A reply to valid arguments reports a failure, or comes while the tool's API is made to fail, and lacks `isError`. It is no fault if the reply repeats its input or stored data, or if `failsWhen` marks it. It is a warning if the words may be data that we cannot see, or only say that a thing was not found. For a tool that runs or checks its input, it is a note.",
    fix: "Set `isError: true` on a result that reports a failure. Without it, hosts and programs take the call as done.",
    source: tools("error-handling"),
  },
  corruptedText: {
    id: "corrupted-text",
    severity: "error",
    summary:
      "A text that was sent comes back with U+FFFD in place of a character. If that is only where the text was cut short, it is a warning.",
    fix: "Decode UTF-8 as a stream, or join all the bytes first. A chunk of a pipe, a socket or a file can end inside a character.",
    source: specPage("2026-07-28", "basic/transports"),
  },
  notIdempotent: {
    id: "not-idempotent",
    severity: "error",
    summary:
      "A tool with `idempotentHint: true` changes what a reader shows when the same call is made again. Times, ids, version numbers and readers of a history do not count.",
    fix: "Make a second call change nothing, or drop the hint. Clients repeat such a call when its reply is lost.",
    source: specPage("2025-11-25", "schema#toolannotations"),
  },
  useAfterDelete: {
    id: "use-after-delete",
    severity: "warning",
    summary: "A delete succeeds, and the thing can still be read by its id, with no sign that it was deleted.",
    fix: "Remove the thing from every store and cache, or have the reader say that it is deleted.",
  },
  foreignAccess: {
    id: "foreign-access",
    severity: "warning",
    summary:
      "With two `callers`, one reads or changes, by its id, a thing that the other made and that its own lists do not show.",
    fix: "Check who owns a thing in every tool that takes an id, and not only in those that list.",
    source: tools("security-considerations"),
  },
  readOnlyWrote: {
    id: "read-only-wrote",
    severity: "warning",
    summary:
      "A tool with `readOnlyHint: true` changed the workspace, its logs aside. In any command, it also fires if such a tool sends PUT, PATCH or DELETE to a backend.",
    fix: "Stop the write, or drop the hint. Hosts run read-only tools without asking the user.",
    source: specPage("2025-11-25", "schema#toolannotations"),
  },
  lostUpdate: {
    id: "lost-update",
    severity: "error",
    summary:
      "Writes that can all be read back, as text or data, when sent one by one succeed when sent at once, and then some of them are gone, or the store cannot be read.",
    fix: "Let one call at a time read, change and store the data, with a queue, a lock or a transaction. Models send tool calls in parallel.",
  },
} satisfies Record<string, Rule>;
