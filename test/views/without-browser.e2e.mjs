import { beforeAll, describe, expect, test } from "vitest";
import { allows, headerOf, policyOf } from "../../src/views/content-policy.js";
import { project } from "../harness.mjs";
import { findingsByView, verdictOfApps, withViews } from "./project.mjs";

const CDN = "https://cdn.example.test";
const script = `<script src="${CDN}/a.js"></script>`;
const csp = (resourceDomains, more) => ({ csp: { resourceDomains, ...more } });
const forbidden = (what) => `error: the view loads ${what} from ${CDN}, which its CSP does not allow`;
const EMPTY = "error: the view is empty";
const UNRENDERED = "note: views were not rendered, since WIRETRIAL_BROWSER is none";

const VIEWS = {
  empty: ["", EMPTY],
  only_a_head: ["\ufeff<!doctype html>\r\n<title>Chart</title><body>\r\n<!-- to do --></body>", EMPTY],
  script: [script, forbidden("a script")],
  capitals: [`<SCRIPT TYPE=Module SRC=//cdn.example.test/a.js></SCRIPT>`, forbidden("a script")],
  in_a_blob: [{ html: script, blob: true }, forbidden("a script")],
  style: [`<link rel=stylesheet href="${CDN}/a.css">x`, forbidden("a style sheet")],
  imported: [`<style>/* fonts */ @import url('${CDN}/css?w=400;700');</style>x`, forbidden("a style sheet")],
  image: [`<img src="${CDN}/a.png">`, forbidden("an image")],
  frame: [{ html: `<iframe src="${CDN}"></iframe>`, ui: csp([CDN]) }, forbidden("a frame")],
  base: [{ html: `<base href="${CDN}">x`, ui: csp([CDN]) }, forbidden("its base URL")],
  wrong_list: [{ html: script, ui: csp([], { connectDomains: [CDN] }) }, forbidden("a script")],
  read_wins: [{ html: script, ui: csp([]), listedUi: csp([CDN]) }, forbidden("a script")],
  not_bundled: [
    '<script type="module" src="./assets/main.js"></script>',
    "error: the view loads /assets/main.js from its own origin, where a host serves no files",
  ],
  not_a_list: [
    { html: script, ui: csp(CDN) },
    `warning: the view's csp.resourceDomains is "${CDN}", and not a list`,
    forbidden("a script"),
  ],
  // These only look like faults.
  declared: [{ html: script, ui: csp([CDN]) }, UNRENDERED],
  declared_in_the_list: [{ html: script, listedUi: csp(["https://*.example.test"]) }, UNRENDERED],
  from_its_base: [
    { html: `<base href="${CDN}/"><script src="a.js"></script>`, ui: csp([CDN], { baseUriDomains: [CDN] }) },
    UNRENDERED,
  ],
  never_loaded: [
    `<!-- ${script} --><template>${script}</template><noscript><img src="${CDN}/a.png"></noscript>
     <script>const tag = '<img src="${CDN}/a.png">';</script><script type="text/plain" src="${CDN}/a"></script>
     <style>/* @import "${CDN}/a.css"; */ .unused { background: url(${CDN}/a.png) }</style>
     <a href="${CDN}">more</a><img src=""><img src="data:image/png;base64,"><link rel=preconnect href="${CDN}">`,
    UNRENDERED,
  ],
};

describe("check reads the HTML of", () => {
  let found;
  beforeAll(async () => {
    const views = Object.fromEntries(Object.entries(VIEWS).map(([name, [view]]) => [name, view]));
    found = findingsByView(await project(withViews(views)).report(["check", "--protocol", "2025-11-25"]));
  });
  test.for(Object.entries(VIEWS))("%s", ([name, [, ...expected]]) => {
    expect(found[name].toSorted()).toEqual(expected.toSorted());
  });
});

test.for([
  [[], 0],
  [["--host", "apps"], 3],
])("a view that was not rendered leaves apps unknown, and %j is exit %i", async ([flags, code]) => {
  const report = await project(withViews({ chart: "<p>A chart</p>" })).report([
    "check",
    "--protocol",
    "2025-11-25",
    ...flags,
  ]);
  expect([verdictOfApps(report), report.code]).toEqual(["unknown", code]);
});

test("a step with a view has no verdict without a browser", async () => {
  const folder = project({
    ...withViews({ chart: "<p>A chart</p>" }),
    "a.mcp.json": { tests: [{ name: "shows", tool: "chart", view: true }] },
  });
  const report = await folder.report(["run"], { env: { WIRETRIAL_BROWSER: "./no such browser" } });
  expect(report.test("shows")).toMatchObject({ status: "errored", reason: "no Chromium could be started" });
  expect(report.test("shows").evidence).toContain("no such browser");
});

test.for([
  ["https://a.test", "https://a.test/x.js", true],
  ["HTTPS://A.test/", "https://a.test/x.js", true],
  ["a.test", "https://a.test/x.js", true],
  ["http://a.test", "https://a.test/x.js", true],
  ["https://a.test", "http://a.test/x.js", false],
  ["https://a.test", "https://b.a.test/x.js", false],
  ["https://*.a.test", "https://c.b.a.test/x.js", true],
  ["https://*.a.test", "https://a.test/x.js", false],
  ["https://*.a.test", "https://nota.test/x.js", false],
  ["https://a.test", "https://a.test:8443/x.js", false],
  ["https://a.test:443", "https://a.test/x.js", true],
  ["http://localhost:*", "http://localhost:5173/x.js", true],
  ["https://a.test/lib/", "https://a.test/lib/x.js", true],
  ["https://a.test/lib", "https://a.test/lib/x.js", false],
  ["https:", "https://a.test/x.js", true],
  ["*", "https://a.test:8443/x.js", true],
  ["*", "data:text/javascript,", false],
])("the source %s allows %s: %s", ([source, url, allowed]) => {
  expect(allows([source], new URL(url))).toBe(allowed);
});

test("a declared origin cannot add a keyword or a directive", () => {
  const entries = ["'unsafe-eval'", "a.test; script-src *", "a.test 'unsafe-eval'", "a.test/\r\nx: y", "a.test/,b", 1];
  expect(headerOf(policyOf({ resourceDomains: entries }))).toBe(headerOf(policyOf({})));
});
