import { describe, expect, test } from "vitest";
import { env, linkedProject } from "../code/in-code.mjs";
import { fixture, fixturePath, runSuite } from "../harness.mjs";

const object = (properties, more) => ({ type: "object", properties, ...more });
const refusal = { error: { code: -32602, message: "not found" } };
const offer = {
  capabilities: { tools: {}, resources: { subscribe: true }, prompts: {}, completions: {} },
  tools: [
    {
      name: "log",
      inputSchema: object(
        {
          max_count: {},
          filter: { $ref: "#/$defs/filter" },
          edits: { items: object({ mode: {} }) },
          meta: { type: "object" },
          either: { anyOf: [object({ a: {} }), { type: "object" }] },
        },
        { $defs: { filter: { anyOf: [object({ author: {} }), { type: "null" }] } } },
      ),
    },
    { name: "open", inputSchema: object({ a: {} }, { additionalProperties: true }) },
    { name: "patterned", inputSchema: object({ a: {} }, { patternProperties: { "^x-": {} } }) },
    { name: "union", inputSchema: { type: "object", oneOf: [object({ a: {} }), object({ b: {} })] } },
    {
      name: "tagged",
      inputSchema: {
        type: "object",
        oneOf: [object({ by: { const: "card" }, pan: {} }), object({ by: { enum: ["bank"] }, iban: {} })],
      },
    },
    { name: "free", inputSchema: { type: "object" } },
  ],
  prompts: [{ name: "review", arguments: [{ name: "code" }] }, { name: "plain" }],
  resources: [{ name: "readme", uri: "doc://readme" }],
  templates: [{ name: "order", uriTemplate: "shop://orders/{id}" }],
  replies: {
    "tools/call 0": { result: { content: [] } },
    "prompts/get 0": refusal,
    "resources/read 0": refusal,
    "resources/subscribe 0": refusal,
    "completion/complete 0": refusal,
  },
};

/** Runs steps as one suite, and gives for each the messages and fixes of its findings. */
async function explanationsOf(steps, server, files) {
  const report = await runSuite({ server, tests: steps.map((step, index) => ({ name: `${index}`, ...step })) }, [], {
    files,
  });
  return steps.map((_, index) => {
    const { status, findings } = report.test(`${index}`);
    return status === "passed" ? status : findings.map(({ message, fix = "" }) => `${message}. ${fix}`).join("\n");
  });
}

async function expectOutcomes(cases, ...where) {
  const told = await explanationsOf(
    cases.map(([step]) => step),
    ...where,
  );
  expect(cases.map(([step], index) => [step, told[index]])).toEqual(
    cases.map(([step, wanted]) => [step, wanted ? expect.stringMatching(wanted) : "passed"]),
  );
}

const offering = [{ command: ["node", fixturePath("offering.mjs")] }, { "offer.json": offer }];

describe.concurrent("an expected error", () => {
  test("must be about something that the server lists", () => {
    const error = { expect: { error: true } };
    return expectOutcomes(
      [
        [{ prompt: "review", ...error }],
        [{ prompt: "reveiw", ...error }, /lists no prompt "reveiw"\. Did you mean "review"/],
        [{ prompt: "reveiw", unlisted: true, ...error }],
        [{ resource: "doc://readme", ...error }],
        [{ resource: "shop://orders/7", ...error }],
        [{ resource: "shop://order/7", ...error }, /lists no resource "shop:\/\/order\/7"/],
        [{ resource: "shop://order/7", unlisted: true, ...error }],
        [{ subscribe: "doc://gone", ...error }, /lists no resource/],
        [{ complete: { prompt: "gone", argument: "code" }, ...error }, /lists no prompt/],
        [{ complete: { template: "shop://orders/{id}", argument: "id" }, ...error }],
        [{ request: "prompts/get", params: { name: "gone" }, ...error }, /lists no prompt/],
        [{ request: "resources/read", params: { uri: "doc://gone" }, ...error }, /lists no resource/],
      ],
      ...offering,
    );
  });

  test("must not come from an argument of another branch, or of a prompt that has none", () =>
    expectOutcomes(
      [
        [{ tool: "tagged", arguments: { by: "card", pan: 1 } }],
        [{ tool: "tagged", arguments: { by: "card", iban: 1 } }, /no argument "iban"/],
        [{ tool: "tagged", arguments: { by: "cash", iban: 1 } }],
        [{ prompt: "plain", arguments: { code: "a" }, expect: "error" }, /no argument "code"/],
      ],
      ...offering,
    ));

  test("is an unhandled exception only if the step names its text", () => {
    const failing = (message, error = true, more = {}) => ({
      tool: "fail",
      arguments: { message },
      expect: { error, ...more },
    });
    const slip = "Cannot read properties of undefined (reading 'name')";
    const traceback =
      'Traceback (most recent call last):\n  File "a.py", line 3\n    raise Oops("not found")\nOSError: disk is gone';
    const unhandled = [
      slip,
      traceback,
      "TypeError: x",
      "rows.map is not a function",
      "Internal error",
      "Error executing tool pay",
      "Error calling tool 'pay'",
      "Error executing tool pay: 'NoneType' object has no attribute 'id'",
      "Error executing tool pay: 'amount'",
      "boom\n    at pay (/app/pay.js:3:9)",
      "runtime error: invalid memory address or nil pointer dereference",
      "An error occurred invoking 'pay'.",
      "Error executing tool pay: object of type 'int' has no len()",
      "Error executing tool pay: int() argument must be a string, a bytes-like object or a real number, not 'NoneType'",
      "Error executing tool pay: division by zero",
      "Error executing tool pay: ",
      "Error calling tool 'pay': No module named 'stripe'",
      "Error reading resource 'shop://orders/7': '7'",
      "Reduce of empty array with no initial value",
      "Cannot mix BigInt and other types, use explicit conversions",
      "Cannot use 'in' operator to search for 'a' in undefined",
      "Converting circular structure to JSON",
    ];
    const deliberate = [
      "no such order",
      "Division by zero is not allowed",
      "Error executing tool pay: the card has expired",
      "The colour blue is not defined",
      "internal error codes start at 500",
    ];
    const thrown = (error) => ({ tool: "reply", arguments: { error }, expect: "error" });
    return expectOutcomes(
      [
        ...unhandled.map((message) => [failing(message), /unhandled exception/]),
        ...deliberate.map((message) => [failing(message)]),
        [failing(slip, "cannot read properties")],
        [failing(slip, true, { text: { $contains: "Cannot read" } })],
        [failing(slip, "name"), /unhandled exception/],
        [failing(traceback, "disk is gone")],
        [failing(traceback, "not found"), /unhandled exception/],
        [thrown({ code: -32603, message: "Internal error" }), /unhandled exception/],
        [thrown({ code: -32603, message: "failed", data: { stack: traceback } }), /unhandled exception/],
        [thrown({ code: -32603, message: "no such order" })],
        [
          {
            tool: "data",
            arguments: { value: { ok: false, why: slip } },
            failsWhen: { data: { ok: false } },
            expect: "error",
          },
          /unhandled exception/,
        ],
        [{ request: "tools/call", params: { name: "gone" }, expect: "error" }, /lists no tool "gone"/],
      ],
      { command: fixture() },
    );
  });
});

