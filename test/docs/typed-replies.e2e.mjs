import { expect, test } from "vitest";
import { linkedProject } from "../code/in-code.mjs";
import { marked } from "./manual.mjs";

const block = (mark) => marked("docs/guides/typed-replies.md", mark)[0];
const tests = ["test", "parse", "expect"].map(block).join("\n");
const PROGRAMS = { tsc: "node_modules/typescript/bin/tsc", vitest: "node_modules/vitest/vitest.mjs" };

/** Runs a line of the guide in the guide's project, with some more files. */
function follow(line, files, ...flags) {
  const folder = linkedProject({
    "tsconfig.json": {
      compilerOptions: { module: "nodenext", strict: true, skipLibCheck: true, types: ["node"] },
      include: ["src", "test"],
    },
    "vitest.config.mjs":
      "export default { test: { testTimeout: 60000, maxWorkers: 1, server: { deps: { external: [/dist/] } } } };",
    "src/server.ts": block("server"),
    "test/orders.test.ts": tests,
    ...files,
  });
  const [, program, ...args] = line.split(" ");
  return folder.run([PROGRAMS[program], ...args, ...flags], { program: [process.execPath] });
}

const [typeCheck, run] = block("check").trim().split("\n");

test.concurrent("the examples compile, and a mistyped field does not", async () => {
  const { stdout } = await follow(typeCheck, { "test/typo.ts": block("test").replace("data.id", "data.orderId") });
  expect(stdout.replace(/\(\d+,\d+\)/, "")).toBe(`test/typo.ts: ${block("typo")}`);
});

test.concurrent("the examples pass, and only those that validate see a reply of the wrong type", async () => {
  const wrong = {
    "wrong/src/server.ts": block("server").replace("total: 25", 'total: "25"'),
    "wrong/test/orders.test.ts": tests,
  };
  const { stdout } = await follow(run, wrong, "--reporter=json");
  const outcomes = JSON.parse(stdout).testResults.map(({ name, assertionResults }) => [
    name.includes("/wrong/") ? "wrong" : "right",
    assertionResults.map(({ status, failureMessages }) => failureMessages[0] ?? status),
  ]);
  expect(Object.fromEntries(outcomes)).toEqual({
    right: ["passed", "passed", "passed"],
    wrong: [
      "passed",
      expect.stringContaining("expected number"),
      expect.stringContaining('got the string "25" (at data.total)'),
    ],
  });
});
