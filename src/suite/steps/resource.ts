import { answers } from "../answers.js";
import { observeContent } from "../observation.js";
import { word } from "../schema-parts.js";
import { defineStep } from "../step.js";
import { askServer } from "./ask-server.js";

export const resourceStep = defineStep({
  key: "resource",
  uses: "reply",
  shape: { resource: word.describe("Reads the resource with this URI."), answer: answers },
  describe: ({ resource }) => ({ subject: resource }),
  async run({ resource: uri, answer }, attempt) {
    return observeContent(
      await askServer(answer, attempt, (call) => attempt.connection.request("resources/read", { uri }, call)),
    );
  },
});
