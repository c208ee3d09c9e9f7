import * as z from "zod";
import { observeData } from "../observation.js";
import { defineStep } from "../step.js";

export const restartStep = defineStep({
  key: "restart",
  uses: "server",
  shape: { restart: z.literal(true).describe("Restarts the server on the same workspace.") },
  describe: () => ({ subject: "restart" }),
  async run(_, { session: { server } }) {
    await server.stop();
    const { revision, serverInfo, capabilities } = (await server.connection()).opening;
    return observeData({ result: { revision, serverInfo, capabilities } });
  },
});
