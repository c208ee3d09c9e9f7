import { readFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import { describe, test } from "vitest";
import { parse } from "yaml";
import { fixture, fixturePath, httpFixture, project } from "../harness.mjs";

const sdk = ["node", fixturePath("sdk-v2.mjs")];
const configured = (config = {}, files = {}) =>
  project({
    "wiretrial.yaml": { server: { command: fixture(), env: { FIXTURE_RECEIVED: "${root}/received" } }, ...config },
    ...files,
  });
const callsSent = (folder) =>
  folder.list(".").includes("received") ? folder.read("received").split('"tools/call"').length - 1 : 0;
const replying = (result) => ["call", "reply", `result:=${JSON.stringify(result)}`];
const terminal = (typed = "") => {
  const input = Object.assign(new PassThrough(), { isTTY: true });
  input.write(typed);
  return input;
};

describe.concurrent("call", () => {
  test("with no tool shows what the server offers, and runs nothing", async ({ expect }) => {
    const { code, stdout } = await project().run(["call", "--", ...sdk]);
    expect(code).toBe(0);
    expect(stdout).toContain("  add  The add tool.\n      a  number, required\n");
    expect(stdout).toMatch(/Resources.*\n {2}note:\/\/one[\s\S]*Prompts.*\n {2}visit.*\n +city +string, required/);
    const folder = configured();
    expect(JSON.parse((await folder.run(["call", "--json"])).stdout).tools[0]).toMatchObject({ name: "echo" });
    expect(callsSent(folder)).toBe(0);
  });

  test.for([
    [["add", "a=1", "b=2"], '{\n  "sum": 3\n}\n', /^5 tokens\n$/],
    [["work"], "done\n", /^progress 1\n1 token\n$/],
    [["--resource", "note://one"], "first\n", /token/],
    [["--prompt", "visit", "city=007"], "user:\nVisit 007\n", /token/],
    [["route", "region=${unknown}", "--protocol", "2026-07-28"], "${unknown}\n", /token/],
  ])("%j prints its reply, and the rest on stderr", async ([words, stdout, stderr], { expect }) => {
    expect(await project().run(["call", ...words, "--", ...sdk])).toEqual({
      code: 0,
      stdout,
      stderr: expect.stringMatching(stderr),
    });
  });

  test("--json prints only the result, and numbers keep their digits", async ({ expect }) => {
    const { stdout, stderr } = await configured().run(["call", "add", "a=1", "b=2", "--json"]);
    expect([JSON.parse(stdout).structuredContent, stderr]).toEqual([{ sum: 3 }, ""]);
    expect((await configured().run(["call", "echo", 'text={"id":12345678901234567891}'])).stdout).toContain(
      '"id": 12345678901234567891',
    );
  });

  test("saves an image under a name of its own, and keeps escapes from the terminal", async ({ expect }) => {
    const folder = configured();
    const bytes = Buffer.from([0x89, 0x50, 0, 0xff]);
    const content = [
      { type: "text", text: "a\tb\r\n\x1b[2Jc" },
      ...["image/png", "image/../../x.sh"].map((mimeType) => ({
        type: "image",
        mimeType,
        data: bytes.toString("base64"),
      })),
    ];
    const { stdout } = await folder.run(replying({ content }));
    expect(stdout).toMatch(/^a\tb\n\\u001b\[2Jc\n\[image\/png, 4 bytes: \S+\.png\]\n.*files\/\w+\.bin\]\n$/);
    expect(readFileSync(folder.path(/\S+\.png/.exec(stdout)[0]))).toEqual(bytes);
  });

  test.for([
    [["fail", "message=Sold out"], [], "Sold out"],
    [["reply", 'error:={"code":-32000,"message":"Sold out"}', "--json"], [], '"code": -32000'],
    [["add", "a=1", "b=2"], ["output-schema"], '"sum": "3"'],
    [["add", "a=1", "b=2"], ["crash"], ""],
  ])("%j with the faults %j is exit 1", async ([words, faults, printed], { expect }) => {
    const result = await project().run(["call", ...words, "--", ...fixture(...faults)]);
    expect(result).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(printed),
      stderr: expect.stringContaining(faults[0] ?? "Sold out"),
    });
  });

  test.for([
    [["ad", "a=1"], 'Did you mean "add"?'],
    [["echo", "txet=a"], 'Did you mean "text"?'],
    [["add", "a=one"], "takes number"],
    [["data", 'value:={"a"'], "broken JSON"],
    [["--prompt", "nothing"], 'lists no prompt "nothing"'],
    [["count", "--protocol", "all"], "one revision"],
    [["count", "--save", "wiretrial.yaml"], "is not a suite"],
    [["count", "--save", "broken.mcp.yaml"], "broken.mcp.yaml:"],
    [["count", "--save", "wiretrial.yaml/a.mcp.yaml"], "is not a folder"],
    [["count", "--save", "notes.txt"], "not a YAML file name"],
  ])("%j is exit 2, with nothing sent and nothing changed", async ([words, said], { expect }) => {
    const folder = configured({}, { "broken.mcp.yaml": "tests: [" });
    const files = () => ["wiretrial.yaml", "broken.mcp.yaml"].map(folder.read);
    const before = files();
    const result = await folder.run(["call", "--save", "a.mcp.yaml", ...words]);
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(said) });
    expect([callsSent(folder), files(), folder.list(".").includes("a.mcp.yaml"), folder.survivors()]).toEqual([
      0,
      before,
      false,
      [],
    ]);
  });

  test("uses the config's workspace, set-up, backends and callers", async ({ expect }) => {
    const config = {
      workspace: "template",
      setup: [{ tool: "count" }],
      backends: { api: [{ reply: { text: "stubbed" } }] },
      callers: { guest: { env: { FIXTURE_SHOWN: "a guest" } } },
    };
    const folder = configured(config, { "template/a.txt": "" });
    const printed = async (...words) => (await folder.run(["call", ...words, "--save", "a.mcp.yaml"])).stdout;
    expect(await printed("count")).toContain('"count": 2');
    expect(await printed("fetch", "url=${backend.api}/a")).toContain("stubbed");
    expect(await printed("show", "--as", "guest")).toBe("a guest\n");
    expect(await printed("echo", "text=${workspace}/a.txt")).toMatch(/workspace\/a.txt/);
    expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 4 } });
  });

  test("--save calls once, and its tests pass on the server and fail on a wrong one", async ({ expect }) => {
    const folder = configured();
    const lines = [
      ["add", "a=1", "b=2"],
      ["clock"],
      ["count"],
      ["count"],
      ["fail", "message=Sold out"],
      ["echo", "text=${x}"],
      ["gone", "--unlisted"],
    ];
    for (const words of lines) await folder.run(["call", ...words, "--save", "tests/a.mcp.yaml"]);
    expect(callsSent(folder)).toBe(lines.length);
    const [adds, clock] = parse(folder.read("tests/a.mcp.yaml")).tests;
    expect([adds, clock.expect]).toEqual([
      { name: "calls add", tool: "add", arguments: { a: 1, b: 2 }, expect: { data: { sum: 3 } } },
      { text: { $contains: "It is" } },
    ]);
    expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: lines.length } });
    expect(await folder.report(["run", "--", ...fixture("wrong-sum")])).toMatchObject({
      code: 1,
      counts: { failed: 1 },
    });
  });

  test("--save writes the server of the command line, and later takes it from the suite", async ({ expect }) => {
    const folder = project();
    const { command, url } = httpFixture();
    await folder.run(["call", "count", "--save", "a.mcp.yaml", "--url", url, "--", ...command]);
    expect(await folder.run(["call", "clock", "--save", "a.mcp.yaml"])).toMatchObject({ code: 0 });
    await folder.run(["call", "route", "region=north", "--save", "a.mcp.yaml", "--", ...sdk]);
    expect(await folder.report(["run"])).toMatchObject({ code: 0, counts: { passed: 3 } });
  });

  test("a password is neither printed nor stored, but a `key` is data", async ({ expect }) => {
    const folder = project();
    const server = ["--save", "a.mcp.yaml", "--unlisted", "--", ...fixture()];
    const secret = await folder.run(["call", "data", 'value:={"password":"hunter2"}', ...server]);
    expect(JSON.stringify([secret, folder.events(), folder.read("a.mcp.yaml")])).not.toContain("hunter2");
    expect((await folder.run(["call", "echo", "key=greeting-1", "text=greeting-1", ...server])).stdout).toBe(
      "greeting-1\n",
    );
    expect(await folder.run(["run"], { env: { PASSWORD: "another-1" } })).toMatchObject({ code: 0 });
  });

  test.for(["2025-11-25", "2026-07-28"])(
    "at a terminal in %s, asks the server's question, and saves the answer",
    async (revision, { expect }) => {
      const folder = project();
      const input = terminal("\nTester\n");
      const words = ["call", "greet", "--protocol", revision, "--save", "a.mcp.yaml", "--", ...sdk];
      const result = await folder.run(words, { input });
      expect(result).toMatchObject({
        code: 0,
        stdout: "hello, Tester\n",
        stderr: expect.stringMatching(/Who are you\?[\s\S]*is required/),
      });
      expect(await folder.run(["run"])).toMatchObject({ code: 0 });
    },
  );

  test("a call that gets no reply is not saved", async ({ expect }) => {
    const folder = project();
    const result = await folder.run(["call", "add", "a=1", "b=2", "--save", "a.mcp.yaml", "--", ...fixture("crash")]);
    expect([result.code, result.stderr, folder.list(".").includes("a.mcp.yaml")]).toEqual([
      1,
      expect.stringContaining("nothing was saved"),
      false,
    ]);
  });

  test("a question can be declined, and is not invited without a terminal", async ({ expect }) => {
    const folder = configured();
    await folder.run(["call", "greet"], { input: terminal("/decline\n") });
    expect(folder.read("received")).toContain('"action":"decline"');
    expect((await folder.run(["call", "greet"])).stdout).toBe("hello, stranger\n");
  });
});
