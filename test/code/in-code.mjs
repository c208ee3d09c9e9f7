import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { marked } from "../docs/manual.mjs";
import { fixture, fixturePath, project, repository } from "../harness.mjs";

const read = (path) => readFileSync(path, "utf8");

/** The blocks of the guide that are marked as `kind`. */
export const guideBlocks = (kind, page = "docs/reference/code.md") => marked(page, kind);

/** The servers that the guide and the specs use. */
export const servers = {
  "server.js": read(fixturePath("sdk-v2-server.mjs")),
  "stdio.js": `import ${JSON.stringify(fixturePath("server/main.mjs"))};`,
};

/** A project that finds this checkout as `wiretrial`, and its packages as its own. */
export function linkedProject(files) {
  const folder = project({ "package.json": { type: "module" }, ...servers, ...files });
  mkdirSync(folder.path("node_modules"));
  for (const name of readdirSync(join(repository, "node_modules")).filter((each) => !each.startsWith("."))) {
    symlinkSync(join(repository, "node_modules", name), folder.path("node_modules", name));
  }
  symlinkSync(repository, folder.path("node_modules/wiretrial"));
  return folder;
}

export const env = { FIXTURE_COMMAND: JSON.stringify(fixture()), NO_COLOR: "1" };

/** What must hold on every version of Vitest. `prepare` gives a project with some files, and `node` runs Vitest in it. */
export function describeVitest(title, prepare, node = process.execPath) {
  describe(title, () => {
    let folder;
    let results;
    const named = (name) => results.find(({ title }) => title === name);
    beforeAll(async () => {
      const specs = Object.fromEntries(
        ["passing", "failing"].map((name) => [`${name}.spec.mjs`, read(fixturePath(`in-code/${name}.spec.mjs`))]),
      );
      folder = await prepare({ ...specs, "guide.test.ts": guideBlocks("test")[0] });
      // The package is left to Node, as an installed one is.
      folder.write(
        "vitest.config.mjs",
        "export default { test: { testTimeout: 60000, maxWorkers: 2, server: { deps: { external: [/dist/] } } } };",
      );
      const { stderr } = await folder.run(
        ["node_modules/vitest/vitest.mjs", "run", "--reporter=json", "--outputFile=results.json"],
        { program: [node], env },
      );
      expect(stderr).not.toContain("Unhandled");
      results = JSON.parse(folder.read("results.json")).testResults.flatMap(({ name, message, assertionResults }) =>
        message
          ? [{ title: message, status: "broken" }]
          : assertionResults.map((each) => ({
              ...each,
              mustFail: name.includes("failing"),
              error: each.failureMessages.join("\n"),
            })),
      );
    });

    test("what should pass passes, and what should fail fails", () => {
      const odd = results.filter(({ status, mustFail }) => status !== (mustFail ? "failed" : "passed"));
      expect(odd.map(({ title, status, error }) => `${title} ${status}${error}`)).toEqual([
        "SDK 1.x, as JSON [2026-07-28] skipped",
        "is skipped skipped",
      ]);
      expect(results).toHaveLength(39);
    });

    test.for([
      [
        "an ignored error",
        /expected success, got an error result: "out of stock".*sent +fail .*stderr +no rows.*kept +\.wiretrial\/tests\/an-ignored-error-/s,
      ],
      ["a banner", /stdout-noise: .*"Fixture server v1 is ready".*kept /s],
      ["a swallowed fault", /output-schema: .*sum must be number/],
      ["a plain assertion", /to deeply equal.*kept +\.wiretrial\/tests\/a-plain-assertion-/s],
      ["a timeout", /pending .*kept +\.wiretrial\/tests\/a-timeout-/s],
      ["a forgotten await", /still waiting.*Put `await` before the call/s],
      ["a caught failure to start", /cannot start "no-such-program"/],
      ["a secret in an assertion", /expected '\[redacted: secrets\[0\]\]' to be 'no'/],
      ["one bad call of two", /the calls were rejected,fulfilled/],
      ["a factory that throws", /`server.create` threw: no database/],
      ["a factory that returns no server", /returned an object with the keys \[server\], not a server/],
      ["a reply that is no JSON", /cannot be written as JSON: .*BigInt/],
    ])("%s explains itself", ([name, says]) => {
      expect(named(name).error).toMatch(says);
    });

    test("a fault that shows at the end of a test is reported once", () => {
      expect(named("a banner").failureMessages).toHaveLength(1);
    });

    test("the stack starts at the user's line", () => {
      const line =
        folder
          .read("failing.spec.mjs")
          .split("\n")
          .findIndex((text) => text.includes("the line of the ignored error")) + 1;
      expect(/^ +at .*/m.exec(named("an ignored error").error)[0]).toContain(`failing.spec.mjs:${line}:`);
    });

    test("only failures and requests keep a folder, named after their test, and no process is left", () => {
      const kept = folder
        .list(".wiretrial/tests")
        .map((name) => JSON.parse(folder.read(`.wiretrial/tests/${name}/.test-info.json`)));
      const failing = results.filter(({ mustFail }) => mustFail).map(({ title }) => title);
      expect(kept.map(({ testName }) => testName).sort()).toEqual([...failing, "keeps its folder on request"].sort());
      expect(kept.find(({ testName }) => testName === "an ignored error").describe).toBe("Orders");
      expect(folder.survivors()).toEqual([]);
    });

    test("the workers write one log each, and one report together", () => {
      const [run, other] = folder.list(".wiretrial/runs");
      expect([
        folder.list(`.wiretrial/runs/${run}`).filter((name) => name.startsWith("events-")).length,
        other,
      ]).toEqual([3, undefined]);
      expect(JSON.parse(folder.read(`.wiretrial/runs/${run}/report.json`)).counts).toEqual({
        passed: 24,
        failed: 9,
        errored: 4,
        skipped: 2,
      });
    });

    test("a faulty server gives the same findings through Vitest, a suite and connect()", async () => {
      const server = { command: fixture("output-schema", "banner", "progress-back") };
      const findingsOf = (where, name) => {
        const events = where.events();
        const { id } = events.find((each) => each.type === "test-end" && each.name === name);
        return events.flatMap(({ test, finding }) =>
          finding && test === id ? `${finding.rule} ${finding.subject} ${finding.message}` : [],
        );
      };
      const suite = project({
        "a.mcp.json": { tests: [{ name: "a", server, tool: "add", arguments: { a: 1, b: 2 } }] },
      });
      const script = linkedProject({
        "a.js": `import { connect } from "wiretrial";\nconst mcp = await connect(${JSON.stringify({ server })});\nawait mcp.callTool("add", { a: 1, b: 2 }).catch(() => {});`,
      });
      await Promise.all([suite.run(["run"]), script.run(["a.js"], { program: [node] })]);
      const expected = findingsOf(suite, "a");
      expect(expected).toHaveLength(3);
      expect([findingsOf(folder, "several faults"), findingsOf(script, "a.js")]).toEqual([expected, expected]);
    });
  });
}
