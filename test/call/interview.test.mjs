import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Interview } from "../../src/call/interview.js";
import { Deadline } from "../../src/core/deadline.js";
import { Redactor } from "../../src/core/redactor.js";

const properties = {
  age: { type: "integer", minimum: 18 },
  agrees: { type: "boolean" },
  size: { type: "string", enum: ["S", "M"], default: "M" },
  colours: { type: "array", items: { enum: ["red", "blue"] } },
  note: { type: "string" },
};
const form = { requestedSchema: { type: "object", properties, required: ["age"] } };

test.for([
  [
    form,
    "old\n17\n18\ny\nXL\n\nred, blue\n\n",
    { action: "accept", content: { age: 18, agrees: true, size: "M", colours: ["red", "blue"] } },
  ],
  [form, "18\n", { action: "cancel" }],
  [{ mode: "url", url: "https://example.com/pay" }, "yes\n", { action: "accept" }],
  [{ requestedSchema: { type: "object", properties: {} } }, "\n", { action: "decline" }],
])("a question is asked until its answer fits: %#", async ([params, typed, result]) => {
  const interview = new Interview(Readable.from([typed]), () => {}, new Redactor(), new AbortController().signal);
  expect(await interview.ask({ method: "elicitation/create", params: { message: "Well?", ...params } })).toEqual(
    result,
  );
});

test("the time that a person takes does not count against a deadline, which then runs on", async () => {
  const deadline = new Deadline(50);
  expect(await deadline.race(deadline.excluding(sleep(150, "an answer")))).toBe("an answer");
  expect(await deadline.race(new Promise(() => {}))).toBeUndefined();
});
