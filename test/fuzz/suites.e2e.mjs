import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fixturePath, project } from "../harness.mjs";
import { describedProject, object, reading } from "./described.mjs";

const string = { type: "string" };
const REFUSE = { text: "no", isError: true };
/** A tool that works only with a word that nothing suggests. */
const needing = (word, schema, ...more) => reading(schema, ...more, { when: word }, REFUSE);
const writing = ({ annotations, ...tool }) => tool;
const shelf = (more = {}) => object({ shelf: string, ...more }, ["shelf"]);
const look = (args = { shelf: "teal" }) => ({ name: "looks", tool: "look", arguments: args });

describe.concurrent("fuzz and the suites", () => {
  test("changes the calls of a suite, and tries their values on the other tools", async () => {
    const limit = { type: "integer", minimum: 1, maximum: 7 };
    const folder = describedProject({ look: needing("teal", shelf({ limit })), count: needing("teal", shelf()) });
    folder.write("a.mcp.yaml", { vars: { colour: "teal" }, tests: [look({ shelf: "${colour}" })] });
    expect(await folder.fuzz("--cases", "30")).toMatchObject({ code: 0, counts: { passed: 2 } });
    expect(folder.sentTo("look")).toContainEqual({ shelf: "teal", limit: 7 });
    expect(await folder.fuzz("--cases", "6", "--no-suites")).toMatchObject({ code: 3, counts: { errored: 2 } });
  });

  test("takes no call that is not allowed, is expected to fail, or is skipped, and no value that is not safe", async () => {
    const folder = describedProject({
      look: needing("teal", shelf({ url: string, path: string })),
      wipe: writing(reading(shelf())),
    });
    const wipe = { tool: "wipe", arguments: { shelf: "all" } };
    const outside = { shelf: "teal", url: "https://outside.test/", path: "/outside/a.txt" };
    folder.write("a.mcp.yaml", {
      tests: [
        { name: "wipes", steps: [wipe, { shell: 'touch "$root/ran"' }, { tool: "look", arguments: outside }] },
        { ...look({ shelf: "wrong" }), name: "refuses", expect: { error: true } },
        { ...look({ shelf: "later" }), name: "later", skip: "not yet" },
      ],
    });
    expect((await folder.fuzz("--cases", "6")).test("look").status).toBe("passed");
    expect(folder.read("received")).not.toMatch(/wipe|outside|wrong|later/);
    expect(folder.list(".")).not.toContain("ran");
  });

  test.for([
    ["misses its expectation", { tool: "look", arguments: { shelf: "teal" }, expect: { text: "a scratch copy" } }],
    ["is a command that misses its expectation", { run: "echo live", expect: { text: "scratch" } }],
    ["fuzz leaves out", { list: "tools", expect: { data: [] } }],
  ])("runs no command after a step that %s", async ([, guard]) => {
    const folder = describedProject({ look: needing("teal", shelf()) });
    const { name, ...call } = look();
    folder.write("a.mcp.yaml", { tests: [{ name, steps: [guard, { shell: 'touch "$root/ran"' }, call] }] });
    expect((await folder.fuzz("--cases", "4")).code).toBe(0);
    expect(folder.list(".")).not.toContain("ran");
  });

  test("a tool that checks its input has succeeded when it finds a fault", async () => {
    const folder = describedProject({ check_links: reading(object(), { text: "ERROR: /about is missing" }) });
    expect(await folder.fuzz()).toMatchObject({ code: 0, counts: { passed: 1 } });
  });

  test("runs each tool on the set-up of its test, and saves a test that has that set-up", async () => {
    const folder = describedProject({
      look: needing("teal", shelf()),
      weigh: needing("plum", shelf({ unit: string }), { when: '"unit":""', exit: 9 }),
    });
    const suite = (word, tool) => ({
      setup: [{ shell: `printf ${word}`, capture: { word: { text: ".+" } } }],
      tests: [{ name: "calls", tool, arguments: { shelf: "${word}" } }],
    });
    folder.write("a.mcp.yaml", suite("teal", "look"));
    folder.write("b.mcp.yaml", suite("plum", "weigh"));
    const report = await folder.fuzz("--cases", "20", "--save", "out/found.mcp.yaml");
    expect(report.tests.map(({ name, status }) => `${name} ${status}`).sort()).toEqual(["look passed", "weigh failed"]);
    expect(report.findings[0].sent).toMatch(/^\(after the set-up of b\.mcp\.yaml\)\nweigh .*"unit":""/);
    expect(parse(folder.read("out/found.mcp.yaml")).tests[0].setup).toEqual(suite("plum").setup);
    expect((await folder.report(["run", "out"])).findings).toMatchObject([{ rule: "process-crash" }]);
  });

  test("follows a test's own steps and captures, on the server that only the suite names", async () => {
    const command = ["node", fixturePath("notes/main.mjs"), "--fault", "misfit"];
    const steps = [
      { file: "notes.json", write: [{ id: "k-7", title: "kept" }] },
      { shell: "printf k-7", capture: { id: { text: ".+" } } },
      { tool: "get_note", arguments: { note_id: "${id}" } },
    ];
    const server = { command, env: { NOTES: "${workspace}" } };
    const folder = project({ "a.mcp.yaml": { server, tests: [{ name: "gets", steps }] } });
    const { findings } = await folder.report(["fuzz", "--tools", "get_note", "--cases", "4", "--save", "b.mcp.yaml"]);
    expect(findings).toMatchObject([
      { rule: "output-schema", sent: expect.stringContaining('\nfile: notes.json\nget_note {"note_id":"k-7"}') },
    ]);
    expect((await folder.report(["run", "b.mcp.yaml"])).findings).toMatchObject([{ rule: "output-schema" }]);
  });

  test.for([
    [
      { env: { API: "https://live.test/" } },
      "the set-up of a.mcp.yaml was not used: it may point the server at real data",
    ],
    [{ env: { KEY: "${key}" }, vars: { key: "${env.HOME}" } }, "it may point the server at real data"],
    [{ backends: { "https://live.test": "passthrough" } }, "it may point the server at real data"],
    [{ setup: [{ shell: "exit 1" }] }, "the set-up of a.mcp.yaml was not used: set-up step 1 failed"],
    [{ setp: [] }, 'a.mcp.yaml was not used: unknown key "setp"'],
  ])("goes on without a suite that has %j, and says so", async ([settings, doubt]) => {
    const folder = describedProject({ look: reading(shelf()) });
    folder.write("a.mcp.yaml", { ...settings, tests: [look()] });
    const report = await folder.fuzz("--cases", "2");
    expect(report).toMatchObject({ code: 0, fuzz: { doubts: [expect.stringContaining(doubt)] } });
  });

  test("init writes tests with the values that other tools give, and makes up none", async () => {
    const folder = describedProject({
      list_crates: reading(object(), { text: '{"crates":[{"id":"c-41"}]}' }),
      get_crate: needing("c-41", object({ crate_id: string }, ["crate_id"])),
      greet: reading(object({ person: string }, ["person"])),
    });
    expect((await folder.init()).init).toMatchObject({ failing: [], tools: { tested: 2 } });
    expect(
      parse(folder.read("server.mcp.yaml")).tests.find(({ name }) => name === "calls get_crate").steps,
    ).toMatchObject([
      { tool: "list_crates", capture: { value1: "$.crates[0].id" } },
      { tool: "get_crate", arguments: { crate_id: "${value1}" } },
    ]);
    expect(folder.sentTo("greet")).toEqual([]);
    expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 3, skipped: 1 } });
  });
});
