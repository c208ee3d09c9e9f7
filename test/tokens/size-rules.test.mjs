import { describe, expect, test, vi } from "vitest";
import { countTokens } from "../../src/environment/tokenizer.js";
import { RESULT_LIMITS } from "../../src/rules/hosts/result-limits.js";
import { createWatcher } from "../../src/rules/watcher.js";

const text = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });
/** A text of exactly this many tokens. */
const words = (tokens) => " cat".repeat(tokens);
const call = (result, more) => ["tools/call", { name: "search", ...more }, result];

/** What the two rules on size find in some requests, each a method, its params and its result. */
function findings(sizes, ...exchanges) {
  const watch = createWatcher();
  const limits = { hosts: [], countTokens, ...sizes };
  const see = (direction, message) =>
    watch({ type: "message", direction, message: { jsonrpc: "2.0", ...message } }, limits);
  return exchanges
    .flatMap(([method, params, result], id) => [
      ...see("sent", { id, method, params }),
      ...see("received", { id, result }),
    ])
    .map(({ finding }) => finding)
    .filter(({ rule }) => rule === "result-size" || rule === "token-budget");
}

describe("result-size", () => {
  const cuts = (limit, ...exchanges) =>
    findings({ hosts: [{ id: "ours", limit, named: false }] }, ...exchanges).map(({ evidence }) => evidence);

  test.for([
    ["characters", "é".repeat(10), "é"],
    ["bytes", "€€€a", "a"],
    ["lines", "a\r\n".repeat(9), "\n"],
    ["tokens", words(10), words(1)],
  ])("a limit of 10 %s is exact", ([unit, full, more]) => {
    expect(cuts({ [unit]: 10 }, call(text(full)))).toEqual([]);
    expect(cuts({ [unit]: 10 }, call(text(full + more)))).toEqual([
      `ours cuts at 10 ${unit}, and the text has 11 ${unit}`,
    ]);
  });

  test("a text can have more tokens than characters", () => {
    expect(cuts({ tokens: 10 }, call(text("ᚠᚢᚦᚨᚱᚲ")))).toHaveLength(1);
  });

  const long = "x".repeat(30);
  const structuredContent = { long };
  test.for([
    ["blocks add up", {}, text(long.slice(15), long.slice(15)), 1],
    ["an embedded resource counts", {}, { content: [{ type: "resource", resource: { uri: "a:b", text: long } }] }, 1],
    ["an error counts", {}, { ...text(long), isError: true }, 1],
    ["an image does not count", {}, { content: [{ type: "image", data: long, mimeType: "image/png" }] }, 0],
    ["structured data stands in for a missing text", {}, { content: [], structuredContent }, 1],
    ["the text comes first", {}, { ...text("ok"), structuredContent }, 0],
    ["a host may prefer the data", { reads: ["structured", "text"] }, { ...text("ok"), structuredContent }, 1],
    ["and then ignores the text", { reads: ["structured", "text"] }, { ...text(long), structuredContent: {} }, 0],
    ["a host may never read the data", { reads: ["text"] }, { content: [], structuredContent }, 0],
  ])("%s", ([, more, result, found]) => {
    expect(cuts({ characters: 20, ...more }, call(result))).toHaveLength(found);
  });

  test.for([
    [undefined, 30, "10 characters"],
    [30, 30, undefined],
    [30, 31, "30 characters"],
    [1000, 51, "50 characters"],
    ["30", 30, "10 characters"],
  ])("a tool that asks for %j characters, and returns %i", ([asked, length, cutAt]) => {
    const tools = [{ name: "search", inputSchema: { type: "object" }, _meta: { "ours/size": asked } }];
    const limit = { characters: 10, perTool: { metaKey: "ours/size", most: 50 } };
    const [evidence] = cuts(limit, ["tools/list", {}, { tools }], call(text("x".repeat(length))));
    expect(evidence?.match(/cuts at (.*),/)[1]).toBe(cutAt);
  });

  test("the result of a task counts", () => {
    const started = call({ task: { taskId: "1", status: "working" } }, { task: {} });
    expect(cuts({ characters: 20 }, started, ["tasks/result", { taskId: "1" }, text(long)])).toHaveLength(1);
  });

  test("only a named host that cuts makes it an error", () => {
    const hosts = [
      { id: "small", limit: { characters: 5 }, named: false },
      { id: "large", limit: { characters: 20 }, named: true },
    ];
    expect(findings({ hosts }, call(text("x".repeat(10))), call(text(long)))).toMatchObject([
      { severity: "warning", subject: "search", message: "the result is too long for small" },
      {
        severity: "error",
        message: "the result is too long for large",
        evidence: expect.stringMatching(/small.*\nlarge/),
      },
    ]);
  });
});

test.for([
  ["a tool's text", (body) => call(text(body))],
  ["structured data beside a short text", (body) => call({ ...text("ok"), structuredContent: { body } })],
  ["a resource", (body) => ["resources/read", { uri: "a://b" }, { contents: [{ uri: "a://b", text: body }] }]],
  ["a prompt", (body) => ["prompts/get", { name: "p" }, { messages: [{ role: "user", ...text(body) }] }]],
])("the budget holds for %s", ([, exchange]) => {
  expect(findings({ budget: 100 }, exchange(words(90)))).toEqual([]);
  expect(findings({ budget: 100 }, exchange(words(101)))).toMatchObject([
    {
      rule: "token-budget",
      severity: "error",
      message: expect.stringMatching(/has 10\d tokens, over the budget of 100/),
    },
  ]);
});

test("the budget leaves out lists, and the views of apps", () => {
  const view = ["resources/read", { uri: "ui://a" }, { contents: [{ uri: "ui://a", text: words(50) }] }];
  const list = ["tools/list", {}, { tools: [{ name: "a", description: words(50), inputSchema: { type: "object" } }] }];
  expect(findings({ budget: 10 }, view, list)).toEqual([]);
});

test("a result with fewer bytes than any limit has tokens is never counted", () => {
  const counting = vi.fn(countTokens);
  const hosts = Object.entries(RESULT_LIMITS).map(([id, limit]) => ({ id, limit, named: true }));
  const sizes = { hosts, budget: 2000, countTokens: counting };
  findings(sizes, call({ ...text("x".repeat(2000)), structuredContent: { a: 1 } }));
  expect(counting).not.toHaveBeenCalled();
  findings(sizes, call(text("x".repeat(2001))));
  expect(counting).toHaveBeenCalledOnce();
});
