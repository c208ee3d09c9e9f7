import { expect, test } from "vitest";
import { endpointOf } from "../../src/agent/models.js";
import { outputFormatOf } from "../../src/agent/providers/output-format.js";

const keys = { OPENAI_API_KEY: "o", ANTHROPIC_AUTH_TOKEN: "a", GOOGLE_API_KEY: "g" };

test.for([
  [{ model: "m" }, {}, { api: "responses", url: "https://api.openai.com/v1", key: { value: "o" } }],
  [{ model: "m" }, { OPENAI_BASE_URL: "https://EU.api.openai.com/v1/" }, { api: "responses" }],
  [{ model: "m", api: "chat" }, {}, { api: "chat" }],
  [{ model: "llama3:8b" }, { OPENAI_BASE_URL: "http://127.0.0.1/v1" }, { api: "chat", id: "llama3:8b" }],
  [{ model: "m", baseUrl: "https://api.openai.com.example/v1" }, {}, { api: "chat", key: undefined }],
  [{ model: "openai:google:m" }, {}, { api: "responses", id: "google:m" }],
  [{ model: "anthropic:m" }, {}, { api: "anthropic", key: { variable: "ANTHROPIC_AUTH_TOKEN" } }],
  [{ model: "google:m" }, {}, { api: "google", id: "m", key: { value: "g" } }],
  [{ model: "google:m" }, { GEMINI_API_KEY: "first" }, { key: { value: "first" } }],
])("%j with %j is called as %j", ([entry, env, expected]) => {
  expect(endpointOf({ name: "a", ...entry }, { ...keys, ...env })).toMatchObject(expected);
});

const text = { type: "string" };
const holding = (a) => ({ type: "object", properties: { a }, required: ["a"] });
const formatOf = (output) => outputFormatOf(output, { name: "a", model: "a" });

test("a format has a schema's shape, closed and without its bounds", () => {
  const output = holding({
    type: "array",
    minItems: 3,
    items: { anyOf: [holding({ ...text, enum: ["x"] }), { type: "null" }] },
  });
  const closed = (a) => ({ ...holding(a), additionalProperties: false });
  expect(formatOf(output)).toEqual({
    schema: closed({ type: "array", items: { anyOf: [closed({ ...text, enum: ["x"] }), { type: "null" }] } }),
    strict: true,
  });
  expect(formatOf(holding({ type: "object", properties: { b: text } })).strict).toBe(false);
});

test.for([
  { type: "array", items: text },
  { type: "object" },
  { ...holding(text), required: ["a", "b"] },
  { ...holding(text), additionalProperties: text },
  { ...holding(text), allOf: [{ required: ["b"] }] },
  holding({}),
  holding(true),
  holding({ type: "array" }),
  holding({ type: ["string", "array"], items: text }),
  holding({ $ref: "#" }),
  { type: "object", properties: Object.fromEntries([..."abcdefghijk"].map((name) => [name, text])) },
])("%j has no format that every provider takes", (output) => {
  expect(formatOf(output)).toBeUndefined();
});
