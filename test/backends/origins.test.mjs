import { existsSync } from "node:fs";
import { describe, test } from "vitest";
import { isWindows, project, runSuite } from "../harness.mjs";
import { API, command, gets, NO_PROXIES, realApi, sends, server, statuses } from "./helpers.mjs";

const hello = [{ reply: { text: "hello" } }];

describe.concurrent("a backend that is named by an origin", () => {
  test("answers each of Node's clients, over HTTPS and HTTP, also on loopback", async ({ expect }) => {
    const origins = [API, `${API}:8443`, "http://api.example.test", "https://localhost:4443", "http://[::1]:4080"];
    const clients = ["fetch", "node:https", "an agent of its own"];
    const report = await runSuite({
      server,
      backends: Object.fromEntries(origins.map((origin) => [origin, [{ reply: { text: origin } }]])),
      tests: origins.map((origin) => ({
        name: origin,
        steps: [
          ...clients.map((client) => sends(`${origin}/a%20b?c=1`, { client }, gets(origin))),
          { backend: origin, expect: { data: { $length: 3, $each: { path: "/a b", query: { c: 1 } } } } },
        ],
      })),
    });
    expect(report).toMatchObject({ code: 0, findings: [], counts: { passed: 5 } });
  });

  test("may be spelt in any way, and be named by a later test of a shared server", async ({ expect }) => {
    const report = await runSuite({
      server,
      tests: [
        { name: "first", list: "tools" },
        {
          name: "second",
          backends: { "HTTPS://Api.Example.Test:443/": hello },
          steps: [sends(API, {}, gets("hello")), { backend: `${API}/`, expect: { data: { $length: 1 } } }],
        },
      ],
    });
    expect(report.code).toBe(0);
    expect(report.project.events().filter(({ type }) => type === "spawn")).toHaveLength(1);
  });

  test("shows its last request when a call fails", async ({ expect }) => {
    const steps = [sends(API), sends(`${API}/items?after=c2`, {}, gets("goodbye"))];
    const { findings } = await runSuite({ server, backends: { [API]: hello }, tests: [{ name: "a", steps }] });
    expect(findings).toMatchObject([
      { evidence: 'the backends received 2 requests; the last was GET /items with the query {"after":"c2"}' },
    ]);
  });

  test.skipIf(isWindows).for([
    ["before its first request", [], ["certificate-refused"]],
    ["after a request", [sends(API)], []],
  ])("judges a client that hangs up in the TLS handshake %s", async ([, before, rules], { expect }) => {
    const hangsUp = `const { hostname: host, port } = new URL(fs.readFileSync("proxy", "utf8"));
      http.request({ host, port, method: "CONNECT", path: "api.example.test:443" })
        .on("connect", (_, socket) => socket.resume().end(Buffer.of(0x16))).end()`;
    const { findings } = await runSuite({
      server: { command: ["sh", "-c", 'printf %s "$HTTPS_PROXY" > "$0/proxy"; exec "$@"', "${workspace}", ...command] },
      backends: { [API]: hello },
      tests: [{ name: "a", steps: [{ list: "tools" }, ...before, { run: ["node", "-e", hangsUp] }] }],
    });
    expect(findings.map(({ rule }) => rule)).toEqual(rules);
  });

  test("makes a request to any other outside origin an unmatched one", async ({ expect }) => {
    const others = ["https://other.example.test", `${API}:444`, "http://api.example.test:81"];
    const { findings } = await runSuite({
      server,
      backends: { [API]: hello },
      tests: others.map((url) => ({ name: url, ...sends(url, {}, { data: { status: 501 } }) })),
    });
    expect(findings).toMatchObject(
      others.map((url) => ({
        rule: "unmatched-request",
        message: `the server sent GET / to ${url}, which names no backend`,
      })),
    );
  });

  test("leaves the services on loopback in reach, and the proxy forwards nothing to them", async (context) => {
    const local = await realApi({ "/": (response) => response.end("local") }, context, { secure: false });
    const viaProxy = `http.get(process.env.HTTP_PROXY, { path: "${local.origin}/" }, (reply) => console.log(reply.resume().statusCode))`;
    const suite = (origin, expect) => ({
      server,
      backends: { [origin]: hello, named: hello },
      tests: [
        {
          name: "direct",
          steps: [sends(local.origin, {}, gets("local")), sends("${backend.named}", {}, gets("hello"))],
        },
        { name: "proxied", tool: "spawn", arguments: { command: [process.execPath, "-e", viaProxy] }, expect },
      ],
    });
    const refused = await runSuite(suite(API, { data: 501 }));
    context.expect(statuses(refused)).toEqual({ direct: "passed", proxied: "failed" });
    context.expect([refused.findings.length, local.requests.length]).toEqual([1, 1]);
    // NO_PROXY cannot tell the ports of one host apart, so here the proxy has to pass the request on.
    context.expect((await runSuite(suite("http://127.0.0.1:4080", { data: 200 }))).code).toBe(0);
  });

  test("passes through to the real API, behind a test's own stubs", async (context) => {
    const api = await realApi({ "/echo": (response, { body }) => response.writeHead(201).end(body) }, context);
    const echo = (expect) => sends(`${api.origin}/echo`, { method: "POST", body: "real" }, expect);
    const suite = {
      server,
      backends: { [api.origin]: "passthrough" },
      tests: [
        {
          name: "one",
          backends: { [api.origin]: [{ reply: { status: 429, text: "stub", times: 1 } }] },
          steps: [echo(gets("stub", 429)), echo(gets("real", 201))],
        },
      ],
    };
    const env = { ...NO_PROXIES, SSL_CERT_FILE: "api.pem" };
    const report = await runSuite(suite, [], { files: api.files, env });
    context.expect([report.code, api.requests.length]).toEqual([0, 1]);
    context.expect(report.project.list(".")).not.toContain("a.mcp.json.har");
    const untrusted = await runSuite(suite, [], { env: NO_PROXIES });
    context.expect(untrusted.tests[0].fix).toContain("To trust a private certificate authority");
    context.expect(api.requests).toHaveLength(1);
  });

  test("keeps the user's NODE_OPTIONS and certificates, and leaves no file or key behind", async (context) => {
    const api = await realApi({ "/": (response) => response.end("trusted") }, context);
    const show = `console.log(JSON.stringify([globalThis.mine, process.env.SSL_CERT_FILE, fs.readFileSync(process.env.SSL_CERT_FILE, "utf8")]))`;
    const report = await runSuite(
      {
        server: { command, env: { NODE_OPTIONS: '--require "./my preload.cjs"', NODE_EXTRA_CA_CERTS: "api.pem" } },
        backends: { [API]: hello },
        tests: [
          {
            name: "one",
            steps: [
              sends(API, {}, gets("hello")),
              sends(api.origin, {}, gets("trusted")),
              { tool: "spawn", arguments: { command: [process.execPath, "-e", show] } },
            ],
          },
        ],
      },
      ["--keep"],
      { files: { ...api.files, "my preload.cjs": "globalThis.mine = 1" } },
    );
    context.expect(report.code).toBe(0);
    const reply = report.project.events().findLast(({ message }) => message?.result?.content);
    const [mine, file, bundle] = JSON.parse(reply.message.result.content[0].text);
    context.expect([mine, existsSync(file)]).toEqual([1, false]);
    context.expect(bundle).toContain(api.files["api.pem"]);
    context.expect(bundle).not.toContain("PRIVATE KEY");
  });

  test("is named in a failed test whose backends got no request", async ({ expect }) => {
    const fails = { list: "tools", expect: { text: "something else" } };
    const report = await runSuite({
      server,
      backends: { [API]: hello },
      tests: [
        { name: "passes", list: "tools" },
        { name: "before", ...fails },
        { name: "calls", ...sends(API) },
        { name: "after", ...fails },
        { name: "unused", backends: { [API]: [{ reply: { times: 1 } }] }, list: "tools" },
      ],
    });
    expect(report.findings.filter(({ rule }) => rule !== "expectation")).toMatchObject([
      { rule: "unused-stub", fix: expect.stringContaining("ignores HTTPS_PROXY") },
      {
        rule: "backend-unreached",
        tests: ["before", "after"].map((name) => report.test(name).id),
        location: { file: "a.mcp.json" },
      },
    ]);
  });

  test("can drop a request, or leave it without a reply, and refuses a body over the limit", async ({ expect }) => {
    const stubs = [
      { when: { path: "/drop" }, reply: { drop: true } },
      { when: { path: "/hang" }, reply: { hang: true } },
      ...hello,
    ];
    const testsOf = (base) => [
      { name: `${base} drops`, ...sends(`${base}/drop`, {}, { error: "other side closed" }) },
      { name: `${base} hangs`, ...sends(`${base}/hang`, { waitMs: 100 }, { error: "timeout" }) },
      { name: `${base} takes it`, ...sends(base, { method: "POST", size: 1000 }, gets("hello")) },
      { name: `${base} refuses it`, ...sends(base, { method: "POST", size: 1001 }) },
    ];
    const tests = [API, "${backend.named}"].flatMap(testsOf).map((each, index) => ({ ...each, name: `${index}` }));
    const files = { "wiretrial.yaml": "limits: { backendBodySize: 1kB }" };
    const report = await runSuite({ server, backends: { [API]: stubs, named: stubs }, tests }, [], { files });
    expect(report.tests.filter(({ status }) => status !== "passed").map(({ name }) => name)).toEqual(["3", "7"]);
    expect(report.findings).toMatchObject(Array(2).fill({ evidence: "its body is larger than 1 kB" }));
  });

  test.for([
    ["api.example.test: []", "Did you mean https://api.example.test?"],
    [`${API}/v1: []`, "A path belongs under `when`"],
    ["https://*.example.test: []", "cannot name a backend"],
    ["ftp://example.test: []", "cannot name a backend"],
    ["https://me:word@example.test: []", "origin cannot include a user or password"],
    ["api: recorded", "has no real API behind it"],
    [`${API}: record`, 'Did you mean "recorded"?'],
    [`{ ${API}: [], "${API}:443": [] }`, "is the same origin as"],
    [`${API}: { recorded: { ignore: ["$.a-b"] } }`, "is not a JSONPath"],
    [`${API}: [{ reply: { drop: true, status: 500 } }]`, "drop sends no answer"],
  ])("is refused at its place: %s", async ([line, message], { expect }) => {
    const suite = `backends:\n  ${line}\ntests: [{ name: one, run: node -v }]\n`;
    const { code, stderr } = await project({ "a.mcp.yaml": suite }).run(["run"]);
    expect(code).toBe(2);
    expect(stderr).toContain("a.mcp.yaml:2:");
    expect(stderr).toContain(message);
  });
});
