import { expect, test } from "vitest";
import { compareResult } from "../../src/hosts/compare-result.js";
import { lostFacts } from "../../src/hosts/lost-constraints.js";
import { matchTools } from "../../src/hosts/match-tools.js";
import { fixture, project } from "../harness.mjs";

const tool = (name, description = "") => ({ name, description });
const LONG = "list_all_open_orders_of_one_customer";

test.for([
  ["a replaced character", [tool("a.b")], [tool("s_a_b")], ["s_a_b"]],
  [
    "a name that is cut, or gets a hash",
    [tool(LONG)],
    [tool(`s_${LONG.slice(0, 20)}_9f2c`)],
    [`s_${LONG.slice(0, 20)}_9f2c`],
  ],
  [
    "two names that become one",
    [tool("a.b", "First."), tool("a_b", "Second.")],
    [tool("s_a_b", "First.")],
    ["s_a_b", undefined],
  ],
  [
    "a dropped tool whose name begins like another's",
    [tool(`${LONG}_x`), tool(LONG)],
    [tool(`s_${LONG}`)],
    [undefined, `s_${LONG}`],
  ],
])("tools are matched across %s", ([, tools, seen, expected]) => {
  const matches = matchTools(tools, seen, "s_");
  expect(tools.map((each) => matches.get(each)?.name)).toEqual(expected);
});

const limit = { type: "integer", maximum: 9, description: "How many." };
const schema = {
  properties: { limit: { $ref: "#/$defs/limit" }, kind: { const: "a" } },
  required: ["kind"],
  $defs: { limit },
};

test.for([
  [
    "an inlined reference and an added argument",
    { schema: { properties: { limit, kind: { enum: ["a"] }, wait: {} }, required: ["kind"] } },
    [],
  ],
  ["a changed bound", { schema: { ...schema, $defs: { limit: { ...limit, maximum: 10 } } } }, ["maximum"]],
  ["an empty schema", { schema: {} }, ["argument", "argument", "required", "enum", "description", "maximum"]],
  ["a declaration", { description: 'f(args: { kind: "a"; // How many.\nlimit?: number })' }, ["maximum"]],
  [
    "a declaration with nothing required",
    { description: 'f(args: { kind?: "a"; // How many. maximum: 9\nlimit?: number })' },
    ["required"],
  ],
])("%s loses what it should", ([, seen, kinds]) => {
  expect(lostFacts(schema, seen).map(({ kind }) => kind)).toEqual(kinds);
});

const text = (value) => ({ type: "text", text: value });
const SENTENCE = "The order was shipped on Monday, and will arrive this week.";

test.for([
  ["a text inside JSON", { content: [text('a "b"\nc')] }, '{"text":"a \\"b\\"\\nc"}', undefined],
  ["data in place of its copy", { content: [text('{ "a": 1 }')], structuredContent: { a: 1 } }, '{"a":1}', undefined],
  ["a text in place of its data", { content: [text("One.")], structuredContent: { a: 1 } }, "One.", undefined],
  ["data that is laid out anew", { structuredContent: { a: [1, "x"] } }, '{\n "a": [\n 1,\n "x"]}', undefined],
  ["an empty result", { content: [] }, "(no output)", undefined],
  ["a cut", { content: [text(SENTENCE)] }, `${SENTENCE.slice(0, 30)}…`, "h cuts the result"],
  [
    "a lost block",
    { content: [text("One."), { type: "resource_link", uri: "x://a" }] },
    "One.",
    "h leaves out a part of the result",
  ],
  ["a lost image", { content: [{ type: "image" }] }, "", "h does not give the model the result's image"],
  ["nothing", { content: [], structuredContent: { a: 1 } }, "{}", "h gives the model nothing of the result"],
])("a result that reaches the model as %s", ([, result, seen, message]) => {
  expect(compareResult("h", "tool", { result }, { text: seen, images: 0 })[0]?.message).toBe(message);
});

test("a named host that is missing is errored, with the command that installs it", async () => {
  const report = await project().report(["hosts", "codex", "--", ...fixture()], { env: { PATH: "" } });
  expect(report).toMatchObject({
    code: 3,
    tests: [{ name: "codex", status: "errored", fix: "npm install --save-dev @openai/codex" }],
    hosts: [{ host: "codex", verdict: "unknown" }],
  });
});

test.for([
  [["hosts", "claude"], 'there is no host "claude"'],
  [["hosts", "--protocol", "all"], "the host chooses the revision"],
  [["hosts", "--calls", "missing.mcp.yaml"], "missing.mcp.yaml"],
])("%j is refused", async ([args, message]) => {
  expect(await project().run([...args, "--", ...fixture()])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
