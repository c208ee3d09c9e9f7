import { sizeOf } from "./embed.js";
import { ROOM } from "./limits.js";
import type { Gap } from "./page.js";

/** A list that forgets its middle as it grows. How a test began and how it ended explain the most. */
export class BothEnds<T> {
  private readonly head = new Set<T>();
  private readonly tail = new Map<T, number>();
  private headBytes = 0;
  private tailBytes = 0;
  private omitted = 0;

  push(item: T): void {
    if (this.head.size < ROOM.head.items && this.headBytes < ROOM.head.bytes) this.head.add(item);
    else this.tail.set(item, 0);
    this.grew(item, item);
  }

  /** Counts a part that an item has gained. */
  grew(item: T, part: unknown): void {
    const bytes = sizeOf(part);
    const before = this.tail.get(item);
    if (this.head.has(item)) this.headBytes += bytes;
    if (before === undefined) return;
    this.tail.set(item, before + bytes);
    this.tailBytes += bytes;
    for (const [oldest, size] of this.tail) {
      if (this.tail.size <= ROOM.tail.items && this.tailBytes <= ROOM.tail.bytes) break;
      this.tail.delete(oldest);
      this.tailBytes -= size;
      this.omitted++;
    }
  }

  items(): (T | Gap)[] {
    const gap: Gap[] = this.omitted > 0 ? [{ kind: "gap", omitted: this.omitted }] : [];
    return [...this.head, ...gap, ...this.tail.keys()];
  }
}
