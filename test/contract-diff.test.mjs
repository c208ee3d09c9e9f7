import { expect, test } from "vitest";
import { changedWords } from "../src/contract/change.js";
import { diffContracts } from "../src/contract/diff.js";
import { cleanerOf } from "../src/contract/take.js";
import { Redactor } from "../src/core/redactor.js";

const EMPTY = { revisions: [], capabilities: {}, tools: [], resources: [], templates: [], prompts: [] };
const inputOf = (...keys) => ({
  type: "object",
  properties: Object.fromEntries(keys.map((key) => [key, { type: "string" }])),
});
const tool = (more) => ({ tools: [{ name: "t", inputSchema: inputOf(), ...more }] });
const prompt = (...args) => ({ prompts: [{ name: "p", arguments: args }] });
const resource = (more) => ({ resources: [{ uri: "a://b", name: "b", ...more }] });
const task = (taskSupport) => tool({ execution: { taskSupport } });
const diff = (before, after) => diffContracts({ ...EMPTY, ...before }, { ...EMPTY, ...after });
const told = async (before, after) =>
  (await diff(before, after)).map(({ verdict, subject, message }) => `${verdict} ${subject}: ${message}`);

test.for([
  ["breaking t: the tool is gone", tool(), {}],
  ["breaking p: the prompt is gone", prompt(), {}],
  ["breaking a://b: the resource is gone", resource(), {}],
  ["breaking a://{id}: the template is gone", { templates: [{ uriTemplate: "a://{id}" }] }, {}],
  ["breaking t (2): the tool is gone", { tools: [...tool().tools, ...tool().tools] }, tool()],
  ["breaking logging: the capability is gone", { capabilities: { logging: {} } }, {}],
  [
    "breaking resources.subscribe: the capability is gone",
    { capabilities: { resources: { subscribe: true } } },
    { capabilities: { resources: { subscribe: false } } },
  ],
  ["breaking 2024-11-05: the server no longer speaks this revision", { revisions: ["2024-11-05"] }, {}],
  ["breaking sampling: the server now needs this of its client", {}, { needs: ["sampling"] }],
  ["breaking t: the output no longer has a schema", tool({ outputSchema: inputOf("a") }), tool()],
  ["breaking t: running it as a task was optional, and is now required", task("optional"), task("required")],
  ["breaking t: running it as a task was optional, and is now forbidden", task("optional"), tool()],
  [
    "breaking p: the prompt's arguments.a is now required",
    prompt({ name: "a" }),
    prompt({ name: "a", required: true }),
  ],
  [
    'breaking a://b: mimeType was "text/csv", and is now "text/html"',
    resource({ mimeType: "text/csv" }),
    resource({ mimeType: "text/html" }),
  ],
  ["behavioral t: description changed", tool({ description: "Reads it." }), tool({ description: "Removes it." })],
  [
    "behavioral t: the tool no longer counts as read-only (readOnlyHint)",
    tool({ annotations: { readOnlyHint: true } }),
    tool(),
  ],
  ['behavioral t: _meta.ui.resourceUri is now "ui://a"', tool(), tool({ _meta: { ui: { resourceUri: "ui://a" } } })],
  ["behavioral instructions: the text changed", { instructions: "Ask first." }, { instructions: "Act first." }],
  [
    "behavioral p: the prompt's arguments.a is no longer declared, so it may now be ignored",
    prompt({ name: "a" }),
    prompt(),
  ],
  ["additive t: the tool is new", {}, tool()],
  ["additive t: the output now has a schema", tool(), tool({ outputSchema: inputOf("a") })],
  ["additive t: running it as a task was forbidden, and is now optional", tool(), task("optional")],
  ["additive p: the prompt's arguments.a is new", prompt(), prompt({ name: "a" })],
  ["additive extensions.x/y: the capability is new", {}, { capabilities: { extensions: { "x/y": {} } } }],
])("%s", async ([expected, before, after]) => {
  expect(await told(before, after)).toEqual([expected]);
});

test("a default that is spelt out is no change", async () => {
  const spelt = {
    ...tool({
      annotations: { readOnlyHint: false, destructiveHint: true },
      execution: { taskSupport: "forbidden" },
      title: null,
    }),
    ...prompt({ name: "a", required: false }),
    capabilities: { tools: { listChanged: false }, experimental: {} },
  };
  expect(await told({ ...tool(), ...prompt({ name: "a" }), capabilities: { tools: {} } }, spelt)).toEqual([]);
});

test("a lost output schema has a witness", async () => {
  expect((await diff(tool({ outputSchema: { ...inputOf("a"), required: ["a"] } }), tool()))[0].witness).toEqual({});
});

test("a rename is suggested only for tools that look alike", async () => {
  const tools = (...rows) => ({
    tools: rows.map(([name, description, ...keys]) => ({ name, description, inputSchema: inputOf(...keys) })),
  });
  const before = tools(
    ["getUser", "Gives a user.", "id"],
    ["find", "Searches all orders by text.", "query"],
    ["delete_file", "Deletes it for good.", "path"],
  );
  const after = tools(
    ["get_user", "Fetches one account.", "id"],
    ["search", "Searches all orders by text.", "query"],
    ["list_folder", "Names what a folder holds.", "path"],
  );
  expect((await told(before, after)).slice(0, 3)).toEqual([
    "breaking getUser: the tool is gone; it may have been renamed to get_user",
    "breaking find: the tool is gone; it may have been renamed to search",
    "breaking delete_file: the tool is gone",
  ]);
});

test("only the words that changed are shown of a long text", () => {
  const filler = "word ".repeat(100);
  expect(changedWords("Never delete a file.", "Always erase a file.")).toBe("[-Never delete-]{+Always erase+} a file.");
  expect(changedWords(`${filler}old ${filler}`, `${filler}new ${filler}`)).toMatch(
    /^….{40}\[-old-\]\{\+new\+\}.{40}…$/,
  );
});

test("an interruption ends a diff between two tools", async () => {
  const controller = new AbortController();
  const pending = diffContracts({ ...EMPTY, ...tool() }, { ...EMPTY, ...task("optional") }, controller.signal);
  controller.abort(new Error("interrupted"));
  await expect(pending).rejects.toThrow("interrupted");
});

test("the port of a fixed URL is taken out of the server's own address, and nowhere else", () => {
  const site = {
    settings: { server: { url: "http://127.0.0.1:3000/mcp" } },
    scope: { text: (text) => text },
    project: { redactor: new Redactor() },
    withVariables: (value) => value,
  };
  const others = ["Waits 3000 ms.", 3000, "http://localhost:30001"];
  expect(cleanerOf({ site })(["http://localhost:3000/a", ...others])).toEqual([
    "http://localhost:${port}/a",
    ...others,
  ]);
});
