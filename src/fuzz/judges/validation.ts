import { at } from "../../core/json.js";
import { escapeRegExp } from "../../core/text.js";
import { declaredKeys } from "../../protocol/schema-shape.js";
import { partsIn } from "../input/argument-slot.js";
import { describeFlaw } from "../input/flaws.js";
import { anyOf } from "../input/invented-names.js";
import { isLongText } from "../input/long-text.js";
import { type Exchange, sentTexts, type Verdict } from "./exchange.js";
import { readsAsError } from "./failure-text.js";

// Where a server's validation and its inputSchema disagree.

/** How the SDKs and their validators say that arguments do not fit. */
const SDK_REFUSAL =
  /Input validation error|Invalid arguments for|validation errors? for (\w+Arguments|call\[)|validating "arguments"|failed to deserialize parameters|parameter validation failed/i;
/** How validators word a constraint that a schema could have stated. */
const SCHEMA_CONSTRAINT = anyOf(
  /invalid_(type|enum_value|string|format|value)|too_(small|big|short|long)|unrecognized[_ ]key/,
  /Too (small|big): expected|expected \w+, received|Invalid (enum value|option: expected)|Required at |: Required(?! \w)/,
  /(String|Array) must contain at (least|most)|Number must be (greater|less) than/,
  /Field required|Input should be|(String|List) should (have at|match pattern)/,
  /is a required property|must have required property|missing (field `|properties)|invalid type: /,
);
/** The same in general words, which the OS may also use about a file name. These count only in an SDK's refusal. */
const LOOSE_SCHEMA_CONSTRAINT =
  /too (small|big|short|long)|Invalid (option|url|uuid|email|date)|must contain at (least|most)|missing field/i;
/** How a handler itself reports a missing key. It may have a good reason, such as a key that only one action needs. */
const OWN_REFUSAL = /\bis required|\bmissing required|\brequired (parameter|argument|field)/i;

const UPSTREAM = /\b(API|HTTP|status|response|upstream)\b(?!:\/\/|["'])/;
const ABOUT_LENGTH = /too[_ ](small|big|short|long)|at (least|most)/i;
const ABOUT_FORM =
  /invalid[_ ](string|format|url|uuid|email|date|iso)|should be an? (valid|instance)|is not an? '|pattern/i;

/** The words by which an error says that the arguments do not fit. */
export function refusalIn(text: string): string | undefined {
  return (SCHEMA_CONSTRAINT.exec(text) ?? LOOSE_SCHEMA_CONSTRAINT.exec(text) ?? OWN_REFUSAL.exec(text))?.[0];
}

/** A server may have rules that no schema can state. So only a refusal that a schema could have stated counts. */
export function validRefused(exchange: Exchange): Verdict {
  const { call, reply, text, upstream } = exchange;
  // The SDK's complaints about the tool's own result have rules of their own.
  if (call.flaw || !reply.error || !refusalIn(text) || /Output validation|Invalid tools\/call result/.test(text))
    return undefined;
  const named = (keys: string[]) => keys.some((key) => new RegExp(`\\b${escapeRegExp(key)}\\b`).test(text));
  const objects = partsIn(call.target.root, call.arguments).map(({ shape, value }) => ({
    value,
    keys: shape ? [...declaredKeys(shape)] : [],
  }));
  const message = "arguments that match the inputSchema are rejected as invalid";
  const severity = isMatterOfReading(exchange) ? "warning" : undefined;
  if (SDK_REFUSAL.test(text) && (SCHEMA_CONSTRAINT.test(text) || LOOSE_SCHEMA_CONSTRAINT.test(text)))
    return { message, severity };
  // Outside an SDK's refusal, the text must name a key. Even then, it may be about what an API sent to the server.
  if (SCHEMA_CONSTRAINT.test(text)) {
    const mayBeUpstream = upstream.length > 0 || UPSTREAM.test(text);
    return named(objects.flatMap(({ keys }) => keys))
      ? { message, severity: mayBeUpstream ? "warning" : severity }
      : undefined;
  }
  const absent = objects.flatMap(({ keys, value }) => keys.filter((key) => at(value, key) === undefined));
  return OWN_REFUSAL.test(text) && named(absent)
    ? { severity: "note", message: "the tool asks for a key that its inputSchema does not require" }
    : undefined;
}

/**
 * Validators differ in what fits a `format` or a `pattern`, and in how long an emoji is, and many trim a text before they
 * measure it. No schema can settle those. Nor need one state that there is a limit to size.
 */
function isMatterOfReading({ call, text }: Exchange): boolean {
  return sentTexts(call).some(({ value, shape }) => {
    const hasForm = !!shape && shape.formats.length + shape.patterns.length > 0;
    const isHardToMeasure = value !== value.trim() || value.length !== [...value].length;
    return isLongText(value) || (hasForm && ABOUT_FORM.test(text)) || (isHardToMeasure && ABOUT_LENGTH.test(text));
  });
}

export function invalidAccepted({ call: { flaw }, reply }: Exchange): Verdict {
  if (reply.error || !flaw || flaw.kind === "limit") return undefined;
  const message = `a call ${describeFlaw(flaw)} gets a success`;
  if (readsAsError(reply))
    return { severity: "note", message: `${message} that reads as an error`, fix: "Set `isError: true` on it." };
  if (flaw.kind === "defaulted")
    return { severity: "note", message, fix: "A key that has a default need not be in `required`." };
  return flaw.kind === "coercible"
    ? { severity: "note", message, fix: "No change is needed if that is intended." }
    : { message };
}
