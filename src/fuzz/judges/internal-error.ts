import { clip } from "../../core/text.js";
import { looksUnhandled, STACK_TRACE } from "../../core/unhandled-exception.js";
import { ERROR_CODES } from "../../protocol/messages.js";
import { wordsIn } from "../../protocol/split-words.js";
import { anyOf } from "../input/invented-names.js";
import { isLongText } from "../input/long-text.js";
import { type Exchange, runsCode, sentTexts, type Verdict } from "./exchange.js";
import { mayBeStored } from "./failure-subject.js";
import { errorText, readsAsError } from "./failure-text.js";
import { type LoggedException, loggedException } from "./logged-exception.js";

/** The variants of this rule's findings that need more than the reply to be seen again. */
export const SEEN_ON_STDERR = "stderr";
export const BROKEN_QUOTING = "quoting";

/** What SDKs put before the message of an exception. */
const SDK_PREFIX = /^(MCP error -?\d+: )?(Error (executing tool|calling tool) \S+: )?/;
/** A handler that explains a parser's exception in its own words has handled it. */
const EXPLAINED =
  /^[^:\n]{0,80}\b(invalid|must|expected|required|not (a )?valid|(cannot|could not|to) parse)\b[^:\n]{0,80}: /i;
const PARSER_ERROR = /invalid literal for int|Invalid time value|(too many|not enough) values to unpack/;
const VAGUE = /^\W*(internal|unexpected|unknown|something went wrong|an? (\w+ )?error (has )?occurred)/i;
/** This could as well be the reply of an API, passed on. */
const ANY_SERVER_ERROR = /^(internal (server )?error|An error occurred)\.?$/i;
/** Node reports these as a `TypeError`, although no program is at fault. */
const OUTSIDE_CAUSE = anyOf(
  /fetch failed|Failed to fetch|\bE(CONN\w+|NOTFOUND|AI_AGAIN|TIMEDOUT|(HOST|NET)UNREACH)\b|Invalid URL/,
  /Connect(ion)?(Refused)?Error|Name or service not known|failure in name resolution|Network is unreachable/,
);
const PROGRAMMING_ERROR =
  /^(Type|Reference|Range|Attribute|Name|Key|Index|UnboundLocal|Recursion|ZeroDivision|Overflow|Assertion|Unicode\w+)Error$|^panic/;
/** How databases and shells complain of a quote that was not escaped. */
const QUOTING_ERROR = anyOf(
  /near \\?".*": syntax error|unrecognized token|syntax error at or near|unterminated quoted string/,
  /error in your SQL syntax|Unclosed quotation mark|quoted string not properly terminated|EOF while looking for matching/,
);

/** A full-text search parses its text even if that is a bound parameter, and a tool may offer that syntax on purpose. */
export const SEARCH_SYNTAX_ERROR = /fts5: syntax error|malformed MATCH expression|syntax error in tsquery/;

/** An exception that the tool did not mean to throw, or a failure that it reports in a way that hosts hide. */
export function internalError(exchange: Exchange): Verdict {
  const unhandled = exchange.call.flaw ? undefined : (unhandledInReply(exchange) ?? unhandledOnStderr(exchange));
  return unhandled ? { ...unhandled, severity: doubtAbout(exchange) ?? unhandled.severity } : hiddenFailure(exchange);
}

/** A failure that is reported as a protocol error, or buried in a stack trace. */
export function hiddenFailure({ call, reply, text }: Pick<Exchange, "call" | "reply" | "text">): Verdict {
  if (reply.error?.code === ERROR_CODES.internal) {
    const message = "a failure of the tool arrives as JSON-RPC -32603, which many hosts hide from the model";
    return { severity: "warning", message };
  }
  if (!readsAsError(reply) || !STACK_TRACE.test(text)) return undefined;
  const severity = runsCode(call) ? "note" : "warning";
  return { severity, message: "the tool's error shows a stack trace", evidence: clip(text, 600) };
}

