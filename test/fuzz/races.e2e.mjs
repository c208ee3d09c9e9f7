import { describe, expect, test } from "vitest";
import { fixturePath, project } from "../harness.mjs";
import { fuzz, STORE } from "./harness.mjs";

const journal = (mode) => ["--", "node", fixturePath("journal.mjs"), mode];
const FLAGS = ["--all-tools", "--cases", "5", "--protocol", "2025-11-25"];

describe.concurrent("writes at once that do not all succeed", () => {
  test("finds a race that damages the store, and saves a test that fails until it is mended", async () => {
    const folder = project();
    const { findings } = await fuzz(folder, [...FLAGS, "--save", "found.mcp.yaml"], journal("tears"));
    const message = "after 2 calls sent at once, list_entries fails, even when the server has been started again";
    expect(findings).toMatchObject([{ rule: "lost-update", severity: "error", subject: "add_entry", message }]);
    const rerun = async (mode) => (await folder.report(["run", ...STORE, ...journal(mode)])).status;
    expect([await rerun("tears"), await rerun("waits")]).toEqual(["failed", "passed"]);
  });

  test("finds a lost write among refused ones", async () => {
    const { findings } = await fuzz(project(), FLAGS, journal("refuses and loses"));
    expect(findings).toMatchObject([{ rule: "lost-update", subject: "add_entry" }]);
  });

  test.for([
    ["refuses some, and keeps the others", "refuses"],
    ["answers nothing more once its rate limit is passed", "limits"],
    ["cannot list so many entries", "fills"],
  ])("finds nothing in a server that %s", async ([, mode]) => {
    const report = await fuzz(project(), FLAGS, journal(mode));
    expect(report).toMatchObject({ code: 0, findings: [], fuzz: { doubts: [] } });
  });
});
