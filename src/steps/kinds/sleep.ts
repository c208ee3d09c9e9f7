import { duration } from "../../config/schema-parts.js";
import { Deadline } from "../../core/deadline.js";
import { defineStep } from "../step.js";

export const sleepStep = defineStep({
  key: "sleep",
  onlyReads: true,
  shape: {
    sleep: duration.describe(
      "Waits for this long. Use it before you check that something did not happen. To wait until something does happen, use `poll`.",
    ),
  },
  describe: ({ sleep }) => ({ subject: `sleep ${sleep}` }),
  async run({ sleep: time }, { variables, deadline }) {
    const ms = variables.duration(time);
    await new Deadline(ms, deadline.signal).pause(ms);
    return { text: "" };
  },
});
