import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { describe, test } from "vitest";
import { parse } from "yaml";
import { fixture, fixturePath, project, until } from "../harness.mjs";
import { initialize, line } from "./client.mjs";
import { listening } from "./host.mjs";

const URL_FLAG = ["--url", "http://127.0.0.1:${port}/mcp"];
const onPort = (...command) => [...URL_FLAG, "--", ...command, "${port}"];

async function serving(handle, { onTestFinished }) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const send = (url, { body, ...options }) =>
  once(request(url, { method: "POST", ...options }).end(body), "response").then(([response]) => response);

async function connect(transport, options) {
  const client = new Client({ name: "official", version: "1" }, options);
  await client.connect(transport);
  return client;
}

describe.concurrent("over HTTP", () => {
  test("bodies, headers and statuses pass unchanged, and a stream passes as it comes", async (context) => {
    const { expect } = context;
    const got = [];
    let held;
    const zipped = gzipSync(
      line({
        id: 1,
        result: { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "a", version: "1" } },
      }),
    );
    const origin = await serving(async (incoming, response) => {
      got.push({ url: incoming.url, headers: incoming.headers, body: await buffer(incoming) });
      if (incoming.url === "/old") return response.writeHead(307, { location: `${origin}/mcp?a=1` }).end();
      if (!incoming.headers.authorization)
        return response.writeHead(401, { "www-authenticate": 'Bearer realm="a"' }).end();
      if (incoming.method === "POST")
        return response
          .writeHead(200, {
            "content-type": "application/json",
            "content-encoding": "gzip",
            "mcp-session-id": "s1",
            "set-cookie": ["a=1", "b=2"],
          })
          .end(zipped);
      held = response.writeHead(200, { "content-type": "text/event-stream" });
      held.write(": first\n\n");
    }, context);
    const folder = project();
    const { url, stop } = await listening(folder, ["--strict", "--url", `${origin}/mcp`]);
    const body = Buffer.from(` ${line({ id: 1, ...initialize() })}\r\n`);

    expect(await send(url, { body })).toMatchObject({
      statusCode: 401,
      headers: { "www-authenticate": 'Bearer realm="a"' },
    });
    const headers = { authorization: "Bearer 0123456789abcdef", origin: "http://localhost:1", "x-own": "é" };
    const opened = await send(url, { body, headers });
    expect(opened.headers).toMatchObject({ "mcp-session-id": "s1", "set-cookie": ["a=1", "b=2"] });
    expect([await buffer(opened), got[1]]).toMatchObject([zipped, { url: "/mcp", headers, body }]);
    const stream = await send(url, { method: "GET", headers: { ...headers, "mcp-session-id": "s1" } });
    expect(`${await once(stream, "data")}`).toBe(": first\n\n");
    stream.destroy();
    await once(held, "close");
    expect((await send(url.replace("mcp", "old"), { method: "GET" })).headers.location).toBe(`${url}?a=1`);
    expect((await send(url, { body, headers: { host: "elsewhere.invalid" } })).statusCode).toBe(403);

    expect([(await stop()).code, got.length]).toEqual([0, 4]);
    expect(folder.events().filter(({ type }) => type === "open")).toHaveLength(1);
  });

  test("a token that the server repeats is a finding, and stays out of the log", async (context) => {
    const origin = await serving(
      ({ headers }, response) => response.writeHead(500).end(`cannot use ${headers.authorization}`),
      context,
    );
    const folder = project();
    const { url, stop } = await listening(folder, ["--url", `${origin}/mcp`]);
    await buffer(
      await send(url, {
        body: line({ id: 1, ...initialize() }),
        headers: { authorization: "Bearer 0123456789abcdef" },
      }),
    );
    const { code, stdout, stderr } = await stop();
    context.expect([code, stdout]).toEqual([1, context.expect.stringContaining("secret-leak")]);
    context.expect(stdout + stderr + JSON.stringify(folder.events())).not.toContain("0123456789abcdef");
  });

  test.for([
    ["output-schema", "output-schema"],
    ["stream-ends", "no-response"],
    ["accepted-stream", "http-response"],
    ["crash", "process-crash"],
    ["polling", undefined],
  ])("the fault %s draws %s", async ([fault, rule], { expect }) => {
    const folder = project();
    const { url, stop, done, output } = await listening(folder, [
      "--reporter",
      "json",
      ...onPort(...fixture(fault), "--port"),
    ]);
    const client = await connect(new StreamableHTTPClientTransport(new URL(url)));
    await client.listTools();
    const calling = client.callTool({ name: "add", arguments: { a: 1, b: 2 } }).catch(() => {});
    await (rule ? until(() => output.stderr.includes(`error ${rule}:`), "the finding is printed") : calling);
    const { code, stdout } = await (fault === "crash" ? done : stop());
    await client.close();
    expect([code, JSON.parse(stdout).findings.map((each) => each.rule)]).toEqual(rule ? [1, [rule]] : [0, []]);
  });

  test.for(["legacy", "auto"])(
    "clients in the mode %s that use the same ids at once draw no finding, and their calls replay",
    async (mode, { expect }) => {
      const folder = project();
      const { url, stop } = await listening(folder, [
        "--strict",
        "--save",
        "a.mcp.yaml",
        ...onPort("node", fixturePath("sdk-v2.mjs")),
      ]);
      const clients = await Promise.all(
        [1, 2, 3].map(() => connect(new StreamableHTTPClientTransport(new URL(url)), { versionNegotiation: { mode } })),
      );
      await Promise.all(clients.map((client, a) => client.callTool({ name: "add", arguments: { a, b: 1 } })));
      await Promise.all(clients.map((client) => client.close()));
      const { code, stdout } = await stop();
      expect(code, stdout).toBe(0);
      expect(parse(folder.read("a.mcp.yaml")).tests).toMatchObject([
        { steps: { length: 3 }, ...(mode === "auto" && { protocol: "2026-07-28" }) },
      ]);
      expect(await folder.run(["run"])).toMatchObject({ code: 0 });
    },
  );

  test("HTTP+SSE is passed on and saved", async (context) => {
    const { expect } = context;
    let transport;
    const origin = await serving((incoming, response) => {
      if (incoming.method === "POST") return transport.handlePostMessage(incoming, response);
      const server = new McpServer({ name: "old", version: "1" });
      server.registerTool("echo", {}, () => ({ content: [{ type: "text", text: "Echo: hi" }] }));
      transport = new SSEServerTransport("/messages", response);
      return server.connect(transport);
    }, context);
    const folder = project();
    const { url, stop } = await listening(folder, ["--save", "a.mcp.yaml", "--url", `${origin}/sse`]);
    const client = await connect(new SSEClientTransport(new URL(url)));
    await client.callTool({ name: "echo" });
    await client.close();
    expect(await stop()).toMatchObject({ code: 0 });
    expect(parse(folder.read("a.mcp.yaml")).tests[0].steps).toMatchObject([{ expect: { text: "Echo: hi" } }]);
  });

  test("says why no client got in", async (context) => {
    const { expect } = context;
    const origin = await serving(
      (incoming, response) => (incoming.url === "/drops" ? response.destroy() : response.writeHead(404).end()),
      context,
    );
    for (const [path, status, words] of [
      ["/wrong", 404, "is not an MCP endpoint"],
      ["/drops", 502, "cannot reach"],
    ]) {
      const { url, stop } = await listening(project(), ["--url", origin + path]);
      const response = await send(url, { body: line({ id: 1, ...initialize() }) });
      await buffer(response);
      expect([response.statusCode, await stop()]).toMatchObject([
        status,
        { code: 3, stdout: expect.stringContaining(words) },
      ]);
    }
    const taken = await project().run(["record", "--listen", new URL(origin).port, "--url", origin]);
    expect(taken).toMatchObject({ code: 3, stdout: expect.stringContaining("address already in use") });
  });
});
