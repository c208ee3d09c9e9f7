import { readFileSync, statSync } from "node:fs";
import { InvalidInput } from "../../core/errors.js";
import type { Location } from "../../core/finding.js";
import { formatSize, LIMITS, raise } from "../../core/limits.js";
import { maskNamedValues } from "../../core/redactor.js";
import { CUT, clip } from "../../core/text.js";
import { describeFileError, isSystemError } from "../../environment/file-error.js";

const EXCERPT_LENGTH = 400;

/** A UTF-8 file, the same with or without a byte-order mark or CRLF. */
export class TextFile {
  readonly text: string;
  private lineStarts?: number[];

  constructor(
    readonly file: string,
    readonly shown: string,
    /** The content, where it does not come from the disk. */
    bytes?: Uint8Array,
  ) {
    try {
      if ((bytes?.length ?? statSync(file).size) > LIMITS.suiteSize) {
        throw new InvalidInput({
          message: `${shown} is larger than ${formatSize(LIMITS.suiteSize)}`,
          fix: `Split it, or ${raise("suiteSize")}.`,
        });
      }
      this.text = new TextDecoder("utf-8", { fatal: true }).decode(bytes ?? readFileSync(file)).replace(/\r\n?/g, "\n");
    } catch (error) {
      if (error instanceof InvalidInput) throw error;
      if (isSystemError(error)) throw new InvalidInput(`cannot read ${shown}: ${describeFileError(error)}`);
      throw new InvalidInput({ message: `${shown} is not UTF-8 text`, fix: "Save it as UTF-8." });
    }
  }

  locationAt(offset: number): Location {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    const start = this.lineStarts[low] ?? 0;
    const line = this.text.slice(start, (this.lineStarts[low + 1] ?? this.text.length + 1) - 1);
    // In a long line the column is past any excerpt, so none is given.
    const excerpt =
      offset - start < EXCERPT_LENGTH - CUT.length ? maskNamedValues(clip(line, EXCERPT_LENGTH)) : undefined;
    return { file: this.shown, line: low + 1, column: offset - start + 1, excerpt };
  }

  invalidAt(offset: number, message: string, fix?: string): InvalidInput {
    return new InvalidInput({ message, fix, location: this.locationAt(offset) });
  }
}
