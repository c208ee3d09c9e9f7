import { readFileSync, writeFileSync } from "node:fs";
import { expect as see } from "@playwright/test";
import { describe, expect, test } from "vitest";
import { NARROW, opener, tour } from "./report-page.mjs";
import * as runs from "./report-runs.mjs";

const openers = { Chromium: await opener(), Firefox: await opener("Firefox") };
const open = openers.Chromium;
const suite = await runs.suiteRun();

describe.for(Object.entries(openers))("in %s", ([, open]) => {
  test("filter, search, open a failure and read its messages", async () => {
    const { page, names, detail, title, pane, filter } = await open(suite);
    await see(page.getByRole("banner")).toContainText("Failed1 failed 1 errored 1 passed 1 skipped");
    await see(names).toHaveText(["refunds an order", "needs a program", "adds", "waits for the bank"]);
    await filter("errored");
    await see(names).toHaveText(["needs a program"]);
    await see(detail).toContainText('cannot start "no-such-program-anywhere"');
    await filter("All");
    await page.getByRole("searchbox").fill("PENDING sleep");
    await see(names).toHaveText(["refunds an order"]);
    await names.click();

    await see(detail.locator(".difference mark")).toHaveText(["done", "pending"]);
    await see(detail.locator(".frame")).toContainText("orders.mcp.yaml:15:27");
    await see(detail.locator(".line.step b")).toHaveText(["1", "2", "3", "3.1", "3.2", "4"].map((n) => `step ${n}`));
    await see(detail.locator(".line.stderr")).toContainText("payment gateway timed out");
    await see(pane("Request")).toContainText('"id": "o_1"');
    await see(pane("Reply")).toContainText('"status": "refund is pending"');
    const [request, reply] = [await pane("Request").boundingBox(), await pane("Reply").boundingBox()];
    expect([reply.y, reply.x > request.x]).toEqual([request.y, true]);
    await pane("Reply").getByRole("button", { name: "Raw" }).click();
    await see(pane("Reply")).toContainText('"jsonrpc": "2.0"');
    await see(detail.locator(".line.in-call")).toContainText("GET /rates");
    await detail.locator(".line.in-call").getByText("GET /rates").click();
    await see(pane("Request to the backend")).toContainText('"base": "usd"');

    await filter("All");
    await page.getByRole("searchbox").fill("bank");
    const hash = await title.getByRole("link", { name: "bank" }).getAttribute("href");
    await see((await open(suite, { hash })).detail).toContainText("the bank is closed");
  });

  test("the keyboard alone finds a test and opens a message", async () => {
    const { page, title, names, pane } = await open(suite);
    const press = async (key, name) => {
      await page.keyboard.press(key);
      await see(title).toHaveText(name);
    };
    await press("j", "needs a program");
    await press("ArrowDown", "adds");
    await press("k", "needs a program");
    await page.keyboard.type("/refunds");
    await see(names).toHaveText(["refunds an order"]);
    await press("Enter", "refunds an order");
    for (let tabs = 0; tabs < 10 && (await page.locator("summary:focus").count()) === 0; tabs++)
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await see(pane("Reply").first()).toContainText("logged");
    await see(page).toHaveURL(/search=refunds/);
  });

  test("a narrow screen shows the list or one test, and Back returns", async () => {
    const { page, names, detail, pane } = await open(suite, NARROW);
    await see(detail).toBeHidden();
    await names.first().click();
    await see(pane("Reply")).toContainText("refund is pending");
    await see(names).toHaveCount(0);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(360);
    // In Firefox, Playwright's goBack() waits for a page load, and a step back within one document has none.
    await page.evaluate("history.back()");
    await see(names).toHaveCount(4);
  });

  test("hostile text and images run nothing, and no secret is in the file", async () => {
    const file = await runs.hostileRun();
    const report = await open(file);
    const { page, names, detail, pane } = report;
    await see(pane("Reply")).toContainText("</script><script>window.ran = 1</script><img src=x");
    await see(pane("Reply")).toContainText("\\u001b[31m\\u0000\\u202e $& [a](javascript:x)");
    await see(page.locator("img, [href^=javascript]")).toHaveCount(0);
    await names.getByText("tells a secret").click();
    await see(detail).toContainText('"API_TOKEN": "[redacted]"');
    expect(readFileSync(file, "utf8")).not.toContain(runs.SECRET);

    await names.getByText("pictures").click();
    await see(pane("Reply").locator("figcaption")).toHaveText([/png, 70 bytes$/, /svg/, /cannot be read as an image/]);
    await see(pane("Reply").locator("img")).toHaveJSProperty("naturalWidth", 1);
    const pixel = (canvas) => [...canvas.getContext("2d").getImageData(20, 20, 1, 1).data];
    await see.poll(() => pane("Reply").locator("canvas").evaluate(pixel)).toEqual([0, 0, 255, 255]);
    await tour(report);
    expect(await page.evaluate("window.ran")).toBeUndefined();
  });
});

test("it is light or dark as the system is, until it is switched", async () => {
  const { page } = await open(suite, { colorScheme: "dark" });
  await see(page.locator("html")).toHaveCSS("background-color", "rgb(18, 21, 27)");
  await page.getByRole("button", { name: "light and dark" }).click();
  await see(page.locator("html")).toHaveCSS("background-color", "rgb(255, 255, 255)");
});

