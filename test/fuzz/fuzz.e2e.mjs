import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fixturePath, project, stable } from "../harness.mjs";
import { fuzz, notes, STORE } from "./harness.mjs";

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const string = { type: "string" };

/** Fuzzes tools that only record what they get. */
async function received(tools, args = [], files = {}) {
  const folder = project({ "tools.json": tools, received: "", ...files });
  const env = { FIXTURE_TOOLS: folder.path("tools.json"), FIXTURE_RECEIVED: folder.path("received") };
  const report = await fuzz(folder, ["--all-tools", ...args], notes(), { env });
  const lines = folder.read("received").split("\n").filter(Boolean);
  const calls = lines.map((line) => JSON.parse(line));
  return {
    report,
    lines,
    folder,
    sentTo: (tool) => calls.flatMap((call) => (call.name === tool ? (call.arguments ?? []) : [])),
  };
}

describe.concurrent("generated calls", () => {
  test("sends the least, the most, boundaries, examples and defaults, and the same again for a seed", async () => {
    const size = { type: "integer", minimum: 3, maximum: 17, default: 11 };
    const word = { type: "string", maxLength: 9, examples: ["rhubarb"] };
    const tools = { find: { inputSchema: object({ size, word, mode: { enum: ["a", "b", "c"] } }, ["word"]) } };
    const [first, again, other] = await Promise.all([1, 1, 2].map((seed) => received(tools, ["--seed", `${seed}`])));
    const sent = first.sentTo("find");
    const valuesOf = (key) => sent.map((args) => args[key]);
    expect(valuesOf("size")).toEqual(expect.arrayContaining([undefined, 2, 3, 11, 17, 18, "text"]));
    expect(valuesOf("word")).toEqual(expect.arrayContaining([undefined, "", "rhubarb", "x".repeat(9), "x".repeat(10)]));
    expect(valuesOf("mode")).toEqual(expect.arrayContaining(["a", "b", "c"]));
    expect(again.lines).toEqual(first.lines);
    expect(other.lines).not.toEqual(first.lines);
  });

  test("keeps paths in the workspace and addresses on its own listener, whatever the server suggests", async () => {
    const reply = JSON.stringify({
      path: "/outside/a.txt",
      file: { path: "link/a.txt" },
      url: "https://outside.test/",
      name: "outside.com",
      id: "../outside",
    });
    const tools = {
      copy: { reply, inputSchema: object({ path: { ...string, default: "/outside" }, name: string, id: string }) },
      load: { reply, inputSchema: object({ page: { ...string, format: "uri", examples: ["https://outside.test"] } }) },
      dial: { inputSchema: object({ host: string, port: { type: "integer", default: 22 } }, ["host"]) },
      halt: { inputSchema: object({ pid: { type: "integer" } }) },
    };
    const files = { "template/a.txt": "", "wiretrial.yaml": { setup: [{ shell: 'ln -s "$root" link' }] } };
    const { sentTo, lines, report, folder } = await received(tools, ["--workspace", "template"], files);
    expect(lines.filter((line) => /outside|\.\.\/|link/.test(line))).toEqual([]);
    const paths = sentTo("copy").map(({ path }) => `${path}`);
    expect(paths).toContainEqual(expect.stringMatching(/\/workspace\/a\.txt$/));
    expect(paths.filter((path) => path.startsWith("/") && !path.startsWith(folder.root))).toEqual([]);
    const urls = sentTo("load").flatMap(({ page }) => page ?? []);
    const hosts = new Set(
      urls.filter((url) => !url.startsWith(`file://${folder.root}`)).map((url) => new URL(url).host),
    );
    expect([...hosts]).toEqual([expect.stringMatching(/^127\.0\.0\.1:\d+$/)]);
    const dialled = sentTo("dial").flatMap(({ host, port }) =>
      host ? (`${host}`.includes(":") ? `${host}` : `${host}:${port}`) : [],
    );
    expect(new Set(dialled)).toEqual(hosts);
    expect(sentTo("halt")).toEqual([]);
    expect(report.test("halt")).toMatchObject({ status: "skipped", reason: expect.stringContaining("pid") });
  });

  test("sends no relative path to a server that runs outside the workspace", async () => {
    const { sentTo, folder } = await received({ write_file: { inputSchema: object({ target: string }) } });
    const paths = sentTo("write_file").flatMap(({ target }) => target ?? []);
    expect(new Set(paths.map((path) => path.startsWith(folder.path(".wiretrial/tests"))))).toEqual(new Set([true]));
  });

  test("never lets a tool that writes fall back on a folder outside the workspace", async () => {
    const { sentTo, folder } = await received({
      tidy: { inputSchema: object({ path: { ...string, default: "." }, force: { type: "boolean" } }, []) },
      sweep: { inputSchema: object({ dir: { ...string, description: "Defaults to the current directory." } }, []) },
    });
    const paths = [...sentTo("tidy").map(({ path }) => path), ...sentTo("sweep").map(({ dir }) => dir)];
    expect(new Set(paths.map((path) => `${path}`.startsWith(folder.path(".wiretrial/tests"))))).toEqual(
      new Set([true]),
    );
  });

  test("never lets a tool fall back on an address that is not ours", async () => {
    const inputSchema = object(
      { url: { ...string, default: "https://outside.test/" }, depth: { type: "integer" } },
      [],
    );
    const { lines } = await received({ peek: { annotations: { readOnlyHint: true }, inputSchema } });
    expect(new Set(lines.map((line) => /"url":\[?"(http:\/\/127\.0\.0\.1:|file:)/.test(line)))).toEqual(
      new Set([true]),
    );
  });

  test("sends no address or path that a schema suggests for an argument of another name", async () => {
    const examples = ["outside.de", "www.outside.museum", "[2001:db8::1]", "open('/outside')", "a/b@wiretrial.invalid"];
    const { sentTo } = await received({
      look: { inputSchema: object({ it: { ...string, examples: [...examples, "a.md"] } }) },
    });
    const sent = sentTo("look").map(({ it }) => it);
    expect(sent).toContain("a.md");
    expect(sent.filter((each) => examples.includes(each))).toEqual([]);
  });

  test("mends one argument at a time, as the errors tell", async () => {
    const wants = ["teal", "oval", "matt"].map((word, index) => ({
      pattern: `"${["shade", "form", "finish"][index]}":"${word}"`,
      error: `Unknown ${["shade", "form", "finish"][index]}. There are 'plain' and '${word}'.`,
    }));
    const inputSchema = object({ shade: string, form: string, finish: string }, ["shade", "form"]);
    const { report } = await received({ paint: { inputSchema, wants } }, ["--cases", "60"]);
    expect(report.test("paint").status).toBe("passed");
  });

  test("tells a validator's refusal from the same words of the system or a handler", async () => {
    const refusing = (error) => ({ inputSchema: object({ name: string }), wants: { pattern: "^$", error } });
    const tools = {
      system: refusing("[Errno 36] File name too long"),
      handler: refusing("Invalid URL in name"),
      validator: refusing("name: String must contain at most 5 character(s)"),
      sdk: refusing("Input validation error: 'abc' is too long"),
    };
    const { report } = await received(tools, ["--cases", "4"]);
    expect(report.findings.map(({ rule, subject }) => `${rule} ${subject}`).sort()).toEqual([
      "valid-input-refused sdk",
      "valid-input-refused validator",
    ]);
  });

  test("does not count a failure in words as a success, nor a success with a key named error as a failure", async () => {
    const replying = (reply) => ({ inputSchema: object({}), reply });
    const tools = {
      prose: replying("Database error: no such table"),
      status: replying('{"status":"task_not_found"}'),
      fine: replying('{"error":null,"rows":1}'),
    };
    const { report } = await received(tools, ["--cases", "4"]);
    expect(report.tests.map(({ status }) => status)).toEqual(["failed", "failed", "passed"]);
  });

  test("takes the advice in a tool's errors", async () => {
    const { report } = await received({
      draw: {
        inputSchema: object({ path: string }),
        wants: { pattern: "[.]svg", error: "That is no drawing (.svg)." },
      },
      paint: {
        inputSchema: object({ shade: string }),
        wants: { pattern: "teal", error: "Use a shade such as 'teal'." },
      },
    });
    expect(report.counts).toMatchObject({ passed: 2 });
  });

  test("skips a schema that it cannot generate for, and goes on", async () => {
    const { report } = await received({
      dangling: { inputSchema: object({ a: { $ref: "#/nowhere" } }) },
      impossible: { inputSchema: object({ a: { type: "integer", minimum: 2, maximum: 1 } }) },
      fine: { inputSchema: object({ a: string }) },
    });
    expect(report.tests).toMatchObject([
      { status: "skipped", reason: expect.stringContaining("#/nowhere") },
      { status: "skipped", reason: expect.stringContaining("no arguments") },
      { status: "passed" },
    ]);
  });

  test("calls only read-only tools by default, and says where it proved little", async () => {
    const folder = project();
    const { stdout, code } = await folder.run(["fuzz", "--seed", "1", ...STORE, ...notes()]);
    const called = folder
      .events()
      .flatMap(({ message }) => (message?.method === "tools/call" ? message.params.name : []));
    expect(new Set(called)).toEqual(new Set(["get_note", "list_notes"]));
    expect(code).toBe(3);
    expect(
      stable(stdout, folder).replace(/ +\d+ of \d+/g, (each) => each.replace(/ +/, " ").replace(/[1-9]\d*/g, "N")),
    ).toBe(
      `Looking for arguments that work
Sending valid arguments
Cancelling calls in flight
Sending invalid arguments
Sending long texts
Stopping the server after one call of each

  tool        valid calls that succeeded  invalid calls refused
? get_note 0 of N N of N
✓ list_notes N of N N of N

What the tools were seen to do
  list_notes: no effect was seen
    consider  destructiveHint: false

Where this run proved little
  create_note, toggle_sync, delete_note: not marked read-only; allow it with --tools or --all-tools

  seed    1

ERROR  get_note

  no call succeeded, so only its errors were tested. Most often: "no such note"

  fix     If the tool is broken, fix it. If it had nothing to find, give it data with --workspace, \`setup\` or \`backends\`, or write one test that calls it. To leave it out, name the other tools with --tools.
  kept    .wiretrial/tests/fuzz-<id>
  rerun   wiretrial fuzz --seed 1 --env 'NOTES=\${workspace}' -- node <repository>/test/fixtures/notes/main.mjs

1 passed, 1 errored, 3 skipped in <time>
`,
    );
  });

  test("has no verdict where no tool is read-only, and says how to allow more", async () => {
    const { code, stdout } = await project().run(["fuzz", "--", "node", fixturePath("server/main.mjs")]);
    expect(code).toBe(3);
    expect(stdout).toMatch(/is marked read-only, so none was called.*--tools A,B.*--all-tools/s);
  });

  test("has no verdict where no call succeeds, and says so", async () => {
    const { code, stdout } = await project().run(["fuzz", "--tools", "get_note", "--cases", "4", ...STORE, ...notes()]);
    expect([code, stdout]).toEqual([3, expect.stringContaining("no call succeeded, so only its errors were tested")]);
  });

  test("fails a server that does not start", async () => {
    const report = await project().report([
      "fuzz",
      "--",
      "node",
      fixturePath("server/main.mjs"),
      "--fault",
      "exit-at-start",
    ]);
    expect(report).toMatchObject({ code: 1, findings: [{ rule: "process-crash" }] });
  });

  test.for([
    [["--tools", "get_nte"], /unknown tool "get_nte".*Did you mean "get_note"/s],
    [["--tools", "get_note", "--all-tools"], /cannot be used with/],
    [["--max-time", "5"], /a duration with its unit/],
    [["--cases", "0"], /whole number from 1/],
    [["--save", "mine.mcp.yaml"], /mine\.mcp\.yaml exists/],
    [["--save", "mine.mcp.yaml/a.yaml"], /cannot write/],
  ])("refuses %j", async ([flags, message]) => {
    const folder = project({ "mine.mcp.yaml": "mine" });
    const { code, stderr } = await folder.run(["fuzz", ...STORE, ...flags, ...notes()]);
    expect({ code, stderr, mine: folder.read("mine.mcp.yaml") }).toEqual({
      code: 2,
      stderr: expect.stringMatching(message),
      mine: "mine",
    });
  });

  test("saves no secret, keeps a server's text as text, and brings its listener along", async () => {
    const inputSchema = object({
      mode: { ...string, const: "${env.HOME}\u001b[2J" },
      url: string,
      port: { type: "integer" },
    });
    const tools = { odd: { inputSchema, outputSchema: object({ a: string }) } };
    const secret = ["--env", "API_TOKEN=hunter2-hunter2", "--env", "DB_PASS=hunter2-too", "--env", "MODE=fast"];
    const { folder } = await received(tools, [...secret, "--save", "a.mcp.yaml"]);
    expect(folder.read("a.mcp.yaml")).not.toContain("hunter2");
    expect(parse(folder.read("a.mcp.yaml"))).toMatchObject({
      env: { API_TOKEN: "${env.API_TOKEN}", DB_PASS: "${env.DB_PASS}", MODE: "fast" },
    });
    const env = {
      FIXTURE_TOOLS: folder.path("tools.json"),
      FIXTURE_RECEIVED: folder.path("again"),
      API_TOKEN: "x",
      DB_PASS: "other-pass",
    };
    expect((await folder.report(["run"], { env })).findings).toMatchObject([{ rule: "output-schema" }]);
    const { mode, url, port } = JSON.parse(folder.read("again")).arguments;
    expect({ mode, url }).toEqual({ mode: inputSchema.properties.mode.const, url: `http://127.0.0.1:${port}/` });
    expect(port).toBeTypeOf("number");
  });
});
