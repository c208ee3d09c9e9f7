import { expect, test } from "vitest";
import { suggestHints } from "../../src/fuzz/behaviours.js";
import { targetOf } from "../../src/fuzz/fuzzed-tools.js";
import { project, repository } from "../harness.mjs";

const READS = { readOnlyHint: true, destructiveHint: false };
const DESTROYS = { readOnlyHint: false, destructiveHint: true };

test.for([
  ["get_note", undefined, [], READS],
  ["get_note", { readOnlyHint: false }, [], {}],
  ["get_note", { destructiveHint: true }, [], {}],
  ["get_note", READS, [], {}],
  ["get_note", READS, ["changes-files"], { readOnlyHint: false }],
  ["get_note", undefined, ["reads-api"], { ...READS, openWorldHint: true }],
  ["get_note", { ...READS, openWorldHint: false }, ["reads-api"], {}],
  ["get_page", { ...READS, openWorldHint: false }, ["fetches-urls"], { openWorldHint: true }],
  ["search", undefined, ["posts-to-api"], { openWorldHint: true }],
  ["send_mail", undefined, [], {}],
  ["delete_note", undefined, [], {}],
  ["create_note", undefined, ["stores"], { readOnlyHint: false, destructiveHint: false }],
  ["create_note", { destructiveHint: true }, ["stores"], { readOnlyHint: false }],
  ["create_note", undefined, ["changes-files"], { readOnlyHint: false }],
  ["save_note", { destructiveHint: false }, ["stores", "shortens-files"], DESTROYS],
  ["delete_note", DESTROYS, ["deletes"], {}],
  ["tidy", undefined, ["changes-api"], { ...DESTROYS, openWorldHint: true }],
])("%s with %j, seen to do %j, should have %j", ([name, annotations, seen, hints]) => {
  expect(suggestHints(targetOf(name, { name, annotations }, false), seen)).toEqual(hints);
});

test("fuzz says what the tools of a published server do", async () => {
  const server = `${repository}/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js`;
  const tools = ["list_directory", "write_file", "create_directory", "move_file"];
  const flags = ["--seed", "1", "--cases", "30", "--tools", tools.join()];
  const report = await project().report(["fuzz", ...flags, "--", "node", server, "${workspace}"]);
  const seenOf = (name) => report.fuzz.tools.find(({ test }) => test === report.test(name).id).seen;
  expect(seenOf("list_directory")).toEqual([]);
  expect(seenOf("create_directory")).toEqual(expect.arrayContaining(["creates-files"]));
  expect(seenOf("create_directory")).not.toContain("removes-files");
  expect(seenOf("write_file")).toEqual(expect.arrayContaining(["creates-files", "shortens-files"]));
  expect(seenOf("move_file")).toContain("removes-files");
});
