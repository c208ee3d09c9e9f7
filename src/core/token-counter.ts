// Counts tokens by the byte-pair encoding o200k_base. The usual libraries spend a tenth of a second or more on building a map of its
// 200,000 tokens, so this one searches the bytes of a sorted table in place.

import { count } from "./text.js";

export interface TokenCount {
  tokens: number;
  /** False if the text was so long that only samples of it were counted. */
  exact: boolean;
}

/** Such as `12 tokens`. */
export const describeTokens = ({ tokens, exact }: TokenCount) => `${exact ? "" : "about "}${count(tokens, "token")}`;

const LENGTHS = 256;
const RANK_BYTES = 3;
const NO_TOKEN = Number.POSITIVE_INFINITY;

/** The time for a piece grows with the square of its length, so a longer one is cut. Each cut may add a token. */
const LONGEST_PIECE = 512;
const LONGEST_EXACT = 250_000;
const SAMPLES = 50;
const SAMPLE_LENGTH = 4000;

const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`;
const UPPER = String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`;
const LOWER = String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`;
const CONTRACTION = "(?:'(?:[sSſdDmMtT]|[lL]{2}|[vVrR][eE]))?";
const SPACE = String.raw`\p{White_Space}`;
/** How the encoding splits a text into the pieces within which bytes are merged. */
const PIECE = [
  `${LEAD}${UPPER}*${LOWER}+${CONTRACTION}`,
  `${LEAD}${UPPER}+${LOWER}*${CONTRACTION}`,
  String.raw`\p{N}{1,3}`,
  String.raw` ?[^${SPACE}\p{L}\p{N}]+[\r\n/]*`,
  String.raw`${SPACE}*[\r\n]+`,
  String.raw`${SPACE}+(?!\P{White_Space})`,
  `${SPACE}+`,
].join("|");

export class TokenCounter {
  private readonly piece = new RegExp(PIECE, "gu");
  /** Where the entries for the tokens of each length start, and how many there are. */
  private readonly groups: { start: number; count: number }[] = [];

  /**
   * `table` starts with the number of tokens of each length from 0 to 255, in four bytes each. Then come the tokens, by length and
   * then by their bytes, each followed by its rank in three bytes. Numbers are big-endian.
   */
  constructor(private readonly table: Buffer) {
    for (let length = 0, start = 4 * LENGTHS; length < LENGTHS; length++) {
      const count = table.readUInt32BE(4 * length);
      this.groups.push({ start, count });
      start += count * (length + RANK_BYTES);
    }
  }

  /** Special tokens such as `<|endoftext|>` count as the plain text that they are in a reply. */
  count(text: string): TokenCount {
    if (text.length <= LONGEST_EXACT) return { tokens: this.countAll(text), exact: true };
    let sampled = 0;
    for (let sample = 0; sample < SAMPLES; sample++) {
      const start = Math.floor((sample * text.length) / SAMPLES);
      sampled += this.countAll(text.slice(start, start + SAMPLE_LENGTH));
    }
    return { tokens: Math.round((sampled * text.length) / (SAMPLES * SAMPLE_LENGTH)), exact: false };
  }

  private countAll(text: string): number {
    const known = new Map<string, number>();
    let total = 0;
    for (const piece of text.match(this.piece) ?? []) {
      const tokens = known.get(piece) ?? this.countPiece(Buffer.from(piece));
      known.set(piece, tokens);
      total += tokens;
    }
    return total;
  }

  private countPiece(bytes: Buffer): number {
    let tokens = 0;
    for (let start = 0; start < bytes.length; start += LONGEST_PIECE)
      tokens += this.merge(bytes.subarray(start, start + LONGEST_PIECE));
    return tokens;
  }

  /** Starts from single bytes, and joins the two neighbours that make the token of the lowest rank until no two make one. */
  private merge(bytes: Buffer): number {
    if (this.rankOf(bytes, 0, bytes.length) !== NO_TOKEN) return 1;
    const starts = Array.from({ length: bytes.length + 1 }, (_, index) => index);
    const rankOfPair = (part: number) => {
      const [start, end] = [starts[part], starts[part + 2]];
      return start === undefined || end === undefined ? NO_TOKEN : this.rankOf(bytes, start, end);
    };
    const ranks = Array.from(bytes, (_, part) => rankOfPair(part));
    for (;;) {
      let [best, lowest] = [-1, NO_TOKEN];
      for (let part = 0; part < ranks.length; part++) {
        const rank = ranks[part] as number;
        if (rank >= lowest) continue;
        best = part;
        lowest = rank;
      }
      if (best < 0) return ranks.length;
      starts.splice(best + 1, 1);
      ranks.splice(best + 1, 1);
      ranks[best] = rankOfPair(best);
      if (best > 0) ranks[best - 1] = rankOfPair(best - 1);
    }
  }

  private rankOf(bytes: Buffer, from: number, to: number): number {
    const { table } = this;
    const length = to - from;
    const { start = 0, count = 0 } = this.groups[length] ?? {};
    for (let low = 0, high = count - 1; low <= high; ) {
      const middle = (low + high) >> 1;
      const entry = start + middle * (length + RANK_BYTES);
      let order = 0;
      for (let index = 0; index < length && order === 0; index++)
        order = (bytes[from + index] as number) - (table[entry + index] as number);
      if (order === 0) return table.readUIntBE(entry + length, RANK_BYTES);
      if (order < 0) high = middle - 1;
      else low = middle + 1;
    }
    return NO_TOKEN;
  }
}
