/** A process's output, held in memory so that it reaches the disk only once redacted. */
export class LineBuffer {
  private readonly lines: string[] = [];
  private dropped = 0;
  private size = 0;

  constructor(private readonly maxSize: number) {}

  /** How many lines there have been. */
  get position(): number {
    return this.dropped + this.lines.length;
  }

  /** Past the limit, the older half is dropped. */
  add(line: string): void {
    this.lines.push(line);
    this.size += line.length + 1;
    if (this.size <= this.maxSize) return;
    for (const { length } of this.lines.splice(0, this.lines.length >> 1)) {
      this.size -= length + 1;
      this.dropped++;
    }
  }

  last(count: number): string[] {
    return this.lines.slice(-count);
  }

  since(position = 0): string {
    return this.lines
      .slice(Math.max(0, position - this.dropped))
      .map((line) => `${line}\n`)
      .join("");
  }
}
