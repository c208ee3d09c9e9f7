// Shows the result of a tool step in the tool's MCP Apps view.

import type { Browser } from "@playwright/test";
import { NoVerdict, TestFailed } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { reportTo } from "../core/request-owner.js";
import { shortList } from "../core/text.js";
import type { Observation } from "../expectations/observation.js";
import { viewOf } from "../protocol/contract.js";
import { launchBrowser } from "../views/browser.js";
import { inspectView } from "../views/inspect-view.js";
import { adviceToStub, isError, type ViewVerdict, viewFinding } from "../views/judge-view.js";
import { RenderedView } from "../views/rendered-view.js";
import { readView } from "../views/view-resource.js";
import type { Attempt } from "./step.js";

/** A call that has a result. */
export interface ShownCall {
  name: string;
  arguments: JsonObject;
  result: JsonObject;
  observation: Observation;
}

/** The observation with the view's text. The browser lasts only as long as the step. */
export async function observeView(call: ShownCall, attempt: Attempt): Promise<Observation> {
  const browser = await attempt.deadline.excluding(launchBrowser(attempt.session.environment.project));
  try {
    const view = await openView(call, browser, attempt);
    try {
      return await judgeOpened(view, call, attempt);
    } finally {
      await view.close();
    }
  } finally {
    await browser.close();
  }
}

/** Reads the tool's view and loads it. The caller must close it. */
export async function openView(call: ShownCall, browser: Browser, attempt: Attempt): Promise<RenderedView> {
  const { connection, session, deadline } = attempt;
  const { owner } = attempt.call;
  const tool = (await connection.tools({ owner, deadline })).get(call.name);
  const uri = tool && viewOf(tool);
  if (!tool || uri === undefined) {
    const message = `the tool ${call.name} names no view`;
    attempt.unmet.push({ at: ["view"], message, fix: "Give the tool a `_meta.ui.resourceUri`." });
    throw new TestFailed(message);
  }
  const resource = await readView(uri, connection, { owner, deadline });
  const faults = "html" in resource ? inspectView(resource) : [resource];
  for (const fault of faults) reportTo(owner, viewFinding(uri, fault));
  if (!("html" in resource) || (faults.some(isError) && attempt.test.faults.length > 0))
    throw new TestFailed(`${faults.find(isError)?.message}`);
  const options = { browser, session, owner, connection, timeoutMs: deadline.limitMs };
  return deadline.excluding(RenderedView.open(resource, { ...options, call: { ...call, tool } }));
}

/** Waits until the view meets the step's expectation, or has had its time, and reports its faults. */
export async function judgeOpened(view: RenderedView, call: ShownCall, attempt: Attempt): Promise<Observation> {
  const { deadline, session, step, test } = attempt;
  // The failure of a wrong expectation should not take a whole default timeout.
  const patienceMs = step.timeout ? deadline.limitMs : session.environment.project.limits.probeMs;
  const isReady = (text: string) => attempt.judge({ ...call.observation, text }).length === 0;
  const text = await view.settle(deadline, patienceMs, isReady);
  const [verdict, faultsBefore] = [await view.judge(), test.faults.length];
  reportVerdict(verdict, !isReady(text), attempt);
  if (test.faults.length > faultsBefore) throw new TestFailed("the view has a fault");
  return { ...call.observation, text };
}

/** Throws `NoVerdict` if the view may have failed, or left the test `unmet`, only because we kept it from an origin. */
export function reportVerdict({ findings, lacks, undecided }: ViewVerdict, unmet: boolean, { call }: Attempt): void {
  for (const finding of findings) reportTo(call.owner, finding);
  if (undecided || (unmet && lacks.length > 0))
    throw new NoVerdict(`the view cannot be checked without ${shortList(lacks)}`, { fix: adviceToStub(lacks) });
}
