import { word } from "../../config/schema-parts.js";
import { textAt } from "../../core/json.js";
import { observeData } from "../../expectations/observation.js";
import { excuseCrossing } from "../cancellation.js";
import { checkListed, unlisted } from "../check-listed.js";
import { defineStep } from "../step.js";

export const subscribeStep = defineStep({
  key: "subscribe",
  uses: "server",
  shape: {
    subscribe: word.describe(
      "Subscribes to updates of the resource with this URI. Use a `wait` step to receive an update.",
    ),
    unlisted,
  },
  describe: ({ subscribe }) => ({ subject: subscribe }),
  run: ({ subscribe: uri, unlisted }, attempt) =>
    checkListed({ method: "resources/subscribe", params: { uri }, unlisted }, attempt, () =>
      attempt.connection.subscriptions.subscribe(uri, attempt.call).then(observeData),
    ),
});

export const unsubscribeStep = defineStep({
  key: "unsubscribe",
  uses: "server",
  shape: { unsubscribe: word.describe("Ends the subscription to the resource with this URI.") },
  describe: ({ unsubscribe }) => ({ subject: unsubscribe }),
  async run({ unsubscribe: uri }, { connection, call }) {
    const reply = await connection.subscriptions.unsubscribe(uri, call);
    await excuseCrossing(connection, call, ({ params }) => textAt(params, "uri")?.startsWith(uri) === true);
    return observeData(reply);
  },
});
