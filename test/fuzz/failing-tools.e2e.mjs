import { expect, test } from "vitest";
import { describedProject, object, reading } from "./described.mjs";

const TYPE_ERROR = "Cannot read properties of undefined (reading 'id')";
const BROKEN = {
  thrown: reading(object(), { text: "the database is gone", isError: true }),
  slip: reading(object({ id: { type: "string" } }), { text: `id is required: ${TYPE_ERROR}`, isError: true }),
  protocol: reading(object(), { text: "no connection", code: -32000 }),
  prose: reading(object(), { text: "Error: no such table" }),
  flagged: reading(object(), { text: '{"error":"no such table"}' }),
};
const LOG = reading(object({ level: { enum: ["error", "info"] } }, ["level"]), {
  when: "error",
  text: "Error: disk full",
});
const HEALTHY = { fine: reading(), log: LOG, report: reading(object(), { text: "Failed jobs: 0" }) };
const mended = (tools) =>
  Object.fromEntries(
    Object.entries(tools).map(([name, tool]) => [name, { ...tool, replies: [{ text: '{"rows":[]}' }] }]),
  );
const namesOf = ({ tests }, wanted) => tests.flatMap(({ name, status }) => (status === wanted ? name : []));

test.concurrent("fuzz fails a tool that never succeeds or has no verdict on it, though others pass", async () => {
  const report = await describedProject({ ...BROKEN, ...HEALTHY }).fuzz("--cases", "6");
  expect(["failed", "errored", "passed"].map((status) => namesOf(report, status))).toEqual([
    ["slip", "prose", "flagged"],
    ["thrown", "protocol"],
    Object.keys(HEALTHY),
  ]);
  expect(report.test("thrown").reason).toContain("the database is gone");
});

test.concurrent("fuzz has no verdict on a tool that was named and cannot be called", async () => {
  const folder = describedProject({ ...HEALTHY, dangling: reading(object({ a: { $ref: "#/nowhere" } })) });
  const report = await folder.fuzz("--cases", "4", "--tools", "fine,dangling");
  expect(report).toMatchObject({ code: 3, counts: { passed: 1, errored: 1 } });
});

test.concurrent("init writes tests that fail for tools that give errors, and pass once those are mended", async () => {
  const folder = describedProject({ ...BROKEN, ...HEALTHY });
  const failing = Object.keys(BROKEN).map((name) => `calls ${name}`);
  expect((await folder.init()).init.failing.map(({ name }) => name)).toEqual(failing);
  const report = await folder.report(["run"]);
  expect([report.code, namesOf(report, "failed"), namesOf(report, "skipped")]).toEqual([1, failing, []]);
  folder.write("tools.json", { ...mended(BROKEN), ...HEALTHY });
  expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 9 } });
});

test.concurrent("init skips a tool that only asks for one of its optional arguments", async () => {
  const schema = object({ id: { type: "string" }, name: { type: "string" } });
  const folder = describedProject({ lookup: reading(schema, { text: "Provide either id or name.", isError: true }) });
  expect((await folder.init()).init).toMatchObject({ failing: [], troubled: [{ name: "calls lookup" }] });
});

test.concurrent("a saved test that sends an unknown argument fails on its fault, and passes without it", async () => {
  const tool = reading({ ...object({ a: { type: "string" } }), additionalProperties: false });
  const folder = describedProject({ strict: { ...tool, replies: [{ when: "undeclared", exit: 9 }] } });
  await folder.fuzz("--cases", "30", "--save", "a.mcp.yaml");
  expect((await folder.report(["run"])).findings).toMatchObject([{ rule: "process-crash" }]);
  folder.write("tools.json", { strict: tool });
  expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 1 } });
});

test.concurrent("a long text is read back with each option of the reader", async () => {
  const folder = describedProject({
    save: { inputSchema: object({ text: { type: "string" } }, ["text"]) },
    load: reading(object({ lines: { type: "integer" } }), { text: "runes:ᚠᚢᚦᚨᚱᚲ" }),
  });
  await folder.fuzz("--all-tools", "--cases", "4");
  const calls = folder.read("received").split("\n");
  const afterLong = calls.slice(calls.findIndex((line) => line.length > 2 ** 15) + 1);
  expect(afterLong.slice(0, 2).map((line) => JSON.parse(line).args)).toEqual([{}, { lines: 1 }]);
});
