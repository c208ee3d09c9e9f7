import { grouped } from "../core/text.js";
import type { TokenCount } from "../core/token-counter.js";
import { describeTokens } from "../core/token-counter.js";
import type { ResultLimit, SizeUnit } from "./hosts/profile.js";

/** How large the results of one test may be. */
export interface SizeLimits {
  /** `named` hosts are those that the user asked for. */
  hosts: { id: string; limit: ResultLimit; named: boolean }[];
  /** The setting `budget.result`, in tokens. */
  budget?: number;
  /** It is passed in, since it reads its vocabulary from a file. */
  countTokens(text: string): TokenCount;
}

/** A UTF-16 code unit takes at most three bytes, and no unit is smaller than a byte. */
const MOST_BYTES_PER_CHARACTER = 3;

/** The tokens of a text, if it has more than `most`. A text with too few bytes for that is not counted. */
export function tokensIfOver(text: string, most: number, { countTokens }: SizeLimits): TokenCount | undefined {
  const counted = Buffer.byteLength(text) > most ? countTokens(text) : undefined;
  return counted && counted.tokens > most ? counted : undefined;
}

/** The size of a text, such as `2,400 lines`, if that is more than `most`. A short text is not measured. */
export function sizeIfOver(text: string, most: number, unit: SizeUnit, limits: SizeLimits): string | undefined {
  if (text.length * MOST_BYTES_PER_CHARACTER <= most) return undefined;
  if (unit === "tokens") {
    const counted = tokensIfOver(text, most, limits);
    return counted && describeTokens(counted);
  }
  const size = MEASURES[unit](text);
  return size > most ? `${grouped(size)} ${unit}` : undefined;
}

const MEASURES = {
  characters: (text: string) => text.length,
  bytes: (text: string) => Buffer.byteLength(text),
  lines(text: string) {
    let lines = 1;
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) lines++;
    return lines;
  },
};
