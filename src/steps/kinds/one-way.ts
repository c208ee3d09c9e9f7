// Messages that are not requests. Whatever answers them is the step's result.

import { z } from "zod";
import { jsonObject, word } from "../../config/schema-parts.js";
import type { Expectation } from "../../config/validate-expectation.js";
import { sendNotification, sendRaw } from "../../connection/one-way-messages.js";
import type { Reply } from "../../connection/reply.js";
import { TestFailed } from "../../core/errors.js";
import { judge } from "../../expectations/judge.js";
import type { Observation } from "../../expectations/observation.js";
import { observeData } from "../../expectations/observation.js";
import { defineStep } from "../step.js";

export const notifyStep = defineStep({
  key: "notify",
  uses: "server",
  shape: {
    notify: word.describe(
      "Sends a notification with this method. If the server answers it, that answer is the step's result. No answer is a success.",
    ),
    params: jsonObject.optional().describe("The notification's parameters."),
  },
  describe: ({ notify, params }) => ({ subject: notify, arguments: params }),
  run: ({ notify, params }, { connection, call, expect }) =>
    observeAnswer(expect, (awaited) => sendNotification(connection, notify, params, call, awaited)),
});

export const rawStep = defineStep({
  key: "raw",
  uses: "server",
  shape: {
    raw: z
      .string()
      .describe(
        "Sends this text as one message, even if it is not valid JSON. If the server answers it, that answer is the step's result.",
      ),
  },
  describe: ({ raw }) => ({ subject: "raw", arguments: raw }),
  run: ({ raw }, { connection, call, expect }) =>
    observeAnswer(expect, (awaited) => sendRaw(connection, raw, call, awaited)),
});

const SILENCE: Observation = { text: "" };

async function observeAnswer(
  expect: Expectation,
  send: (awaited: boolean) => Promise<Reply | undefined>,
): Promise<Observation> {
  const awaited = judge(expect, SILENCE, { durationMs: 0, snapshot: () => [] }).length > 0;
  const reply = await send(awaited);
  if (!reply && awaited) throw new TestFailed("expected an answer, but the server gave none");
  if (!reply) return SILENCE;
  const observation = observeData(reply);
  const { error } = observation;
  if (!error) return observation;
  // Refusing bad input is the behaviour under test here, also where the refusal is HTTP 400 or quotes the parser's exception.
  const isRefusal = error.status === 400 || error.code === -32700 || error.code === -32600;
  return isRefusal ? { ...observation, error: { ...error, onlyIfNamed: undefined, unhandled: false } } : observation;
}
