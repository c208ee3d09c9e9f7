import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

const tools = (section: string) => specPage("2025-11-25", `server/tools#${section}`);

/** The rules whose faults show only when `fuzz` calls a tool. */
export const FUZZ_RULES = {
  validRefused: {
    id: "valid-input-refused",
    severity: "error",
    summary:
      "The server's validator rejects arguments that are valid under the tool's `inputSchema`. It is a warning in cases where validators disagree, such as a `format` or spaces around a string. It is also a warning if the rejection may come from an API. It is a note if the handler asks for an optional key with its own message. A business rule that no schema states is not reported.",
    fix: "Add the constraint to the `inputSchema`, or accept the arguments. A model sees only the schema.",
    source: tools("tool"),
  },
  invalidAccepted: {
    id: "invalid-input-accepted",
    severity: "warning",
    summary:
      'A call succeeds although a required key is missing or a value has the wrong type. Three cases are notes: harmless coercion ("3" for 3), a missing key that has a default, and a rejection that only lacks `isError`.',
    fix: "Validate the arguments against the `inputSchema` before using them, and answer with `isError: true`.",
    source: tools("security-considerations"),
  },
  omittedArguments: {
    id: "omitted-arguments",
    severity: "warning",
    summary:
      "A tool works with `{}`, but a call without `arguments` returns an error. It is also reported if that call returns different text, while the calls with `{}` all return the same text. `check` tries the same on each prompt, and also requests the prompt with only its required arguments. It is an error if the prompt then throws an unhandled exception.",
    fix: "Treat missing `arguments` as `{}`. The key is optional, and some clients leave it out.",
    source: specPage("2025-11-25", "schema#calltoolrequestparams"),
  },
  internalError: {
    id: "internal-error",
    severity: "error",
    summary:
      "Valid arguments cause an unhandled exception, which shows in the reply or as a stack trace on stderr. An apostrophe that breaks a query is reported too. A deliberate rejection that the tool logs with its stack trace is not reported. It is a warning if a rejection arrives as JSON-RPC -32603, or shows a stack trace. It is also a warning if the exception may come from the network, or from a request that no stub answered.",
    fix: "Catch the failure, and return a result with `isError: true` that tells the model what to do differently. On the Python SDK, raise `ToolError`: the message of any other exception is hidden.",
    source: tools("error-handling"),
  },
  errorAsSuccess: {
    id: "error-as-success",
    severity: "error",
    summary:
      "A reply has no `isError`, although it reports a failure for valid arguments, or although wiretrial made the tool's API fail. It is not reported if the reply only repeats its input or stored data, or if `failsWhen` matches it. It is a warning if the text may be data that wiretrial cannot see, or if it only says that something was not found. It is a note for a tool whose job is to run or check its input.",
    fix: "Set `isError: true` on a result that reports a failure. Without it, hosts and programs assume that the call succeeded.",
    source: tools("error-handling"),
  },
  corruptedText: {
    id: "corrupted-text",
    severity: "error",
    summary:
      "Text that was sent to a tool comes back with U+FFFD in place of a character. It is a warning if this happens only where the text was truncated.",
    fix: "Decode UTF-8 as a stream, or join all the bytes first. A chunk of a pipe, a socket or a file can end inside a character.",
    source: specPage("2026-07-28", "basic/transports"),
  },
  notIdempotent: {
    id: "not-idempotent",
    severity: "error",
    summary:
      "A tool has `idempotentHint: true`, but repeating the same call changes what a reading tool returns. Times, ids, version numbers and tools that read a history are ignored.",
    fix: "Make a second call change nothing, or remove the hint. Clients repeat such a call when its reply is lost.",
    source: specPage("2025-11-25", "schema#toolannotations"),
  },
  useAfterDelete: {
    id: "use-after-delete",
    severity: "warning",
    summary: "A delete succeeds, but the item can still be read by its id, with no sign that it was deleted.",
    fix: "Remove the item from every store and cache, or make the reading tool say that it is deleted.",
  },
  foreignAccess: {
    id: "foreign-access",
    severity: "warning",
    summary:
      "One caller can read or change another caller's item by its id, although its own lists do not show that item. This check needs two `callers`.",
    fix: "Check who owns the item in every tool that takes an id, not only in the tools that list items.",
    source: tools("security-considerations"),
  },
  readOnlyWrote: {
    id: "read-only-wrote",
    severity: "warning",
    summary:
      "A tool with `readOnlyHint: true` changed files in the workspace, other than its logs. Every command also reports this rule if such a tool sends PUT, PATCH or DELETE to a backend.",
    fix: "Stop the write, or remove the hint. Hosts run read-only tools without asking the user.",
    source: specPage("2025-11-25", "schema#toolannotations"),
  },
  lostUpdate: {
    id: "lost-update",
    severity: "error",
    summary:
      "Concurrent writes succeed, but afterwards some of them are missing, or the store cannot be read. The same writes can all be read back, as text or data, when they are sent one at a time.",
    fix: "Let one call at a time read, change and store the data, with a queue, a lock or a transaction. Models send tool calls in parallel.",
  },
} satisfies Record<string, Rule>;
