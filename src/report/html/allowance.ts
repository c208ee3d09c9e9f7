import type { Outcome } from "../../core/events.js";
import { sizeOf } from "./embed.js";
import { ROOM } from "./limits.js";
import type { Trace } from "./page.js";
import { allReadable } from "./payload.js";

export const isTroubled = (status: Outcome) => status === "failed" || status === "errored";

/** Shares out the page's room among traces as they end, so that a long run is bounded in memory too. */
export class Allowance {
  private readonly left: Record<keyof typeof ROOM.page, { text: number; images: number }> = structuredClone(ROOM.page);
  private verdictBytes = 0;

  /** A test or a finding, in full while there is room. */
  fit<T>(verdict: T): T {
    if (this.verdictBytes > ROOM.verdicts.bytes) return allReadable(verdict, ROOM.verdicts.brief);
    const whole = allReadable(verdict);
    this.verdictBytes += sizeOf(whole);
    return whole;
  }

  /** As much of a trace as there is room for. */
  admit(trace: Trace, troubled: boolean): Trace {
    const left = this.left[troubled ? "troubled" : "other"];
    const bare = trace.images.map((picture) => ({ ...picture, data: undefined }));
    const text = sizeOf({ ...trace, images: bare });
    if (text > left.text) return { entries: [], conversations: [], images: [], dropped: true };
    left.text -= text;
    const images = trace.images.reduce((sum, { data = "" }) => sum + data.length, 0);
    if (images > left.images) return { ...trace, images: bare };
    left.images -= images;
    return trace;
  }
}
