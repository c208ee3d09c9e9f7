import type { Readable } from "node:stream";
import { readFairly } from "./read-fairly.js";

/** `cut` says that the line passed the limit, and that the rest of it is dropped. */
export type LineListener = (line: string, cut: boolean) => void;

/** Past this, the writer has to wait until someone listens. */
const MOST_HELD = 1000;

/** The lines of a stream. Those that come before anyone listens are held, so a server can boot while we load. */
export class LineReader {
  private held: [string, boolean][] = [];
  private listener: LineListener = (line, cut) => this.held.push([line, cut]) >= MOST_HELD && this.stream.pause();
  private partial = "";
  private dropping = false;

  constructor(
    private readonly stream: Readable,
    private readonly longest: number,
  ) {
    readFairly(stream, (chunk) => this.read(chunk));
    stream.on("end", () => this.flush());
  }

  /** What has come since the last newline. */
  get unfinished(): string {
    return this.partial;
  }

  listen(listener: LineListener): void {
    this.listener = listener;
    for (const [line, cut] of this.held.splice(0)) listener(line, cut);
    this.stream.resume();
  }

  /** Gathers the text as it came, with its line endings, up to the limit of one line. */
  collect(): () => string {
    let text = "";
    this.listen(() => {});
    this.stream.on("data", (chunk: string) => {
      if (text.length < this.longest) text += chunk;
    });
    return () => text;
  }

  flush(): void {
    if (this.partial !== "") this.finishLine();
  }

  private read(chunk: string): void {
    for (const [index, piece] of chunk.split("\n").entries()) {
      if (index > 0) this.finishLine();
      if (!this.dropping) this.partial += piece;
      if (this.partial.length <= this.longest) continue;
      this.listener(this.partial.slice(0, this.longest), true);
      this.partial = "";
      this.dropping = true;
    }
  }

  private finishLine(): void {
    const { partial, dropping } = this;
    this.partial = "";
    this.dropping = false;
    if (!dropping) this.listener(partial.endsWith("\r") ? partial.slice(0, -1) : partial, false);
  }
}
