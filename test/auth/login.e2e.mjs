import { chmodSync, existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createTokenVerifier, startAuthorizationServer } from "../../dist/auth.js";
import { marked } from "../docs/manual.mjs";
import { project, repository, until } from "../harness.mjs";
import { deployedServer, user } from "./deployed.mjs";
import { listen } from "./oauth.mjs";

async function deployment() {
  const issuer = await startAuthorizationServer();
  onTestFinished(issuer.close);
  const server = await deployedServer(issuer.url, createTokenVerifier({ issuer: issuer.url }));
  /** Answers the consent page, and sends the answer, with `changes`, to the command. */
  const consent = (options, changes) => async (page) => {
    const query = new URLSearchParams({ ...(await issuer.consent(page, { subject: "ada", ...options })), ...changes });
    return fetch(`${page.searchParams.get("redirect_uri")}?${query}`);
  };
  return { issuer, server, consent, ada: user(server.url, "ada") };
}

async function signedIn() {
  const parts = await deployment();
  expect(await parts.ada.logIn(parts.consent())).toMatchObject({ code: 0, stderr: "" });
  return parts;
}

const PASSED = { code: 0, findings: [] };
const explanation = ({ tests }) => tests.map(({ reason, fix }) => `${reason} / ${fix}`).join("\n");
const allWritten = ({ folder }) =>
  readdirSync(folder.path(".wiretrial"), { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), "utf8") : []))
    .join();