test.concurrent("an argument that the schema lacks fails its step, unless the schema takes other keys", () => {
  const call = (tool, args, more) => ({ tool, arguments: args, ...more });
  return expectOutcomes(
    [
      [
        call("log", {
          max_count: 1,
          filter: { author: "a" },
          edits: [{ mode: 1 }],
          meta: { any: 1 },
          either: { b: 1 },
        }),
      ],
      [call("log", { maxcount: 1 }), /no argument "maxcount".*Did you mean "max_count"/],
      [call("log", { maxcount: 1 }, { expect: "error" }), /no argument "maxcount"/],
      [call("log", { maxcount: 1 }, { unlisted: true })],
      [call("log", { filter: { autor: "a" } }), /no argument "filter.autor".*Did you mean "author"/],
      [call("log", { edits: [{ mode: 1 }, { mod: 1 }] }), /no argument "edits\[1\].mod"/],
      [call("log", { constructor: 1 }), /no argument "constructor"/],
      [{ request: "tools/call", params: { name: "log", arguments: { maxcount: 1 } } }, /no argument "maxcount"/],
      [call("open", { b: 1 })],
      [call("patterned", { "x-b": 1 })],
      [call("patterned", { b: 1 }), /no argument "b"/],
      [call("union", { b: 1 })],
      [call("union", { c: 1 }), /no argument "c"/],
      [call("free", { b: 1 })],
      [{ prompt: "review", arguments: { cod: "x" }, expect: "error" }, /no argument "cod".*Did you mean "code"/],
    ],
    ...offering,
  );
});

test.concurrent("in code, catching the rejection does not excuse the wrong error", async () => {
  const folder = linkedProject({
    "a.test.mjs": `
      import { createTest, expect } from "wiretrial/vitest";
      const test = createTest({ server: { command: JSON.parse(process.env.FIXTURE_COMMAND) } });
      const rejects = (name, ...call) => test(name, ({ mcp }) => expect(mcp.callTool(...call)).rejects.toThrow(), 60_000);
      rejects("renamed", "gone");
      rejects("misspelt", "fail", { mesage: "no" });
      rejects("exception", "fail", { message: "TypeError: x is not a function" });
      rejects("refusal", "fail", { message: "not found" });
      rejects("on purpose", "gone", {}, { unlisted: true });`,
  });
  const program = [process.execPath, folder.path("node_modules/vitest/vitest.mjs")];
  await folder.run(["run", "--reporter=json", "--outputFile=out.json"], { program, env });
  const results = JSON.parse(folder.read("out.json")).testResults[0].assertionResults;
  expect(results.map(({ title, failureMessages }) => [title, failureMessages.join()])).toEqual([
    ["renamed", expect.stringMatching(/lists no tool "gone".*Catching this rejection/s)],
    ["misspelt", expect.stringContaining('Did you mean "message"')],
    ["exception", expect.stringContaining("TypeError")],
    ["refusal", ""],
    ["on purpose", ""],
  ]);
});
