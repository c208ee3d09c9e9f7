import { mkdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { describe, test } from "vitest";
import { parse } from "yaml";
import { cli, fixture, project, until } from "../harness.mjs";
import { lifeOfAThing } from "./client.mjs";
import { converse, shop, startHost } from "./host.mjs";

const SAVE = ["--save", "a.mcp.yaml", "--"];
const testsIn = (folder) => parse(folder.read("a.mcp.yaml")).tests;
const replay = async (folder, env) => {
  const { code, stdout, stderr } = await folder.run(["run"], { env });
  return code === 0 ? "green" : `${code === 1 ? "red" : "broken"}\n${stdout}${stderr}\n${folder.read("a.mcp.yaml")}`;
};

describe.concurrent("a saved conversation", () => {
  test.for(["data", "prose", "counted"])(
    "with ids in %s replays green, and red on any wrong field",
    async (form, { expect }) => {
      const folder = project();
      expect(await converse(folder, [...SAVE, ...shop(form)], lifeOfAThing)).toMatchObject({ code: 0 });
      expect(testsIn(folder)[0].steps.map((step) => step.arguments?.id ?? step.resource)).toEqual([
        undefined,
        "${id}",
        "shop://items/${id}",
        "${id}",
        "${id}",
      ]);
      expect(await replay(folder, { SHOP_FIRST_ID: 40 })).toBe("green");
      for (const field of ["id", "name", "size", "price", "status"])
        expect(await replay(folder, { SHOP_WRONG: field }), field).toMatch(/^red/);
    },
  );

  test.for(["data", "prose"])("finds an item of a list in %s again", async (form, { expect }) => {
    const folder = project();
    await converse(folder, [...SAVE, ...shop(form)], async ({ open, call, request }) => {
      await open();
      const listed = await call("stock");
      const id = form === "data" ? JSON.parse(listed).items[2].id : listed.split(" ").at(-1);
      await call("remove", { id: form === "data" ? JSON.parse(listed).items[0].id : listed.split(/\s/)[2] });
      await request({ method: "resources/read", params: { uri: `shop://items/${id}` } });
      await call("get", { id });
    });
    expect(await replay(folder, { SHOP_REVERSED: 1 })).toBe("green");
  });

  test("does not capture a value that the schema offers", async ({ expect }) => {
    const folder = project();
    await converse(folder, [...SAVE, ...shop()], async ({ open, call }) => {
      await open();
      await call("stock", { order: JSON.parse(await call("stock")).order });
    });
    expect(testsIn(folder)[0].steps[1].arguments).toEqual({ order: "newest" });
  });

  test("has variables for what the client knew, and captures for what the server issued", async ({ expect }) => {
    const folder = project();
    let token;
    const args = ["--env", "API_KEY=k-0123456789abcdef", ...SAVE, ...shop()];
    const { stderr } = await converse(folder, args, async ({ open, call }) => {
      await open();
      token = JSON.parse(await call("login", { user: "owner", password: "hunter2" })).access_token;
      await call("whoami", { access_token: token });
    });
    const stored = folder.read("a.mcp.yaml") + JSON.stringify(folder.events()) + stderr;
    for (const secret of ["hunter2", token, "k-0123456789abcdef"]) expect(stored).not.toContain(secret);
    expect(folder.read("a.mcp.yaml")).toContain("# Set PASSWORD in the environment");
    expect(await replay(folder, { PASSWORD: "hunter2", API_KEY: "another-key-1" })).toBe("green");
  });

  test("keeps text that looks like a variable, an unknown tool and a JSON-RPC error", async ({ expect }) => {
    const folder = project();
    await converse(
      folder,
      [...SAVE, ...fixture()],
      async ({ open, call, request }) => {
        await open({ elicitation: {} });
        await call("echo", { text: "${HOME} $${x}: no\n\t# \u2028" });
        await call("echo", { text: "a", unknown: 1 });
        await call("clock");
        await call("greet");
        await request({ method: "tools/call", params: { name: "missing" } });
        await request({
          method: "tools/call",
          params: { name: "reply", arguments: { error: { code: -32000, message: "Sold out" } } },
        });
      },
      { answer: () => ({ action: "accept", content: { name: "Tester" } }) },
    );
    const { steps } = testsIn(folder)[0];
    expect(steps[3]).toMatchObject({
      answer: [{ elicitation: { content: { name: "Tester" } } }],
      expect: { text: "hello, Tester" },
    });
    expect(steps[5].expect).toEqual({ error: { code: -32000 }, text: "Sold out" });
    expect(await replay(folder)).toBe("green");
  });

  test("of any arguments and replies is a valid suite that sends the same again, and passes", async ({ expect }) => {
    const awkward = fc.constantFrom(
      "${a}",
      "$",
      "$ref",
      "<<",
      "__proto__",
      "no",
      "a: b",
      "1e3",
      "",
      "id",
      "\ud800",
      "2026-01-02",
      "k3j9x2ab",
    );
    const text = fc.oneof(awkward, fc.string(), fc.string({ unit: "binary" }));
    const scalar = fc.oneof(text, fc.integer(), fc.boolean(), fc.constantFrom(null, 0.5));
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        scalar,
        fc.array(tie("value"), { maxLength: 6 }),
        fc.dictionary(text, tie("value"), { maxKeys: 4 }),
      ),
    }));
    const folder = project();
    const calls = fc
      .sample(value, { seed: 1, numRuns: 300 })
      .map((each) => (typeof each === "string" ? ["echo", { text: each }] : ["data", { value: each }]));
    const server = ["--env", "FIXTURE_RECEIVED=${root}/received", ...SAVE, ...fixture()];
    const { code, stderr } = await converse(folder, server, async ({ open, call }) => {
      await open();
      for (const [name, args] of calls) await call(name, args);
      await call("data", { value: 2 ** 60 });
    });
    expect([code, stderr]).toEqual([
      0,
      expect.stringMatching(/left out of a.mcp.yaml, since it has a number[\s\S]*saved 300 calls/),
    ]);
    rmSync(folder.path("received"));
    expect(await replay(folder)).toBe("green");
    const sent = folder
      .read("received")
      .trim()
      .split("\n")
      .map(JSON.parse)
      .filter(({ method }) => method === "tools/call");
    expect(sent.map(({ params }) => JSON.stringify(params.arguments))).toEqual(
      calls.map(([, args]) => JSON.stringify(args)),
    );
  });

  test("is whole after a kill, and each later start adds a test with a fresh server", async ({ expect }) => {
    const folder = project();
    for (const calls of [1, 2, 3]) {
      const host = startHost(folder, [...SAVE, ...fixture()]);
      await host.open();
      for (let call = 0; call < calls; call++) await host.call("count");
      host.child.kill("SIGKILL");
      await host.done;
    }
    expect(testsIn(folder).map(({ steps }) => steps.length)).toEqual([1, 2, 3]);
    await until(() => folder.survivors().length === 0, "the servers have ended");
    expect(await replay(folder)).toBe("green");
  });

  test("loses nothing of two hosts that save at once, or of an edit in between", async ({ expect }) => {
    const folder = project();
    const hosts = [0, 1].map(() => startHost(folder, [...SAVE, ...shop()]));
    await Promise.all(hosts.map(lifeOfAThing));
    folder.write("a.mcp.yaml", `# mine\n${folder.read("a.mcp.yaml")}`);
    await Promise.all(hosts.map(({ call }) => call("stock")));
    for (const { child } of hosts) child.stdin.end();
    await Promise.all(hosts.map(({ done }) => done));
    expect(folder.read("a.mcp.yaml")).toMatch(/^# mine\n/);
    expect(testsIn(folder).map(({ steps }) => steps.length)).toEqual([6, 6]);
    expect(await replay(folder)).toBe("green");
  });

  test("that cannot be written says what was lost, and the conversation goes on", async ({ expect }) => {
    const folder = project();
    const { code, stderr } = await converse(folder, [...SAVE, ...fixture()], async ({ open, call }) => {
      await open();
      await call("count");
      mkdirSync(folder.path(".a.mcp.yaml.tmp"));
      rmSync(folder.path("a.mcp.yaml"));
      expect([await call("count"), await call("count")]).toEqual(['{"count":2}', '{"count":3}']);
    });
    expect(code).toBe(3);
    expect(stderr).toMatch(/cannot write a.mcp.yaml: .*The conversation goes on.*\n[\s\S]*2 calls were not saved/);
  });

  test("to a place that cannot be written leaves the host its server", async ({ expect }) => {
    const folder = project({ plain: "a file" });
    const recorded = await converse(folder, ["--save", "plain/a.mcp.yaml", "--", ...shop()], lifeOfAThing);
    expect(recorded).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("is not a folder, so 5 calls were not saved"),
    });
  });

  test.for([0, 8, 80])("goes on when no file may grow past %i blocks", async (blocks, { expect }) => {
    const folder = project();
    const program = ["sh", "-c", `ulimit -f ${blocks}; exec node "$0" "$@"`, cli];
    const host = startHost(folder, [...SAVE, ...shop()], { program, env: { TMPDIR: folder.root } });
    await host.open();
    for (let call = 0; call < 300; call++) expect(await host.call("create", { name: "n".repeat(150) })).toContain("id");
    host.child.stdin.end();
    const { code, stderr } = await host.done;
    expect(code).toBe(3);
    if (blocks < 80) return expect(stderr).toContain("nothing is recorded");
    expect(stderr).toContain("the rest of its timeline is lost");
    const [, saved, lost] = /saved (\d+) calls[\s\S]*so (\d+) calls were not saved/.exec(stderr).map(Number);
    expect([saved + lost, testsIn(folder)[0].steps.length]).toEqual([300, saved]);
  });
});
