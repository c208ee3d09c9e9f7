import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { InvalidInput } from "../../core/errors.js";
import type { Location } from "../../core/finding.js";
import type { Limits } from "../../core/limits.js";
import { adviceToRaise, DEFAULT_LIMITS, formatSize } from "../../core/limits.js";
import type { SecretContext } from "../../core/secret-detection.js";
import { maskSecrets } from "../../core/secret-detection.js";
import { CUT, clip } from "../../core/text.js";
import { describeFileError, isSystemError } from "../../environment/file-error.js";

const EXCERPT_LENGTH = 400;
/** How much text around an excerpt is searched for secrets. In a list of arguments, a flag is on the line above its value. */
const EXCERPT_MARGIN = 400;

/** A UTF-8 file. A byte-order mark is dropped, and CRLF becomes LF. */
export class TextFile {
  readonly text: string;
  private readonly secretContext: SecretContext;
  private lineStarts?: number[];

  constructor(
    readonly file: string,
    readonly shown: string,
    { suiteSize }: Pick<Limits, "suiteSize"> = DEFAULT_LIMITS,
    /** The content, if it does not come from the disk. */
    bytes?: Uint8Array,
  ) {
    this.secretContext = /.\.mcp\.\w+$/i.test(basename(file)) ? "data" : "settings";
    try {
      if ((bytes?.length ?? statSync(file).size) > suiteSize) {
        throw new InvalidInput({
          message: `${shown} is larger than ${formatSize(suiteSize)}`,
          fix: `Split it, or ${adviceToRaise("suiteSize")}.`,
        });
      }
      this.text = new TextDecoder("utf-8", { fatal: true }).decode(bytes ?? readFileSync(file)).replace(/\r\n?/g, "\n");
    } catch (error) {
      if (error instanceof InvalidInput) throw error;
      if (isSystemError(error)) throw new InvalidInput(`cannot read ${shown}: ${describeFileError(error)}`);
      throw new InvalidInput({ message: `${shown} is not UTF-8 text`, fix: "Save it as UTF-8." });
    }
  }

  /** A suite's excerpts keep ids and keys, which explain a failure. In other files these may be credentials, and are masked. */
  locationAt(offset: number, context = this.secretContext): Location {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    const start = this.lineStarts[low] ?? 0;
    const end = (this.lineStarts[low + 1] ?? this.text.length + 1) - 1;
    const { text } = this;
    return {
      file: this.shown,
      line: low + 1,
      column: offset - start + 1,
      // A getter, since most callers need only the line number, and masking is slow.
      get excerpt() {
        // In a very long line the excerpt would end before the column, so there is none.
        if (offset - start >= EXCERPT_LENGTH - CUT.length) return undefined;
        const from = Math.max(0, start - EXCERPT_MARGIN);
        const masked = maskSecrets(text.slice(from, Math.min(end, start + EXCERPT_LENGTH + EXCERPT_MARGIN)), context);
        return clip(masked.slice(start - from), EXCERPT_LENGTH);
      },
    };
  }

  invalidAt(offset: number, message: string, fix?: string): InvalidInput {
    return new InvalidInput({ message, fix, location: this.locationAt(offset, "settings") });
  }
}
