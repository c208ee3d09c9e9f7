import { brotliCompressSync, gzipSync } from "node:zlib";
import { describe, test } from "vitest";
import { parse } from "yaml";
import { marked } from "../docs/manual.mjs";
import { project } from "../harness.mjs";
import { API, command, companyProxy, gets, NO_PROXIES, realApi, sends, statuses } from "./helpers.mjs";

const HAR = "a.mcp.json.har";
const KEY = "real-Key-48151623";

/** A project whose one suite has a recorded backend. */
function recordedProject(api, tests, { backend = "recorded", origin = api.origin, ...settings } = {}) {
  const folder = project(api.files);
  const setTests = (tests) =>
    folder.write("a.mcp.json", { server: { command }, backends: { [origin]: backend }, ...settings, tests });
  setTests(tests);
  const run = (args, env) =>
    folder.report(["run", ...args], { env: { ...NO_PROXIES, SSL_CERT_FILE: "api.pem", ...env } });
  return {
    ...folder,
    setTests,
    record: (args = [], env = {}) => run(["--live-backends", ...args], { API_KEY: KEY, ...env }),
    replay: (...args) => run(args, { API_KEY: "dummy" }),
    entries: () => JSON.parse(folder.read(HAR)).log.entries,
  };
}

function counter() {
  let count = 0;
  return { "/next": (response) => response.end(`${++count}`) };
}