describe("auth login", () => {
  test("a 401 names both ways, the guide's commands then work, and no token is printed or logged", async () => {
    const { server, consent, ada } = await deployment();
    const before = await ada.report(["run"]);
    expect(before.code).toBe(3);
    expect(explanation(before)).toContain(`wiretrial auth login --url ${server.url}`);
    expect(explanation(before)).toContain("`auth.clientId` and `auth.clientSecret`");

    const lines = marked("docs/guides/deployed-server.md", "login")[0].trim().split("\n");
    const [login, check, logout] = lines.map((line) =>
      line
        .replace(/https:\S+/, server.url)
        .split(" ")
        .slice(2),
    );
    ada.folder.write("bin/xdg-open", `#!/bin/sh\necho "$1" > '${ada.folder.path("opened")}'\n`);
    chmodSync(ada.folder.path("bin/xdg-open"), 0o755);
    const visit = async (page) => {
      await until(
        () => existsSync(ada.folder.path("opened")) && ada.folder.read("opened") === `${page}\n`,
        "it is opened",
      );
      expect(await (await consent()(page)).text()).toContain("Close this tab");
    };
    const loggedIn = await ada.logIn(visit, login.slice(2), {
      env: { PATH: `${ada.folder.path("bin")}:${process.env.PATH}` },
    });
    expect(loggedIn).toMatchObject({ code: 0, stdout: expect.stringContaining(`Signed in to ${server.url}`) });
    const [file] = ada.logins();
    expect([file, dirname(file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    const { formatVersion, accessToken, refreshToken } = ada.stored();
    expect(formatVersion).toBe(1);

    const results = [loggedIn];
    for (const args of [check, ["run", "-vv"], ["fuzz"], ["contract", "save"]]) results.push(await ada.run(args));
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
    const everything = JSON.stringify(results) + allWritten(ada);
    expect(everything).toContain("says [redacted]");
    for (const secret of [accessToken, refreshToken]) expect(everything).not.toContain(secret);

    expect((await ada.run(logout)).stdout).toContain("revoked and removed");
    expect(ada.logins()).toEqual([]);
    expect(await ada.run(logout)).toMatchObject({ code: 0, stdout: expect.stringContaining("No login is stored") });
  });

  test("a test in code uses it too", async () => {
    const { ada } = await signedIn();
    const script = `import { connect } from ${JSON.stringify(join(repository, "dist/index.js"))};
      const mcp = await connect();
      console.log((await mcp.callTool("whoami")).text.split(",")[0]);
      await mcp.close();`;
    ada.folder.write("script.mjs", script);
    const result = await ada.run(["script.mjs"], { program: [process.execPath] });
    expect(result).toMatchObject({ code: 0, stdout: "ada may notes:read\n" });
  });

  test("the matrix runs the rows that one token allows", async () => {
    const { ada } = await signedIn();
    const report = await ada.report(["auth"]);
    expect(report).toMatchObject(PASSED);
    const statuses = ["valid", "missing", "forged signature", "expired", "revoked"].map(
      (name) => report.test(name).status,
    );
    expect(statuses).toEqual(["passed", "passed", "passed", "skipped", "skipped"]);
  });

  test("the token goes to no other origin or path, and with no other credential", async () => {
    const { issuer, server, ada } = await signedIn();
    const other = await deployedServer(issuer.url, createTokenVerifier({ issuer: issuer.url }));
    ada.folder.write("off.yaml", { server: { url: server.url }, auth: false });
    server.seen.length = 0;
    for (const flags of [
      ["--url", other.url],
      ["--url", `${server.url}2`],
      ["--header", "Authorization: Bearer my-own"],
      ["--header", "X-Api-Key: my-own"],
      ["--config", "off.yaml"],
    ])
      expect(explanation(await ada.report(["run", ...flags]))).toContain("wants credentials");
    ada.folder.write("a.mcp.json", [{ name: "a", list: "tools", as: "anonymous", expect: { error: { status: 401 } } }]);
    expect(await ada.report(["run"])).toMatchObject(PASSED);
    expect(new Set([...server.seen, ...other.seen])).toEqual(new Set([undefined, "my-own"]));
  });

  test("a request without the state does not end the wait", async () => {
    const { consent, ada } = await deployment();
    const visit = async (page) => {
      expect((await consent({ subject: "eve" }, { state: "other" })(page)).status).toBe(400);
      await consent()(page);
    };
    await ada.logIn(visit);
    expect(await ada.report(["run"])).toMatchObject(PASSED);
  });

  test("a client that the issuer knows signs in on its own port, and its secret is not printed", async () => {
    const { issuer, consent, ada } = await deployment();
    const closed = await startAuthorizationServer();
    await closed.close();
    const { port } = new URL(closed.url);
    const grant_types = ["authorization_code", "refresh_token"];
    const client = issuer.register({ redirect_uris: [`http://127.0.0.1:${port}/callback`], grant_types });
    const flags = [
      "--no-browser",
      "--client-id",
      client.client_id,
      "--client-secret",
      "${env.S}",
      "--callback-port",
      port,
    ];
    const visit = (page) => {
      expect(new URL(page.searchParams.get("redirect_uri")).port).toBe(port);
      return consent()(page);
    };
    const result = await ada.logIn(visit, flags, { env: { S: client.client_secret } });
    expect(result).toMatchObject({ code: 0, stdout: expect.not.stringContaining(client.client_secret) });
    ada.edit({ renewAt: 0 });
    expect(await ada.report(["run"])).toMatchObject(PASSED);
    expect((await ada.run(["auth", "logout"])).stdout).toContain("revoked and removed");
  });

  test("an older server is signed in to, and keeps no session of the login's", async () => {
    const { issuer, consent } = await deployment();
    const open = new Set();
    const origin = await listen(({ method, url, headers }, response) => {
      // As before 2025-06-18, it has no resource metadata.
      if (url === "/.well-known/oauth-authorization-server") return response.end(JSON.stringify(issuer.metadata));
      if (!headers.authorization) return response.writeHead(url === "/mcp" ? 401 : 404).end();
      if (method === "DELETE") open.delete(headers["mcp-session-id"]);
      else open.add("first");
      return response.writeHead(200, { "mcp-session-id": "first" }).end();
    });
    const ada = user(`${origin}/mcp`, "ada");
    expect((await ada.logIn(consent())).code).toBe(0);
    expect([ada.stored().resource, open.size]).toEqual([`${origin}/mcp`, 0]);
  });

  test("Ctrl-C ends the wait", async () => {
    const { ada } = await deployment();
    expect((await ada.logIn((_, child) => child.kill("SIGINT"))).code).toBe(130);
  });
});

describe("a login that fails names the step, and stores nothing", () => {
  /** An issuer with the metadata of a real one, but for `changes`. */
  const changed = async ({ metadata }, changes) => {
    const url = await listen((_, response) => response.end(JSON.stringify({ ...metadata, issuer: url, ...changes })));
    return url;
  };
  const notFound = () => listen((_, response) => response.writeHead(404).end());

  test.for([
    [/cannot find the server's issuer: no challenge names/, async () => ({ flags: ["--url", await notFound()] })],
    [/cannot read the metadata of .*well-known/, async () => ({ names: await notFound() })],
    [/cannot read the metadata of .*mismatch/i, async (real) => ({ names: await changed(real, { issuer: real.url }) })],
    [
      /cannot register a client.*--client-id/s,
      async (real) => ({ names: await changed(real, { registration_endpoint: undefined }) }),
    ],
    [
      /cannot get your approval.*not an https/,
      async (real) => ({ names: await changed(real, { authorization_endpoint: "file:///a" }) }),
    ],
    [/cannot get your approval.*access_denied/, () => ({ options: { decision: "deny" } })],
    [/cannot get your approval.*mismatch/i, () => ({ changes: { iss: "https://other.invalid" } })],
    [/cannot get your approval.*within 1ms/, () => ({ flags: ["--timeout", "1ms"], visit() {} })],
    [/cannot exchange the code.*invalid_grant/, () => ({ changes: { code: "not-the-code" } })],
    [/cannot connect with the new token.*403.*--scope/s, () => ({ flags: ["--scope", "other"] })],
    [/cannot listen for the browser/, ({ url }) => ({ flags: ["--callback-port", new URL(url).port] })],
  ])("%s", async ([said, arrange]) => {
    const { issuer, server, consent, ada } = await deployment();
    const {
      names = issuer.url,
      flags = [],
      options,
      changes,
      visit = consent(options, changes),
    } = await arrange(issuer);
    server.issuer = names;
    const result = await ada.logIn(visit, ["--no-browser", ...flags]);
    expect(result).toMatchObject({ code: 3, stderr: expect.stringMatching(said) });
    expect(ada.logins()).toEqual([]);
  });
});

describe("a stored login", () => {
  test("is refreshed once when several processes need it at the same time", async () => {
    const { issuer, ada } = await signedIn();
    // The first refresh is held up until every process has started, so that the others meet it.
    let refreshes = 0;
    const token_endpoint = await listen(async (request, response) => {
      refreshes++;
      const body = new URLSearchParams(`${Buffer.concat(await request.toArray())}`);
      const answer = await fetch(issuer.metadata.token_endpoint, { method: "POST", body });
      await until(() => ada.folder.list("out").length === 4, "all have started");
      response.writeHead(answer.status).end(await answer.text());
    });
    const { metadata, refreshToken } = ada.stored();
    ada.edit({ renewAt: 0, metadata: { ...metadata, token_endpoint } });
    const runs = [1, 2, 3, 4].map((each) => ada.report(["run", "--out", `out/${each}`], { ownProcess: true }));
    expect(await Promise.all(runs)).toMatchObject([PASSED, PASSED, PASSED, PASSED]);
    expect(refreshes).toBe(1);
    expect(ada.stored().refreshToken).not.toBe(refreshToken);
    expect(ada.logins().map((file) => statSync(file).mode & 0o777)).toEqual([0o600]);
  });

  test("is refreshed in the middle of a run", async () => {
    const { server, ada } = await signedIn();
    const steps = [{ tool: "whoami" }, { run: ["touch", "${root}/later"] }, { tool: "whoami" }];
    ada.folder.write("a.mcp.json", [{ name: "a", steps }]);
    ada.edit({ renewAt: Date.now() + 600_000 });
    const { now } = Date;
    const clock = vi.spyOn(Date, "now");
    clock.mockImplementation(() => now() + (existsSync(ada.folder.path("later")) ? 600_000 : 0));
    onTestFinished(() => clock.mockRestore());
    const old = ada.stored().accessToken;
    expect(await ada.report(["run"])).toMatchObject(PASSED);
    expect([...new Set(server.seen.filter(Boolean))]).toEqual([old, ada.stored().accessToken]);
  });

  test("is refreshed when its token was withdrawn, also past the lease of a process that was killed", async () => {
    const { server, ada } = await signedIn();
    server.withdrawn.add(ada.stored().accessToken);
    const lease = `${ada.logins()[0]}.lease`;
    writeFileSync(lease, "");
    utimesSync(lease, 1, 1);
    expect(await ada.report(["run"])).toMatchObject(PASSED);
  });

  test.for([
    [
      /invalid_grant.*Sign in again/,
      ({ issuer, ada }) => [issuer.revoke(ada.stored().refreshToken), ada.edit({ renewAt: 0 })],
    ],
    [/gave no refresh token.*Sign in again/, ({ ada }) => ada.edit({ renewAt: 0, refreshToken: undefined })],
    [/refuses the token \(HTTP 403\).*--scope/, ({ server }) => server.scopes.push("notes:write")],
    [/is broken: it has no valid accessToken.*Sign in again/, ({ ada }) => ada.edit({ accessToken: 1 })],
    [/has the newer format 2.*Upgrade/, ({ ada }) => ada.edit({ formatVersion: 2 })],
  ])("that cannot be used gives no verdict, and can be removed: %s", async ([said, spoil]) => {
    const parts = await signedIn();
    spoil(parts);
    const report = await parts.ada.report(["run"]);
    expect([report.code, explanation(report)]).toEqual([3, expect.stringMatching(said)]);
    expect((await parts.ada.run(["auth", "logout"])).code).toBe(0);
    expect(parts.ada.logins()).toEqual([]);
  });

  test("no longer works in a copy, once it is logged out", async () => {
    const { ada } = await signedIn();
    const [[file], copy] = [ada.logins(), ada.stored()];
    await ada.run(["auth", "logout"]);
    writeFileSync(file, JSON.stringify({ ...copy, renewAt: 0 }));
    expect(explanation(await ada.report(["run"]))).toContain("revoked");
  });
});

describe("clientId and clientSecret", () => {
  async function inCi(parts, more = {}) {
    const { issuer, server } = parts;
    const { client_id, client_secret } = issuer.register({ grant_types: ["client_credentials"] });
    const config = marked("docs/guides/deployed-server.md", "client")[0]
      .replace("https://mcp.example.com/mcp", server.url)
      .replace("https://login.example.com", more.issuer ?? issuer.url)
      .replace("my-ci-client", client_id);
    return {
      ci: user(server.url, client_id, { "wiretrial.yaml": config }),
      config,
      env: { CLIENT_SECRET: client_secret },
    };
  }

  test("the guide's config signs every command in, with one token for a run and one for other scopes", async () => {
    const parts = await deployment();
    const { ci, env } = await inCi(parts);
    expect(await ci.report(["auth"], { env })).toMatchObject({ ...PASSED, counts: { passed: 9 } });
    const writer = {
      tool: "whoami",
      as: { scopes: ["notes:read", "notes:write"] },
      expect: { text: { $contains: "notes:write" } },
    };
    ci.folder.write("b.mcp.json", {
      isolate: "test",
      tests: [
        { name: "a", tool: "whoami" },
        { name: "b", ...writer },
      ],
    });
    parts.server.seen.length = 0;
    const result = await ci.run(["run", "-vv"], { env });
    expect(result.code).toBe(0);
    const tokens = new Set(parts.server.seen.filter(Boolean));
    expect(tokens.size).toBe(2);
    for (const secret of [...tokens, env.CLIENT_SECRET]) expect(result.stdout + allWritten(ci)).not.toContain(secret);
    expect(ci.logins()).toEqual([]);
  });

  test("a wrong secret, and a server that names another issuer, give no verdict", async () => {
    const parts = await deployment();
    const wrong = await (await inCi(parts)).ci.report(["run"], { env: { CLIENT_SECRET: "not-the-secret" } });
    expect([wrong.code, explanation(wrong)]).toEqual([3, expect.stringMatching(/cannot get a token.*invalid_client/)]);
    const { ci, env } = await inCi(parts, { issuer: "https://login.invalid" });
    expect(explanation(await ci.report(["run"], { env }))).toContain("and not to https://login.invalid");
  });

  test("without the secret, a stored login stands in", async () => {
    const parts = await deployment();
    const { ada, consent } = parts;
    ada.folder.write("wiretrial.yaml", (await inCi(parts)).config);
    expect(explanation(await ada.report(["run"]))).toMatch(/`auth.clientSecret` is empty.*auth login/);
    await ada.logIn(consent());
    expect(await ada.report(["run"])).toMatchObject(PASSED);
  });
});

const server = { url: "${env.URL}" };
const client = { clientId: "ci", clientSecret: "short" };

test.for([
  [["auth", "login"], {}, "no server with a URL is named"],
  [["auth", "login", "--", "node", "a.js"], {}, "do not start a server"],
  [
    ["auth", "login"],
    { server: { command: "node a.js", url: "http://127.0.0.1:${port}/mcp" } },
    "a variable with no value",
  ],
  [["auth", "login", "--url", "http://0.0.0.0:${env.PORT}/mcp"], {}, "without encryption"],
  [["auth", "login", "--client-secret", "a"], { server }, "needs --client-id"],
  [["auth", "login", "--timeout", "soon"], { server }, "--timeout"],
  [["auth", "logout", "--strict"], { server }, "unknown option '--strict'"],
  [["check"], { server, auth: { clientId: "ci" } }, "`clientId` needs `clientSecret`"],
  [["check"], { server, auth: { clientSecret: "short" } }, /^(?!.*short).*"clientSecret" needs `clientId`/s],
  [["check"], { server, auth: { ...client, claims: {} } }, '"claims" cannot be used with `clientId`'],
  [["check"], { server, auth: { ...client, kind: "api-key" } }, "is not for the kind api-key"],
  [["check", "--as", "bob"], { server, auth: client, callers: { bob: { subject: "bob" } } }, "the real issuer decides"],
])("%s with %j is refused", async ([args, config, said]) => {
  const url = await listen((_, response) => response.writeHead(404).end());
  const env = { URL: url, PORT: new URL(url).port };
  expect(await project({ "wiretrial.yaml": config }).run(args, { env })).toMatchObject({
    code: 2,
    stderr: typeof said === "string" ? expect.stringContaining(said) : expect.stringMatching(said),
  });
});