test("the policy stops a script and a request that got into the page all the same", async () => {
  const file = `${suite}.tampered.html`;
  const intruder = '<script>window.ran = 1</script><img src="beside.png">';
  writeFileSync(file, readFileSync(suite, "utf8").replace("</body>", `${intruder}</body>`));
  const { page, troubles } = await open(file);
  expect(await page.evaluate("window.ran")).toBeUndefined();
  const logged = troubles.splice(0).join("\n");
  expect([logged.includes("script-src"), logged.includes("img-src")]).toEqual([true, true]);
});

test("without scripts, the page still gives the verdict", async () => {
  const { page } = await open(suite, { javaScriptEnabled: false });
  await see(page.locator("body")).toContainText("wiretrial run: failed (1 passed, 1 failed, 1 errored, 1 skipped)");
});

test("run: coverage and latency", async () => {
  const report = await open(suite, NARROW);
  await report.view("Coverage");
  await see(report.page.getByRole("main")).toContainText("tools used5 of 14");
  await see(report.row("greet")).toContainText("never used");
  await report.view("Latency");
  await see(report.row("sleep").locator("[data-head=Calls]")).toHaveText("2");
  expect(await tour(report)).toBe("Tests Findings Coverage Latency Set-up");
});

test("run: a fault of a shared server's start-up shows that start-up", async () => {
  const { title, detail } = await open(await runs.bannerRun());
  await see(title).toHaveText("start-up and shutdown");
  await see(detail.locator(".timeline")).toContainText(/initialize.*not a message: Fixture server v1 is ready/s);
});

test("report: a log that was cut off is an interrupted run, with the call that was under way", async () => {
  const { page, detail, pane } = await open(await runs.cutOffRun());
  await see(page.getByRole("heading", { level: 1 })).toHaveText("Interrupted");
  await see(detail).toContainText("the log ends in the middle of this test");
  await detail.getByText("no reply").click();
  await see(pane("Request")).toContainText('"b": 2');
});

test("run: an agent's conversation, and the rates where they belong on the plot", async () => {
  const report = await open(await runs.agentRun());
  const { detail } = report;
  await see(detail.locator(".turn")).toHaveText([/20 plus 22/, /A tool can/, /calls add/, /"sum": 42/, /\*\*41\*\*/]);
  const shaky = detail.locator(".plot-row", { hasText: "shaky" });
  await see(shaky).toContainText("50% (15 to 85%)2 of 4 passed");
  const [axis, interval] = [await shaky.locator(".axis").boundingBox(), await shaky.locator(".interval").boundingBox()];
  expect((interval.x - axis.x) / axis.width).toBeCloseTo(0.15, 2);
  expect(interval.width / axis.width).toBeCloseTo(0.7, 2);
  expect(await tour(report)).toBe("Tests Findings Models Latency");
});

test.for([
  ["check", runs.checkRun, /fixture 1\.0\.0.*Tools14.*stdout-noise/s, "Tests Findings Hosts"],
  ["fuzz", runs.fuzzRun, /Seed1.*list_notes\d+ of \d+.*process-crash/s, "Tests Findings Fuzz Latency Set-up"],
  [
    "load",
    runs.loadRun,
    /Requests a second.*It passes alone.*The server's memory.*Failed tests.*take.*Latency by percentile/s,
    "Tests Findings Load Set-up",
  ],
  ["mutate", runs.mutateRun, /score60%.*laxweak20%1 of 5.*strict100%/s, "Tests Findings Mutation Latency Set-up"],
  ["contract diff", runs.contractRun, /id is now required.*Gets an openany paid order.*ship/s, "Tests Changes"],
  ["auth", runs.authRun, /revoked.*Timeline/s, "Tests Set-up"],
  ["conformance", runs.conformanceRun, /ping.*passed.*Timeline/s, "Tests Set-up"],
])("%s opens at what it found", async ([, run, found, views]) => {
  const report = await open(await run(), NARROW);
  await see(report.page.getByRole("main")).toHaveText(found);
  expect(await tour(report)).toBe(views);
  if (!views.includes("Hosts")) return;
  await see(report.row("tools-only")).toContainText("degraded");
  await see(report.row("vscode")).toContainText("the server has the error stdout-noise");
});

test("of 10,000 tests, a hundred are drawn at a time, and any can be found and read", async () => {
  const { page, names, pane, filter } = await open(await runs.largeRun());
  await see(page.getByRole("banner")).toContainText("10 failed 9,990 passed");
  await see(names.first()).toContainText("adds one to 999");
  await see(names).toHaveCount(100);
  expect(await page.locator("*").count()).toBeLessThan(2000);
  await page.getByRole("button", { name: "Next" }).click();
  await see(page.getByText("101 to 200 of 10,000")).toBeVisible();
  await filter("failed");
  await see(names).toHaveCount(10);
  await filter("passed");
  await page.getByRole("searchbox").fill("9998");
  await see(names).toHaveCount(1);
  await see(pane("Reply")).toContainText('"sum": 9999');
});
