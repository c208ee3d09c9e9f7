import { chmodSync, lstatSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Redactor } from "../../src/core/redactor.js";
import { SavedTest } from "../../src/init/saved-test.js";
import { project } from "../harness.mjs";

const step = (tool) => ({ step: { tool }, notes: ["A note."] });
const testIn = (folder, name = "a.mcp.yaml") =>
  new SavedTest({ path: folder.path(name), shown: name }, [], { env: {}, redactor: new Redactor() });
const testsOf = (text) => parse(text).tests ?? parse(text);

/** Whether `after` is `before` with one piece of text put in. */
function onlyAdds(before, after) {
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  return after.endsWith(before.slice(same));
}

test.for([
  "# head\ntests:\n  # why\n  - name: a   # aligned\n    tool:   'x'\n\n  # last words\n",
  "tests:\n- name: a\n  tool: x\ntimeout: 1s # after\n",
  "\ufefftests:\r\n    -   name: a\r\n        tool: x\r\n\r\n# about vars\r\nvars: {}\r\n",
  "tests:\n  - name: a\n    tool: x",
  "tests:\n  - name: a\n    raw: |+\n      text\n",
  "tests:\n  - name: a\n    raw: |\n      # no comment\nvars: {}\n",
  "---\nx-a: &a { tool: x }\ntests: &all\n  - { name: a, <<: *a }\n...\n",
  "- name: a\n  tool: x\n",
  "tests: [{ name: a, tool: x }, ] # flow\n",
  '{ "tests": [] }',
  "tests: [\n  # none yet\n]\n",
  "# only a comment",
  "",
])("a growing test leaves %j as it is", (before) => {
  const folder = project({ "a.mcp.yaml": before });
  const [saved, head] = [testIn(folder), { name: "new" }];
  saved.save({ head, steps: [step("one")] });
  saved.saveLastStep({ head, steps: [step("one"), step("two")] });
  const after = folder.read("a.mcp.yaml");
  expect(onlyAdds(before, after), after).toBe(true);
  expect(testsOf(after)).toMatchObject([
    ...(parse(before) ? testsOf(before) : []),
    { name: "new", steps: [{ tool: "one" }, { tool: "two" }] },
  ]);
  if (before.includes("\r\n")) expect(after).not.toMatch(/[^\r]\n/);
});

test("an empty list becomes a block, and a name that is taken gets a number", () => {
  const folder = project({ "a.mcp.yaml": "isolate: test\ntests: [] # soon\nvars: {}\n" });
  for (const tool of ["x", "z"]) testIn(folder).save({ head: { name: "a" }, sole: { step: { tool }, notes: [] } });
  expect(folder.read("a.mcp.yaml")).toBe(
    "isolate: test\ntests: # soon\n  - name: a\n    tool: x\n\n  - name: a (2)\n    tool: z\nvars: {}\n",
  );
});

test("a link stays a link, the file keeps its mode, and an edited test is not overwritten", () => {
  const folder = project({ "real.yaml": "" });
  chmodSync(folder.path("real.yaml"), 0o600);
  symlinkSync("real.yaml", folder.path("a.mcp.yaml"));
  const [saved, head] = [testIn(folder), { name: "a" }];
  saved.save({ head, steps: [step("one")] });
  folder.write("real.yaml", folder.read("real.yaml").replace("one", "mine"));
  saved.saveLastStep({ head, steps: [step("one"), step("two")] });
  expect(testsOf(folder.read("real.yaml")).map(({ steps }) => steps.map(({ tool }) => tool))).toEqual([
    ["mine"],
    ["one", "two"],
  ]);
  expect([
    lstatSync(folder.path("a.mcp.yaml")).isSymbolicLink(),
    statSync(folder.path("real.yaml")).mode & 0o777,
  ]).toEqual([true, 0o600]);
  expect(folder.list(".")).toEqual(["a.mcp.yaml", "real.yaml"]);
});
