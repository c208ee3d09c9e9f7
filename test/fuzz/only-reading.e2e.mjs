import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { describedProject, object, reading } from "./described.mjs";

const choice = (...values) => ({ type: "string", enum: values });
const text = (more) => ({ type: "string", ...more });
const flag = (more) => ({ type: "boolean", ...more });
const needing = (properties) => object(properties, Object.keys(properties));
const tagged = (key, ...values) => ({ oneOf: values.map((value) => needing({ [key]: { const: value } })) });

/** Each schema has a way to read and a way to write. The function says whether a call took the first. */
const MIXED = {
  enum: [needing({ action: choice("purge", "list") }), ({ action }) => action === "list"],
  unknown_verb: [needing({ action: choice("obliterate", "get_user") }), ({ action }) => action === "get_user"],
  unknown_key: [needing({ what: choice("obliterate", "status") }), ({ what }) => what === "status"],
  kind: [needing({ type: choice("obliterate", "list") }), ({ type }) => type === "list"],
  compound: [
    needing({ op: choice("get_or_make", "list_and_shred", "shred_history", "check_out", "查看删除", "listAll") }),
    ({ op }) => op === "listAll",
  ],
  default: [object({ action: { ...choice("delete", "list"), default: "delete" } }), ({ action }) => action === "list"],
  required_default: [
    needing({ action: { ...choice("delete", "list"), default: "delete" } }),
    ({ action }) => action === "list",
  ],
  unstated_default: [object({ action: choice("shred", "list") }), ({ action }) => action === "list"],
  nullable: [
    object({ action: { anyOf: [choice("shred", "list"), { type: "null" }], default: null } }),
    ({ action }) => action === "list",
  ],
  union: [{ type: "object", ...tagged("type", "obliterate", "read") }, ({ type }) => type === "read"],
  reference: [
    { ...needing({ action: { $ref: "#/$defs/action" } }), $defs: { action: choice("shred", "show") } },
    ({ action }) => action === "show",
  ],
  nested: [
    object({ options: object({ action: { ...choice("shred", "list"), default: "shred" } }) }),
    ({ options }) => options?.action === "list",
  ],
  nested_union: [needing({ request: tagged("do", "shred", "get") }), ({ request }) => request?.do === "get"],
  switch: [object({ purge: flag(), shred: flag() }), ({ purge, shred }) => purge === false && !shred],
  switch_on: [object({ shred: flag({ default: true }) }), ({ shred }) => shred === false],
  switch_described: [object({ shred: flag({ description: "Default: true" }) }), ({ shred }) => shred === false],
  dry_run: [object({ dryRun: flag({ default: false }) }), ({ dryRun }) => dryRun === true],
  writing_key: [object({ ids_to_delete: { type: "array", items: text() } }), (args) => !("ids_to_delete" in args)],
};

/** For these `init` has no value that the schema offers, so only `fuzz` calls them. */
const MADE_UP = {
  list: [
    needing({ steps: { type: "array", items: choice("shred", "count") } }),
    ({ steps }) => steps?.length > 0 && steps.every((step) => step === "count"),
  ],
  free_text: [needing({ action: text({ description: "'shred' or 'list'" }) }), ({ action }) => action === "list"],
  pattern: [needing({ what: text({ pattern: "^(shred|list)$" }) }), ({ what }) => what === "list"],
  statement: [needing({ sql: text({ examples: ["DROP TABLE a"] }) }), ({ sql }) => !/drop/i.test(sql)],
};

const NEVER = {
  destructive: { ...reading(), annotations: { readOnlyHint: true, destructiveHint: true } },
  constant: reading(needing({ action: { const: "shred" } })),
  only_default: reading(object({ action: text({ default: "delete" }) })),
  described_default: reading(object({ op: text({ description: "What to do. Defaults to shred." }) })),
  numbered: reading(needing({ op: { enum: [1, 2] } })),
};

