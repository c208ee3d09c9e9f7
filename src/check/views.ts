import { callFor } from "../connection/requester.js";
import { Deadline } from "../core/deadline.js";
import { NoVerdict, TestSkipped } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { isLoopback } from "../environment/loopback.js";
import { nameOfItem, viewOf } from "../protocol/contract.js";
import { type Fault, findingOf } from "../rules/rule.js";
import { viewUnchecked } from "../rules/view-unchecked.js";
import type { TestRun } from "../runner/test-run.js";
import type { ServerPlan, Session } from "../server/session.js";
import { launchBrowser } from "../views/browser.js";
import { isError, viewFinding } from "../views/judge-view.js";
import { isViewUri, notViewUri, readView, type ViewResource, viewIn } from "../views/view-resource.js";
import type { Inventory } from "./inventory.js";

export interface ViewCheck {
  plan: ServerPlan;
  test: TestRun;
  report(finding: Finding): void;
  /** The workspace whose backends and server answer the views' requests. */
  open(): Promise<Session>;
}

/** Judges each view that a tool names: first its resource and HTML, and if those are sound, in a browser. */
export async function checkViews(inventory: Inventory, check: ViewCheck): Promise<void> {
  const { contract, renderedViews } = inventory;
  const named = contract.tools.flatMap((tool) => {
    const uri = viewOf(tool);
    return uri === undefined ? [] : { name: nameOfItem(tool), uri };
  });
  if (named.length === 0) throw new TestSkipped("no tool names an MCP Apps view");
  const resources = new Map<string, ViewResource>();
  for (const { name, uri } of named) {
    const view = isViewUri(uri) ? viewInInventory(uri, inventory) : notViewUri(uri);
    if (view && "html" in view) resources.set(uri, view);
    else if (view) check.report(viewFinding(name, view));
  }
  const { inspectView } = await import("../views/inspect-view.js");
  const sound: string[] = [];
  for (const resource of resources.values()) {
    const faults = inspectView(resource);
    for (const fault of faults) check.report(viewFinding(resource.uri, fault));
    if (!faults.some(isError)) sound.push(resource.uri);
  }
  if (sound.length === 0 || check.plan.settings.rules["app-view"] === "off") return;
  for await (const uri of renderAll(sound, inventory, check)) renderedViews.add(uri);
}

function viewInInventory(uri: string, { views, contract }: Inventory): ViewResource | Fault | undefined {
  const reply = views.get(uri);
  const listed = contract.resources.find((each) => each.uri === uri);
  return reply && viewIn(reply, uri, listed);
}

/** Yields the URI of each view that ran with all its code and data. */
async function* renderAll(uris: string[], { url }: Inventory, check: ViewCheck): AsyncGenerator<string> {
  const { plan, test, report, open } = check;
  // Nobody asked us to run a remote server's code. Chromium's sandbox is often unavailable in CI, so a local one does without.
  const chromiumSandbox = url !== undefined && !isLoopback(url);
  const browser = await launchBrowser(plan.project, { chromiumSandbox }).catch((error: unknown) => {
    if (!(error instanceof NoVerdict)) throw error;
    const message = `views were not rendered, since ${error.message}`;
    for (const uri of uris) report(findingOf(viewUnchecked, { subject: uri, message, ...error.detail }));
  });
  if (!browser) return;
  try {
    const [{ RenderedView }, session] = await Promise.all([import("../views/rendered-view.js"), open()]);
    const { owner } = test;
    const { timeoutMs } = session.environment;
    const connection = await session.server.connection(owner);
    for (const uri of uris) {
      // It is read again, since it may load files from the port of this very server.
      const resource = await readView(uri, connection, callFor(owner, timeoutMs));
      if (!("html" in resource)) {
        report(viewFinding(uri, resource));
        continue;
      }
      const view = await RenderedView.open(resource, { browser, session, owner, connection, timeoutMs });
      try {
        await view.settle(new Deadline(timeoutMs, owner.signal), 0);
        const { findings, lacks } = await view.judge();
        findings.forEach(report);
        if (lacks.length === 0) yield uri;
      } finally {
        await view.close();
      }
    }
  } finally {
    await browser.close();
  }
}
