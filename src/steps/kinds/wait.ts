import { duration, word } from "../../config/schema-parts.js";
import { formatDuration } from "../../core/duration.js";
import { TestFailed } from "../../core/errors.js";
import { listAsEvidence } from "../../core/finding.js";
import { type JsonObject, objectAt } from "../../core/json.js";
import type { Observation } from "../../expectations/observation.js";
import { unlisted } from "../check-listed.js";
import { requireSilence } from "../silence.js";
import { defineStep } from "../step.js";

function observe(notification: JsonObject): Observation {
  const data = objectAt(notification, "params");
  return { text: JSON.stringify(data), data, result: notification };
}

export const waitStep = defineStep({
  key: "wait",
  onlyReads: true,
  uses: "server",
  shape: {
    wait: word.describe(
      "Waits for a notification with this method. The step takes the first one in this test that matches `expect`, and no later `wait` can take it again. `data` is the notification's params. If a suite waits for log messages or list changes, wiretrial asks the server to send them.",
    ),
    never: duration
      .optional()
      .describe(
        "Reverses the step: it passes only if no matching notification has arrived, and none arrives within this time.",
      ),
    unlisted: unlisted.describe(
      "Use it with `never` if the method is your server's own. Otherwise, a method that MCP does not define is reported as a typo. Default: `false`.",
    ),
  },
  describe: ({ wait }) => ({ subject: wait }),
  async run({ wait: method, never, unlisted }, attempt) {
    const { connection, deadline, judge, unmet } = attempt;
    const { notifications, link } = connection;
    const fits = (notification: JsonObject) =>
      notification.method === method && judge(observe(notification)).length === 0;
    if (never !== undefined) {
      await requireSilence({ method, unlisted, fits, forMs: attempt.variables.duration(never) }, attempt);
      return { text: "", silent: true };
    }
    const found = await notifications.take(fits, deadline, link.rpc.breaking);
    if (found) return observe(found);
    const near = notifications.held.filter((each) => each.method === method);
    const others = [...new Set(notifications.held.map((each) => `${each.method}`))];
    const last = near.at(-1);
    const message = `expected ${method} within ${formatDuration(deadline.limitMs)}`;
    if (last) unmet.push({ at: ["wait"], message: `${message}; ${near.length} came, but none matched` });
    else
      unmet.push({
        at: ["wait"],
        message: `${message}, but none came`,
        fix: attempt.session.server.connections.some((other) =>
          other.notifications.held.some((each) => each.method === method),
        )
          ? "Another caller received this notification. If that is the one to wait for, give this step that caller's `as`."
          : undefined,
        ...(others.length > 0 && listAsEvidence(others, 5, "what came: ")),
      });
    if (last) unmet.push(...judge(observe(last)));
    throw new TestFailed(message);
  },
});
