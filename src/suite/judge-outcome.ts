import { isObject, type Json } from "../core/json.js";
import { asText, show } from "../core/text.js";
import { matchValue } from "./match-value.js";
import type { Miss, Observation, StepError } from "./observation.js";

const plain = (text: string) => text.toLowerCase().replaceAll("_", " ");

/** Whether a step gave the error that `wanted` names, or succeeded if it names none. */
export function judgeOutcome(wanted: Json | undefined, observation: Observation): Miss | undefined {
  const { error, text, data, unlisted } = observation;
  if (wanted === undefined || wanted === false) {
    return error && { at: [], message: `expected success, got ${error.description}`, fix: unlisted };
  }
  const miss = (message: string, fix?: string) => ({ at: ["error"], message, fix });
  const expected = `expected ${describeWanted(wanted)}`;
  if (!error) return miss(`${expected}, got a success: ${show(text || data)}`);
  if (unlisted) {
    const fix = `${unlisted} To test an unknown tool on purpose, add \`unlisted: true\` to the step.`;
    return miss(`${expected}, but the error of a tool that the server does not list proves nothing`, fix);
  }
  if (!fits(wanted, error, observation)) return miss(`${expected}, got ${error.description}`);
  if (!error.onlyIfNamed || names(wanted, error.onlyIfNamed)) return undefined;
  const fix = `If that is what you expect, write error: ${JSON.stringify(error.onlyIfNamed).replace(/"(\w+)":(.*)\}/, " $1: $2 }")}.`;
  return miss(`${expected}, got ${error.description}, which counts only where its number is named`, fix);
}

function describeWanted(wanted: Json): string {
  if (wanted === true) return "an error";
  return typeof wanted === "string" ? `an error that contains ${show(wanted)}` : `the error ${show(wanted)}`;
}

function fits(wanted: Json, { code, status }: StepError, { text, data }: Observation): boolean {
  if (typeof wanted === "string") {
    return plain([text, data === undefined ? "" : asText(data), code, status].join("\n")).includes(plain(wanted));
  }
  if (!isObject(wanted)) return true;
  if ((wanted.code ?? code) !== code || (wanted.status ?? status) !== status) return false;
  if (typeof wanted.message === "string") return plain(text).includes(plain(wanted.message));
  return wanted.message === undefined || matchValue(wanted.message, text).length === 0;
}

function names(wanted: Json, number: { code: number } | { status: number }): boolean {
  if (isObject(wanted)) return wanted.status !== undefined || ("code" in number && wanted.code !== undefined);
  return typeof wanted === "string" && wanted.includes(`${Math.abs("code" in number ? number.code : number.status)}`);
}
