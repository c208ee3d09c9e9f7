import { InvalidArgumentError } from "commander";
import { DURATION_FORM, parseDuration } from "../core/duration.js";
import type { RunFlags } from "./invocation.js";

// The parsers of flag values, and the defaults that both the help and a command need.

export const DEFAULT_CASES = 100;
export const DEFAULT_MAX_MINUTES = 5;

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export const wholeNumber =
  (min: number, max = Number.MAX_SAFE_INTEGER) =>
  (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `Expected a whole number ${max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of ${min} or more`}.`,
    );
  };

export function percentage(text: string): number {
  const number = /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (!(number <= 100)) throw new InvalidArgumentError("Expected a percentage from 0 to 100.");
  return number;
}

export function shard(text: string): RunFlags["shard"] {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Expected I/N, with I from 1 to N, such as 2/4.");
  return { index, count };
}

export function toolNames(text: string, earlier: string[] = []): string[] {
  const listed = text.split(",").flatMap((name) => name.trim() || []);
  if (listed.length === 0) throw new InvalidArgumentError("Expected the names of tools, such as get_order,add_item.");
  return [...earlier, ...listed];
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError(`Expected ${DURATION_FORM}.`);
  return ms;
}
