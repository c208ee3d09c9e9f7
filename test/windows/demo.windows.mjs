import { join } from "node:path";
import { expect, test } from "vitest";
import { bare } from "../agent/harness.mjs";
import { project, repository } from "../harness.mjs";

test("the demo passes, with the snapshot and the recording that were made on Linux", async () => {
  const { code, tests, findings } = await project().report(["run", join(repository, "examples/reference")], {
    env: bare,
  });
  expect(tests.filter(({ status }) => status !== "passed")).toEqual([]);
  expect([code, findings.map(({ rule }) => rule)]).toEqual([0, ["no-exit"]]);
});