describe.concurrent("a recorded backend", () => {
  test("lends another test's reply, but not to a DELETE", async (context) => {
    const api = await realApi({ "/thing": (response) => response.end() }, context);
    const step = (method) => sends(`${api.origin}/thing`, { method }, { data: { status: 200 } });
    const folder = recordedProject(api, [{ name: "both", steps: [step("GET"), step("DELETE")] }]);
    await folder.record();
    folder.setTests(["GET", "DELETE"].map((name) => ({ name, ...step(name) })));
    context.expect(statuses(await folder.replay())).toEqual({ GET: "passed", DELETE: "failed" });
  });

  test("replays with a dummy key and no API, and its file holds no secret", async (context) => {
    const { expect } = context;
    const secrets = {
      KEY,
      access: "issued-Access-2342",
      refresh: "shortone",
      cookie: "session-Cookie-9911",
      sentCookie: "sent-Cookie-5150",
      password: "hard-coded-Pass-77",
      clientSecret: "form-Secret-3141",
      queryKey: "0123456789abcdef0123",
      signature: "5ignature0fTheRedirect00",
      header: "rotated-Token-6060",
      code: "one-Time-Code",
      hook: "T01/B02/webhookPath0123456789",
      xml: "xml-Session-Token-8080",
      nested: "nested7Token42abcd",
      listed: "listed7Token42abcd",
      session: "the7Session42abcd",
      multipart: "multipart-Pass-12",
    };
    const tokens = {
      access_token: secrets.access,
      refresh_token: secrets.refresh,
      expires_in: 60,
      token: { value: secrets.nested },
      tokens: [secrets.listed],
      session_id: secrets.session,
    };
    const api = await realApi(
      {
        "/token": (response) =>
          response
            .writeHead(200, { "content-encoding": "gzip", "set-cookie": `sid=${secrets.cookie}; HttpOnly` })
            .end(gzipSync(JSON.stringify(tokens))),
        "/me": (response, { headers }) =>
          response.writeHead(200, { "x-auth-token": secrets.header }).end(JSON.stringify({ got: headers })),
        [`/bot${KEY}/file`]: (response) =>
          response.writeHead(302, { location: `/blob?sig=${secrets.signature}` }).end(),
        "/blob": (response) => response.end(Buffer.concat([Buffer.of(0xff, 0), Buffer.from(KEY)])),
        [`/${secrets.hook}`]: (response) => response.end(),
        "/role": (response) => response.end(`<Role><SessionToken>${secrets.xml}</SessionToken></Role>`),
      },
      context,
    );
    const basic = Buffer.from(`me:${secrets.password}`).toString("base64");
    const ok = { data: { status: 200 } };
    const form = { "content-type": "application/x-www-form-urlencoded", authorization: `Basic ${basic}` };
    const body = `grant_type=client_credentials&client_secret=${secrets.clientSecret}&code=${secrets.code}&api=<key>`;
    const headers = { authorization: "Bearer <kept>", cookie: `a=${secrets.sentCookie}`, "x-vendor": "<key>" };
    const folder = recordedProject(api, [
      {
        name: "signs in",
        rules: { "secret-leak": "off" },
        steps: [
          sends(`${api.origin}/token`, { method: "POST", headers: form, body, keep: "access_token" }, ok),
          sends(`${api.origin}/me?key=${secrets.queryKey}&u=<key>`, { headers }, ok),
          sends(`${api.origin}/bot<key>/file`, { read: "hex" }, { data: { body: { $matches: "^ff00" } } }),
          sends(
            `${api.origin}/role`,
            {
              method: "POST",
              headers: { "content-type": "multipart/form-data; boundary=part" },
              body: `--part\r\nContent-Disposition: form-data; name="password"\r\n\r\n${secrets.multipart}\r\n--part--\r\n`,
            },
            ok,
          ),
          sends("${env.WEBHOOK_URL}", {}, ok),
        ],
      },
    ]);
    folder.write(".env", `WEBHOOK_URL=${api.origin}/${secrets.hook}`);
    expect(await folder.record()).toMatchObject({ code: 0, findings: [] });
    expect(api.requests[1].headers).toMatchObject({ authorization: `Bearer ${secrets.access}`, "x-vendor": KEY });
    const decoded = folder.entries().map(({ response: { content } }) => Buffer.from(content.text, content.encoding));
    const stored = [folder.read(HAR), ...decoded].join("\n");
    expect([...Object.values(secrets), basic].filter((secret) => stored.includes(secret))).toEqual([]);
    expect(JSON.parse(decoded[0])).toEqual({
      access_token: "[redacted]",
      refresh_token: "[redacted]",
      expires_in: 60,
      token: { value: "[redacted]" },
      tokens: ["[redacted]"],
      session_id: "[redacted]",
    });
    folder.write(".env", `WEBHOOK_URL=${api.origin}/dummy`);
    expect(await folder.replay()).toMatchObject({ code: 0, findings: [] });
    expect(api.requests).toHaveLength(6);
  });

  test("replays compressed, binary, streamed and multipart bodies, and values that are new in each run", async (context) => {
    const big = '{"id": 12345678901234567890, "name": "é"}';
    const api = await realApi(
      {
        "/br": (response) => response.writeHead(200, { "content-encoding": "br" }).end(brotliCompressSync(big)),
        "/binary": (response) => response.end(Buffer.of(0xff, 0xfe, 0, 1)),
        "/chunks": (response) => response.write("one ", () => response.end("two")),
        "/events": (response) => response.write("data: first\n\n"),
        "/size": (response) => response.writeHead(200, { "content-length": 42 }).end(),
        "/upload": (response) => response.writeHead(204).end(),
        "/echo": (response, { body }) => response.end(body),
      },
      context,
    );
    const steps = [
      sends(`${api.origin}/br`, {}, gets(big)),
      sends(`${api.origin}/binary`, { read: "hex" }, gets("fffe0001")),
      sends(`${api.origin}/chunks`, {}, gets("one two")),
      sends(`${api.origin}/events`, { read: "first chunk" }, gets("data: first\n\n")),
      sends(`${api.origin}/size`, { method: "HEAD", read: "length" }, gets("42")),
      sends(`${api.origin}/upload`, { method: "POST", form: { a: "1" } }, gets("", 204)),
      sends(`${api.origin}/echo?n=\${unique}`, { method: "PUT", body: "${workspace}" }, gets("${workspace}")),
    ];
    const folder = recordedProject(api, [{ name: "one", steps }]);
    context.expect(await folder.record()).toMatchObject({ code: 0, findings: [] });
    api.close();
    context.expect(await folder.replay()).toMatchObject({ code: 0, findings: [] });
  });

  test("gives each test its own replies in order, also alone, and records one test again", async (context) => {
    const { expect } = context;
    const api = await realApi(counter(), context);
    const next = (count, method) => sends(`${api.origin}/next`, { method }, gets(`${count}`));
    const first = { name: "first", steps: [next(1), next(2)] };
    const folder = recordedProject(api, [first, { name: "second", ...next(3, "POST") }, { name: "third", ...next(4) }]);
    expect((await folder.record()).code).toBe(0);
    expect((await folder.replay("--grep", "third")).code).toBe(0);

    folder.setTests([first, { name: "second", ...next(5, "POST") }]);
    expect((await folder.record(["--grep", "second"])).code).toBe(0);
    expect(folder.entries().map(({ _test, response }) => `${_test} ${response.content.text}`)).toEqual([
      "first 1",
      "first 2",
      "second 5",
    ]);

    folder.setTests([
      { name: "first", steps: [next(1), next(2), next(2)] },
      { name: "second", steps: [next(5, "POST"), sends(`${api.origin}/next`, { method: "POST" })] },
      { name: "borrows", ...next(1) },
    ]);
    const report = await folder.replay();
    expect(statuses(report)).toEqual({ first: "passed", second: "failed", borrows: "passed" });
    expect(report.findings).toMatchObject([{ evidence: "it was recorded 1 time, and this is one more" }]);
  });

  test("shows the nearest request and the difference, apart from what is ignored", async (context) => {
    const api = await realApi({ "/a": (response) => response.end("a"), "/b": (response) => response.end() }, context);
    const post = (path, body) => sends(`${api.origin}${path}?timestamp=<now>`, { method: "POST", body }, { data: {} });
    const folder = recordedProject(
      api,
      [{ name: "one", steps: [post("/b", '{"city":"Rome"}'), post("/a", '{"id":"trace-<now>","city":"Oslo"}')] }],
      { backend: parse(marked("docs/reference/backends.md", "recorded")[0]).backends["https://search.example.com"] },
    );
    context.expect((await folder.record()).code).toBe(0);
    folder.setTests([
      { name: "same", ...post("/a", '{"city":"Oslo", "id":"trace-<now>"}') },
      { name: "other", ...post("/a", '{"id":"trace-<now>","city":"Rome"}') },
    ]);
    const report = await folder.replay();
    context.expect(statuses(report)).toEqual({ same: "passed", other: "failed" });
    const [{ message, evidence }] = report.findings;
    context.expect(message).toBe(`the recording of ${api.origin} has no reply to POST /a`);
    context.expect(evidence).toMatch(/request is POST \S+\/a\?timestamp=\d+\njson.city: expected "Oslo", got "Rome"$/);
  });

  test("calls no API without the flag, and keeps the older file when a recording fails", async (context) => {
    const { expect } = context;
    const routes = {
      ...counter(),
      "/large": (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("x".repeat(2000))),
      "/cut": (response) => response.write("half", () => response.destroy()),
    };
    const api = await realApi(routes, context);
    const folder = recordedProject(api, [{ name: "one", ...sends(`${api.origin}/next`, {}, gets("1")) }]);
    expect((await folder.replay()).findings[0].evidence).toBe(`nothing is recorded for ${api.origin}`);
    expect(api.requests).toEqual([]);
    await folder.record();
    const before = folder.read(HAR);
    expect((await folder.record()).code).toBe(1);
    folder.write("wiretrial.yaml", "limits: { backendBodySize: 1kB }");
    folder.setTests([{ name: "one", ...sends(`${api.origin}/large`) }]);
    expect((await folder.record()).stdout).toContain("/large is larger than 1 kB");
    folder.setTests([{ name: "one", ...sends(`${api.origin}/cut`, {}, {}) }]);
    expect(await folder.record()).toMatchObject({
      code: 3,
      tests: [{ reason: expect.stringContaining("no complete") }],
    });
    expect(folder.read(HAR)).toBe(before);
  });

  test("is left as it was by Ctrl-C", async (context) => {
    const api = await realApi({ ...counter(), "/stop": () => child.kill("SIGINT") }, context);
    const first = { name: "first", ...sends(`${api.origin}/next`) };
    const folder = recordedProject(api, [first]);
    await folder.record();
    const before = folder.read(HAR);
    folder.setTests([first, { name: "second", ...sends(`${api.origin}/stop`) }]);
    const env = { ...NO_PROXIES, SSL_CERT_FILE: "api.pem" };
    const { child, done } = folder.start(["run", "--live-backends"], { env });
    context.expect(await done).toMatchObject({ code: 130, stdout: context.expect.stringContaining(`left ${HAR} as`) });
    context.expect(folder.read(HAR)).toBe(before);
  });

  test("is recorded through the user's own proxy", async (context) => {
    const api = await realApi(counter(), context, { host: "api.example.test" });
    const proxy = await companyProxy(api.port, context);
    const folder = recordedProject(api, [{ name: "one", ...sends(`${API}/next`, {}, gets("1")) }], { origin: API });
    const env = { HTTPS_PROXY: `http://me:p%40ss@127.0.0.1:${proxy.port}`, NO_PROXY: "pi.example.test" };
    context.expect((await folder.record([], env)).code).toBe(0);
    const authorization = `Basic ${Buffer.from("me:p@ss").toString("base64")}`;
    context.expect(proxy.tunnels).toEqual([{ url: "api.example.test:443", authorization }]);
    context.expect(api.requests[0].headers).not.toHaveProperty("proxy-authorization");
  });

  const entry = { request: { method: "GET", url: `${API}/` }, response: { status: 200, headers: [], content: {} } };
  const harOf = (change) => JSON.stringify({ log: { entries: [{ ...entry, ...change }] } }, null, 2);

  test("reads the file of another tool, with a byte-order mark and CRLF", async ({ expect }) => {
    const folder = recordedProject({ origin: API }, [{ name: "one", ...sends(API, {}, gets("hi")) }]);
    const headers = [
      { name: ":status", value: "200" },
      { name: "Content-Encoding", value: "gzip" },
    ];
    const text = harOf({ response: { status: 200, headers, content: { text: "aGk=", encoding: "base64" } } });
    folder.write(HAR, `\ufeff${text.replaceAll("\n", "\r\n")}`);
    expect((await folder.replay()).code).toBe(0);
  });

  test.for([
    ['{\n  "log": {\n<<<<<<< HEAD', `${HAR}:3:1`],
    ["[]", `${HAR}:1:1`],
    [harOf({ request: { method: "GET", url: "/a" } }), `${HAR}:7:18`],
    [harOf({ response: { ...entry.response, status: "ok" } }), `${HAR}:10:21`],
    [harOf({ response: { ...entry.response, headers: [{ name: "a", value: "b\nc" }] } }), `${HAR}:14:24`],
    ['{ "formatVersion": 2 }', "newer"],
  ])(
    "refuses a broken file at its place, in a suite and in a command without one: %#",
    async ([text, place], { expect }) => {
      const folder = project({
        "wiretrial.yaml": { server: { command }, backends: { [API]: "recorded" } },
        "a.mcp.json": { tests: [{ name: "one", ...sends(API) }] },
        [HAR]: text,
      });
      for (const name of ["run", "check"])
        expect(await folder.run([name])).toMatchObject({ code: 2, stderr: expect.stringContaining(place) });
    },
  );
});
