import { expect, test } from "vitest";
import { checkOverHttp } from "../scripted.mjs";

test("a server that allows one stream for each session draws no finding", async () => {
  expect(await checkOverHttp({})).toMatchObject({ findings: [], code: 0 });
});

test("a refusal of a session's first GET is reported", async () => {
  const { findings } = await checkOverHttp({ getStatus: 409 });
  expect(findings).toMatchObject([{ rule: "http-response", message: "GET returns 409, not a stream or 405" }]);
});
