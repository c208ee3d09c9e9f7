import { word } from "../../config/schema-parts.js";
import { forRequests } from "../../config/stub-settings.js";
import { NoVerdict } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { backendName } from "../../core/origin.js";
import { defineStep } from "../step.js";

export const backendStep = defineStep({
  key: "backend",
  onlyReads: true,
  shape: {
    backend: word.describe(
      "Reads the requests that this backend received during this test. Give the backend's name or origin. `data` is the list of requests, and each has `method`, `path`, `query`, `headers`, `json` and `text`.",
    ),
  },
  adapt: forRequests,
  describe: ({ backend }) => ({ subject: backend }),
  async run({ backend }, { session }) {
    const data = session.backends.requestsTo(backendName(backend)) as Json | undefined;
    if (!data) throw new NoVerdict(`there is no backend "${backend}"`);
    return { text: JSON.stringify(data), data, result: data };
  },
});