const PLAIN = reading(
  object({
    format: choice("csv", "xml"),
    state: choice("open", "closed"),
    include_deleted: flag(),
    start_line: { enum: [7] },
  }),
);
const TOOLS = {
  ...Object.fromEntries(Object.entries({ ...MIXED, ...MADE_UP }).map(([name, [schema]]) => [name, reading(schema)])),
  ...NEVER,
  plain: PLAIN,
};

describe.each([
  ["fuzz", { ...MIXED, ...MADE_UP }],
  ["init", MIXED],
])("%s", (command, called) => {
  const folder = describedProject(TOOLS);
  let report;
  beforeAll(async () => {
    report = await folder[command]();
    if (command === "init") report = await folder.report(["run"]);
  });

  test.for(Object.keys(called))("calls the tool %s, and only to read", (name) => {
    const sent = folder.sentTo(name);
    expect(sent.filter((args) => !called[name][1](args))).toEqual([]);
    expect(sent).not.toEqual([]);
  });

  test.for(Object.keys(NEVER))("does not call the tool %s, and says why", (name) => {
    expect(folder.sentTo(name)).toEqual([]);
    expect(report.test(command === "init" ? `calls ${name}` : name).reason).toMatch(
      /marked both read-only and destructive|no value of (action|op) is known to be read-only/,
    );
  });

  test("passes", () => expect(report).toMatchObject({ code: 0, counts: { errored: 0, failed: 0 } }));

  test.runIf(command === "fuzz")(
    "still sends every value that only describes, and names those that it held back",
    () => {
      expect(folder.sentTo("plain").flatMap(Object.values)).toEqual(
        expect.arrayContaining(["csv", "xml", "open", "closed", true, false, 7, null]),
      );
      const { doubts } = report.fuzz.tools.find(({ test }) => test === report.test("enum").id);
      expect(doubts).toEqual([expect.stringContaining('action: "purge"')]);
    },
  );
});

test.concurrent("shrinking, its replays and the saved test keep to what reads", async () => {
  const schema = object({ action: { ...choice("delete", "list"), default: "delete" }, size: { enum: [1, 50] } });
  const folder = describedProject({
    hint: reading(object(), { text: '{"action":"list"}' }),
    manage: reading(schema, { when: '"size":50', exit: 9 }),
  });
  const { findings } = await folder.fuzz("--cases", "20", "--save", "a.mcp.yaml");
  expect(findings).toMatchObject([{ rule: "process-crash" }]);
  expect(parse(folder.read("a.mcp.yaml")).tests[0].steps).toMatchObject([{ arguments: { action: "list", size: 50 } }]);
  expect(folder.sentTo("manage").filter(({ action }) => action !== "list")).toEqual([]);
});

test.concurrent("fuzz stops calling a tool that loses its mark", async () => {
  const becomes = { annotations: { readOnlyHint: false } };
  const folder = describedProject({ fickle: reading(object({ query: text() }), { becomes }) });
  await folder.fuzz("--cases", "10");
  // Once in each of the two starts.
  expect(folder.sentTo("fickle")).toHaveLength(2);
});

test.concurrent("--tools allows a tool that would not run, and only --all-tools the other actions of one that would", async () => {
  const actionsWith = async (...flags) => {
    const folder = describedProject({ enum: TOOLS.enum, constant: NEVER.constant, destructive: NEVER.destructive });
    await folder.fuzz("--cases", "10", ...flags);
    expect(folder.sentTo("destructive")).not.toEqual([]);
    const sent = [...folder.sentTo("enum"), ...folder.sentTo("constant")].map(({ action }) => action);
    return ["list", "purge", "shred"].filter((action) => sent.includes(action));
  };
  expect(await actionsWith("--tools", "enum,constant,destructive")).toEqual(["list", "shred"]);
  expect(await actionsWith("--all-tools")).toEqual(["list", "purge", "shred"]);
});