/** The lower severity of an exception that the tool's own code may not be to blame for. */
function doubtAbout(exchange: Exchange): "note" | "warning" | undefined {
  const { call, reply, text, stderr, upstream } = exchange;
  if (runsCode(call)) return "note";
  // A success may hold the exception of another program, as the lines of a log do.
  if (!reply.error && upstream.length === 0 && !loggedException(stderr) && mayBeStored(exchange)) return "warning";
  const outside = OUTSIDE_CAUSE.test(text) || stderr.some((line) => OUTSIDE_CAUSE.test(line));
  const unforeseen = upstream.some(({ foreseen }) => !foreseen);
  return outside || unforeseen || sentTexts(call).some(({ value }) => isLongText(value)) ? "warning" : undefined;
}

function unhandledInReply({ reply, text, stderr }: Exchange): Verdict {
  if (!readsAsError(reply)) return undefined;
  const said = clip(errorText(reply), 4000).replace(SDK_PREFIX, "");
  const logged = loggedException(stderr);
  if (STACK_TRACE.test(text)) {
    // A trace alone is no proof: `throw new Error("no such note")` has one too.
    const thrown = loggedException(text.split("\n"));
    if (!thrown || !(PROGRAMMING_ERROR.test(thrown.name) || looksUnhandled(thrown.message))) return undefined;
  } else if (!(looksUnhandled(text) || looksUnhandled(said)) || (EXPLAINED.test(said) && PARSER_ERROR.test(said)))
    return undefined;
  const isVague = ANY_SERVER_ERROR.test(said) && reply.error?.code !== ERROR_CODES.internal;
  return {
    severity: isVague && !logged ? "warning" : undefined,
    message: "valid arguments run into an unhandled exception",
    evidence: STACK_TRACE.test(text) ? clip(text, 600) : (reply.error?.description ?? clip(text, 400)),
    stderr: logged?.trace,
  };
}

function unhandledOnStderr(exchange: Exchange): Verdict {
  const { reply, stderr } = exchange;
  const logged = loggedException(stderr);
  if (!logged) return undefined;
  const isSlip = looksUnhandled(logged.message) || PROGRAMMING_ERROR.test(logged.name);
  const found = {
    message: "valid arguments run into an unhandled exception, which only stderr shows",
    variant: SEEN_ON_STDERR,
    differences: [
      { path: "stderr", wanted: "no exception", actual: `${logged.name}: ${logged.message}`, unwanted: logged.name },
    ],
    stderr: logged.trace,
  };
  // The tool may have caught it, and gone on by another way.
  if (!readsAsError(reply)) return isSlip ? { ...found, severity: logged.uncaught ? undefined : "warning" } : undefined;
  return isSlip && !isRefusal(exchange, logged) ? found : undefined;
}

/** A handler may catch a `KeyError`, log it, and say that there is no such thing. */
function isRefusal({ call, reply }: Exchange, { message }: LoggedException): boolean {
  const said = errorText(reply).replace(SDK_PREFIX, "");
  if (VAGUE.test(said)) return false;
  // Only a runtime's own words show that the exception was not thrown on purpose.
  if (!looksUnhandled(message)) return true;
  const words = wordsIn(said);
  return sentTexts(call).some(
    ({ slot, value }) =>
      (value.length > 2 && said.includes(value)) ||
      (EXPLAINED.test(`${said}: `) && wordsIn(slot.key).every((word) => words.includes(word))),
  );
}

/** Whether an apostrophe in valid arguments may have ended up in a query or a command. A call without it can tell. */
export function mayHaveBrokenQuoting(exchange: Exchange): boolean {
  const { call, reply } = exchange;
  if (call.flaw || runsCode(call) || !readsAsError(reply)) return false;
  return hasQuotingError(exchange) && sentTexts(call).some(({ value }) => value.includes("'"));
}

export function hasQuotingError({ text, stderr }: Pick<Exchange, "text" | "stderr">): boolean {
  return [text, ...stderr].some((each) => QUOTING_ERROR.test(each) || SEARCH_SYNTAX_ERROR.test(each));
}
