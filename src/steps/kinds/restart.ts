import * as z from "zod";
import { AuthRefused } from "../../connection/http-refusals.js";
import { observeData } from "../../expectations/observation.js";
import { connectionOf } from "../connection-of.js";
import { defineStep } from "../step.js";

export const restartStep = defineStep({
  key: "restart",
  uses: "server",
  shape: { restart: z.literal(true).describe("Restarts the server. The workspace and its files stay the same.") },
  describe: () => ({ subject: "restart" }),
  async run(_, attempt) {
    await attempt.session.server.stop();
    const connection = await connectionOf(attempt.as, attempt, attempt.call.owner);
    if (connection instanceof AuthRefused) return observeData(connection.reply);
    const { revision, serverInfo, capabilities } = connection.handshake;
    return observeData({ result: { revision, serverInfo, capabilities } });
  },
});
