import type { Deadline } from "../core/deadline.js";
import type { JsonObject } from "../core/json.js";

/** A flood drops the oldest ones. */
const MOST_HELD = 10_000;

/** The notifications that have come and that no test has used up. */
export class Notifications {
  held: JsonObject[] = [];
  private readonly takers = new Set<(notification: JsonObject) => boolean>();

  add(notification: JsonObject): void {
    for (const take of this.takers) if (take(notification)) return;
    if (this.held.push(notification) > 2 * MOST_HELD) this.held = this.held.slice(-MOST_HELD);
  }

  /** Uses up the first notification that fits, whether it has come or comes in time. `ended` stops the wait sooner. */
  async take(fits: (notification: JsonObject) => boolean, deadline: Deadline, ended: Promise<unknown>) {
    const index = this.held.findIndex(fits);
    if (index >= 0) return this.held.splice(index, 1)[0];
    let taker!: (notification: JsonObject) => boolean;
    const coming = new Promise<JsonObject | undefined>((resolve, reject) => {
      ended.then(() => resolve(undefined), reject);
      taker = (notification) => {
        try {
          if (!fits(notification)) return false;
          resolve(notification);
        } catch (error) {
          reject(error);
        }
        return this.takers.delete(taker);
      };
    });
    this.takers.add(taker);
    return deadline.race(coming).finally(() => this.takers.delete(taker));
  }
}
