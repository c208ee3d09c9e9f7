import type { Readable } from "node:stream";
import { readFairly } from "./read-fairly.js";

/** `cut`: the line passed the limit, and the rest of it is dropped. `invalid`: some of its bytes are not UTF-8. */
export type LineListener = (line: string, cut: boolean, invalid?: boolean) => void;

/** When this many lines are buffered, the stream is paused until there is a listener. */
const MAX_BUFFERED_LINES = 1000;

/** The lines of a stream. They are buffered until there is a listener, so a server can boot while we load. */
export class LineReader {
  /** The bytes that came before there was a listener. */
  earlyBytes?: Buffer[] = [];
  private buffered: Parameters<LineListener>[] = [];
  private listener: LineListener = (...line) => this.buffered.push(line) >= MAX_BUFFERED_LINES && this.stream.pause();
  private onChunk?: (chunk: string) => void;
  private readonly keepEarlyBytes = (bytes: Buffer) => this.earlyBytes?.push(bytes);
  private invalid = false;
  private partial = "";
  private dropping = false;

  constructor(
    private readonly stream: Readable,
    private readonly maxLength: number,
  ) {
    stream.on("data", this.keepEarlyBytes);
    readFairly(stream, (chunk, invalid) => this.read(chunk, invalid));
    stream.on("end", () => this.flush());
  }

  /** The text since the last newline. */
  get unfinished(): string {
    return this.partial;
  }

  listen(listener: LineListener): void {
    this.listener = listener;
    this.earlyBytes = undefined;
    this.stream.off("data", this.keepEarlyBytes);
    for (const line of this.buffered.splice(0)) listener(...line);
    this.stream.resume();
  }

  /** Collects the raw text with its line endings, up to the size limit for one line. */
  collect(): () => string {
    let text = "";
    this.listen(() => {});
    this.onChunk = (chunk) => {
      if (text.length < this.maxLength) text += chunk;
    };
    return () => text;
  }

  flush(): void {
    if (this.partial !== "") this.finishLine();
  }

  private read(chunk: string, invalid: boolean): void {
    this.onChunk?.(chunk);
    for (let start = 0, end = 0; end >= 0; start = end + 1) {
      if (start > 0) this.finishLine();
      end = chunk.indexOf("\n", start);
      const piece = chunk.slice(start, end < 0 ? undefined : end);
      if (!this.dropping) this.partial += piece;
      this.invalid ||= invalid && piece.includes("\ufffd");
      if (this.partial.length <= this.maxLength) continue;
      this.listener(this.partial.slice(0, this.maxLength), true);
      this.partial = "";
      this.dropping = true;
    }
  }

  private finishLine(): void {
    const { partial, dropping, invalid } = this;
    this.partial = "";
    this.dropping = this.invalid = false;
    if (!dropping) this.listener(partial.endsWith("\r") ? partial.slice(0, -1) : partial, false, invalid);
  }
}
