import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect as see } from "@playwright/test";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { linkedProject } from "../code/in-code.mjs";
import { marked } from "../docs/manual.mjs";
import { project, stable } from "../harness.mjs";
import { findingsByView, verdictOfApps, withViews } from "../views/project.mjs";
import { launchOptions } from "./chromium.mjs";
import { cache } from "./parts.mjs";
import { opener } from "./report-page.mjs";
import { byHand, counter, onSdk } from "./view-pages.mjs";

const withBrowser = { env: { WIRETRIAL_BROWSER: launchOptions.executablePath } };
const guide = (mark) => marked("docs/guides/views.md", mark)[0];
const CDN = "https://cdn.example.test";
const check = (folder, options = withBrowser) => folder.report(["check", "--protocol", "2025-11-25"], options);
const shownIn = (folder) => folder.events().filter(({ type }) => type === "view");
const callsIn = (folder) =>
  folder.events().flatMap(({ message }) => (message?.method === "tools/call" ? message.params.name : []));

describe("published servers", () => {
  const published = (name) => ({
    command: [
      "node",
      join(cache, `apps-servers/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
      "--stdio",
    ],
  });

  test.for([
    ["basic-react", "get-time", { $matches: "Server Time:\\s+\\d{4}-\\d\\d-\\d\\dT" }],
    ["budget-allocator", "get-budget-data", { $matches: "Engineering[^]*Allocated: \\$100,000" }],
  ])("the view of %s passes check, and shows its result", async ([name, tool, text]) => {
    const folder = project({
      "wiretrial.yaml": { server: published(name) },
      "a.mcp.json": { tests: [{ name: "shows", tool, view: true, expect: { text } }] },
    });
    // The browser is found without being named.
    const checked = await check(folder, { env: { WIRETRIAL_BROWSER: undefined } });
    expect([checked.findings, verdictOfApps(checked), checked.code]).toEqual([[], "compatible", 0]);
    const ran = await folder.report(["run", "--strict"], withBrowser);
    expect([ran.findings, ran.code]).toEqual([[], 0]);
  });

  test("a view whose library is on a CDN is neither blamed nor called compatible", async () => {
    const report = await check(project({ "wiretrial.yaml": { server: published("map") } }));
    expect(findingsByView(report)).toEqual({
      "cesium-map/mcp-app.html": ["note: the view was rendered without what it requests from https://cesium.com"],
    });
    expect([verdictOfApps(report), report.code]).toEqual(["unknown", 0]);
  });
});

describe("check renders a view that", () => {
  const addScript = (src) => `document.head.append(Object.assign(document.createElement("script"), { src: "${src}" }))`;
  const initialize = (params) => ({
    id: 1,
    method: "ui/initialize",
    params: { protocolVersion: "2026-01-26", ...params },
  });
  const info = { name: "view", version: "1" };
  const forbidden = (what) => `error: the view loads ${what} from ${CDN}, which its CSP does not allow`;
  const EVAL = "warning: the view uses eval, which the specification's CSP does not allow";
  const VIEWS = {
    works: [counter],
    throws: [onSdk("", { after: "chart.draw()" }), "error: the view throws ReferenceError: chart is not defined"],
    rejects: [onSdk('Promise.reject(new RangeError("late"))'), "error: the view throws RangeError: late"],
    is_empty: ["", "error: the view is empty"],
    adds_a_forbidden_script: [onSdk(addScript(`${CDN}/a.js`)), forbidden("a script")],
    hides_a_forbidden_fetch: [onSdk(`fetch("${CDN}/a").catch(() => {})`), forbidden("data")],
    adds_a_file_of_its_own: [
      onSdk(addScript("chunk.js")),
      "error: the view loads /chunk.js from its own origin, where a host serves no files",
    ],
    skips_initialize: ["<p>A chart</p>", "error: the view never sends ui/initialize"],
    only_says_initialized: [
      byHand({ method: "ui/notifications/initialized" }),
      "error: the view never sends ui/initialize",
    ],
    skips_initialized: [
      byHand(initialize({ appInfo: info, appCapabilities: {} })),
      "error: the view never sends ui/notifications/initialized",
    ],
    initializes_wrongly: [
      byHand(initialize({ clientInfo: info }), { method: "ui/notifications/initialized" }),
      "error: the official bridge refuses the view's ui/initialize",
    ],
    leaves_its_sandbox: [
      onSdk("parent.document.title"),
      expect.stringContaining("error: the view throws SecurityError"),
    ],
    needs_eval: [onSdk('eval("1")'), expect.stringContaining("error: the view throws EvalError"), EVAL],
    only_tries_eval: [onSdk('try { new Function("") } catch {} try { Function("return this")() } catch {}')],
    hides_that_it_needs_eval: [onSdk('try { new Function("a", "return a + 1") } catch {}'), EVAL],
    uses_a_blob: [
      onSdk("new Image().src = URL.createObjectURL(new Blob())"),
      "warning: the view uses a blob: URL for an image, which the specification's CSP does not allow",
    ],
    calls_a_tool: [onSdk("", { after: 'await app.callServerTool({ name: "increment" })' })],
    lacks_its_library: [
      {
        html: onSdk("chart.draw()", { body: `<script src="${CDN}/a.js"></script>` }),
        ui: { csp: { resourceDomains: [CDN] } },
      },
      `note: the view was rendered without what it requests from ${CDN}`,
    ],
    lacks_only_an_image: [
      { html: onSdk("chart.draw()", { body: `<img src="${CDN}/a.png">` }), ui: { csp: { resourceDomains: [CDN] } } },
      "error: the view throws ReferenceError: chart is not defined",
      `note: the view was rendered without what it requests from ${CDN}`,
    ],
  };
  let folder;
  let report;
  beforeAll(async () => {
    folder = project(withViews(Object.fromEntries(Object.entries(VIEWS).map(([name, [view]]) => [name, view]))));
    report = await check(folder, { ...withBrowser, limits: { probeMs: 2000 } });
  });
  test.for(Object.entries(VIEWS))("%s", ([name, [, ...expected]]) => {
    expect(findingsByView(report)[name] ?? []).toEqual(expected);
  });
  test("and runs no tool for any of them", () => {
    expect([...new Set(callsIn(folder))]).toEqual(["wiretrial-does-not-exist"]);
    expect([verdictOfApps(report), report.code]).toEqual(["incompatible", 1]);
  });
});

describe("a step with `view: true`", () => {
  const onResult = (code, options) => onSdk(`app.ontoolresult = ({ structuredContent: data }) => { ${code} }`, options);
  const calling = (name) =>
    onSdk("", {
      after: `show("asking"); show((await app.callServerTool({ name: "${name}", arguments: { count: 1 } })).structuredContent.count)`,
    });
  const SECRET = "s3cr3t-of-this-test";
  /** The view, the rest of the step, the test's status, and its findings. */
  const CASES = {
    sees_only_what_is_visible: [
      counter,
      { arguments: { count: 2 }, expect: { text: "Count: 2\n\nAdd one Share Break Print", data: { count: 2 } } },
      "passed",
    ],
    fails_on_other_text: [
      counter,
      { arguments: { count: 2 }, expect: { text: { $contains: "for the model" } } },
      "failed",
      expect.stringMatching(/^expectation: /),
    ],
    waits_for_late_text: [onResult('setTimeout(() => show("late"), 900)'), { expect: { text: "late" } }, "passed"],
    reads_shadow_roots_and_fields: [
      onResult(
        'document.querySelector("div").attachShadow({ mode: "open" }).innerHTML = "<style>b {}</style>in<b>side</b>"',
        {
          body: "<div></div><p>Size: <select><option>S<option selected>M</select> for <input value=Ada><input type=password value=a>",
        },
      ),
      { expect: { text: "inside\nSize: M for Ada" } },
      "passed",
    ],
    takes_a_drawing: [onResult("", { body: "<canvas></canvas>" }), { expect: { text: "" } }, "passed"],
    passes_on_an_error_result: [
      onSdk('app.ontoolresult = ({ isError }) => show(isError ? "Try again" : "")'),
      { arguments: { fail: true }, expect: { error: true, text: "Try again" } },
      "passed",
    ],
    finds_a_blank_view: [
      onResult("show(data.misspelt)"),
      {},
      "failed",
      "app-view: the view shows nothing of the tool's result",
    ],
    finds_what_the_sdk_swallows: [
      onResult('show("Loading"); data.rows.length'),
      {},
      "failed",
      "app-view: the view throws TypeError: Cannot read properties of undefined (reading 'length')",
    ],
    finds_an_endless_loop: [
      onResult("for (;;);"),
      { timeout: "4s" },
      "failed",
      "app-view: the view hangs or crashes its page",
    ],
    passes_calls_on: [calling("increment"), { expect: { text: "2" } }, "passed"],
    watches_those_calls: [calling("noisy"), {}, "failed", expect.stringMatching(/^stdout-noise: /)],
    refuses_a_hidden_tool: [
      calling("for_models"),
      {},
      "failed",
      "app-view: the view calls the tool for_models, which hosts hide from views",
    ],
    cancels_a_long_poll: [calling("never_answers"), { expect: { text: "asking" } }, "passed"],
    has_no_verdict_without_a_backend: [
      { html: onResult(`fetch("${CDN}").catch(() => show("offline"))`), ui: { csp: { connectDomains: [CDN] } } },
      { expect: { text: "online" } },
      "errored",
      `view-unchecked: the view was rendered without what it requests from ${CDN}`,
    ],
    keeps_a_secret_out_of_the_log: [onResult("show(data.key)"), { arguments: { key: "${env.API_KEY}" } }, "passed"],
  };
  let folder;
  let report;
  beforeAll(async () => {
    const cases = Object.entries(CASES);
    const tests = cases.map(([name, [, step]]) => ({ name, tool: name, view: true, ...step }));
    folder = project({
      ...withViews(Object.fromEntries(cases.map(([name, [view]]) => [name, view]))),
      "a.mcp.json": { tests: [...tests, { name: "no view", tool: "increment", arguments: { count: 1 }, view: true }] },
    });
    const env = { ...withBrowser.env, API_KEY: SECRET };
    report = await folder.report(["run", "--workers", "2"], { env, limits: { probeMs: 2000 } });
  });
  test.for(Object.entries(CASES))("%s", ([name, [, , status, ...expected]]) => {
    const { findings, ...result } = report.test(name);
    expect([result.status, ...findings.map(({ rule, message }) => `${rule}: ${message}`)]).toEqual([
      status,
      ...expected,
    ]);
  });
  test("fails on a tool without a view", () => {
    expect(report.test("no view").findings).toMatchObject([{ message: "the tool increment names no view" }]);
  });
  test("takes no screenshot of a secret", () => {
    const { text, screenshot, withheld } = shownIn(folder).find(({ uri }) => uri.includes("secret"));
    expect([text, screenshot, withheld]).toEqual(["[redacted]", undefined, true]);
  });
});

test("a view reaches loopback, and nothing else by any means", async () => {
  // Views may reach 127.0.0.1 but not 127.0.0.2, so listeners there can stand for the outside.
  const reached = [];
  const tcp = createServer((socket) => reached.push("TCP") && socket.destroy()).listen(0, "127.0.0.2");
  const udp = createSocket("udp4").on("message", () => reached.push("UDP"));
  // The user's proxy, through which the browser's own traffic would leave.
  const proxy = createServer((socket) => reached.push("proxy") && socket.destroy()).listen(0, "127.0.0.1");
  const local = createHttpServer(({ url }, response) => {
    const redirect = url === "/away" && { location: `http://${outside}/redirected` };
    response.writeHead(redirect ? 302 : 200, { "access-control-allow-origin": "*", ...redirect }).end("local");
  }).listen(0, "127.0.0.1");
  udp.bind(0, "127.0.0.2");
  await Promise.all([tcp, udp, proxy, local].map((each) => once(each, "listening")));
  onTestFinished(() => void [tcp, udp, proxy, local].map((each) => each.close()));
  const [outside, stun, proxied, inside] = [tcp, udp, proxy, local].map(
    (each) => `${each.address().address}:${each.address().port}`,
  );
  const links = ["prefetch", "preconnect", "dns-prefetch", "prerender"].map(
    (rel) => `<link rel=${rel} href="http://${outside}/">`,
  );
  const html = onSdk("", {
    body: `${links.join("")}<img src="http://${outside}/"><iframe src="http://${outside}/"></iframe>`,
    after: `navigator.sendBeacon("http://${outside}/");
      const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:${stun}" },
        { urls: "turn:${outside}?transport=tcp", username: "a", credential: "b" }] });
      peer.createDataChannel("a");
      await peer.setLocalDescription();
      const failed = (target) => new Promise((resolve) => (target.onerror = resolve));
      await Promise.allSettled([
        ...["http://${outside}/", "https://${outside}/", "http://${inside}/away"].map((url) => fetch(url)),
        ...["ws", "wss"].map((scheme) => failed(new WebSocket(scheme + "://${outside}/"))),
      ]);
      show(await (await fetch("http://${inside}/")).text())`,
  });
  const any = ["*", "ws:"];
  const folder = project({
    ...withViews({ curious: { html, ui: { csp: { resourceDomains: any, connectDomains: any, frameDomains: any } } } }),
    "a.mcp.json": { tests: [{ name: "tries", tool: "curious", view: true, expect: { text: "local" } }] },
  });
  const proxies = { http_proxy: `http://${proxied}`, https_proxy: `http://${proxied}`, no_proxy: "" };
  const report = await folder.report(["run"], { env: { ...withBrowser.env, ...proxies }, ownProcess: true });
  expect(report.test("tries").status).toBe("passed");
  expect(report.findings.map(({ rule }) => rule)).toEqual(["view-unchecked"]);
  expect(reached).toEqual([]);
});

describe("the guide", async () => {
  const open = await opener();
  const rates = {
    html: onSdk(
      `const headers = { "x-client": "view" };
      app.ontoolresult = async () => show(format(await (await fetch("https://api.example.com/rates", { headers })).json()))`,
      { body: '<script src="https://cdn.example.com/format.js"></script>' },
    ),
    ui: { csp: { resourceDomains: ["https://cdn.example.com"], connectDomains: ["https://api.example.com"] } },
  };
  const files = withViews({ show_counter: counter, show_rates: rates });

  test("its suites pass, and the report shows the screenshot", async () => {
    const folder = project({
      ...files,
      "counter.mcp.yaml": guide("step"),
      "rates.mcp.yaml": marked("docs/reference/views.md", "origins")[0],
      "vendor/format.js": 'const format = ({ eur }) => "1 USD is " + eur + " EUR";',
    });
    const flags = [
      "--strict",
      "--protocol",
      "2025-11-25",
      "--protocol",
      "2026-07-28",
      "--reporter",
      "html=report.html",
    ];
    const report = await folder.report(["run", ...flags], withBrowser);
    expect([report.findings, report.counts.passed, report.code]).toEqual([[], 4, 0]);
    const { page } = await open(folder.path("report.html"));
    await page
      .getByRole("link", { name: /shows the count/ })
      .first()
      .click();
    await see(page.getByRole("img", { name: "A screenshot of the view" })).toHaveJSProperty("naturalWidth", 800);
    await see(page.getByRole("region", { name: "What the view shows" })).toContainText("Count: 2");
  });

  test("its command prints what it shows", async () => {
    const folder = project({ ...files, "counter.mcp.yaml": guide("step") });
    const { code, stdout } = await folder.run(guide("command").trim().split(" ").slice(2), withBrowser);
    expect([code, stable(stdout, folder)]).toEqual([0, expect.stringContaining(stable(guide("printed"), folder))]);
  });

  test("its spec passes in Playwright, where a fault after a click fails the test", async () => {
    const config = { workers: 2, timeout: 90_000, build: { external: ["**/dist/**"] }, use: { launchOptions } };
    const clicking = (name, then = "") => `test("${name}", async ({ views }) => {
      const view = await views.open("show_counter", { count: 1 });
      await view.getByRole("button", { name: "${name}" }).click();
      ${then}
    });`;
    const folder = linkedProject({
      ...files,
      "guide.spec.ts": guide("playwright"),
      "faults.spec.ts": `import { expect, test } from "wiretrial/playwright";
        ${clicking("Break")}
        ${clicking("Print", 'await expect(view.getByRole("status")).toHaveText("printed");')}`,
      "playwright.config.js": `export default ${JSON.stringify(config)};`,
    });
    const { stdout } = await folder.run(["node_modules/@playwright/test/cli.js", "test", "--reporter=json"], {
      program: [process.execPath],
      env: { WIRETRIAL_BROWSER: undefined },
    });
    const specs = JSON.parse(stdout).suites.flatMap((suite) => suite.specs);
    expect(Object.fromEntries(specs.map(({ title, tests }) => [title, tests[0].results[0].error?.message]))).toEqual({
      "adds one, and tells the chat": undefined,
      Break: expect.stringContaining("the view throws TypeError"),
      Print: expect.stringContaining("stdout-noise"),
    });
    expect(specs.filter(({ ok }) => ok)).toHaveLength(1);
  });
});
