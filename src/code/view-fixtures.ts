// The Playwright fixtures `mcp` and `views`.

import { basename } from "node:path";
import type { Browser, FrameLocator, TestInfo } from "@playwright/test";
import { InvalidInput } from "../core/errors.js";
import { revisionChoicesOf } from "../server/revisions.js";
import { callTool, toolStep } from "../steps/kinds/tool.js";
import { judgeOpened, openView, reportVerdict } from "../steps/open-view.js";
import { type Attempt, defineStep } from "../steps/step.js";
import type { Config } from "../suite/input-types.js";
import { launchBrowser } from "../views/browser.js";
import type { RenderedView } from "../views/rendered-view.js";
import { CallSite } from "./call-site.js";
import { CodeTest } from "./code-test.js";
import { asSent, backendsOf, mcpOf, testsOfMethods, workspaceOf } from "./fixture-methods.js";
import { atCallSite, layerOf, planOf, runPlanOf } from "./plan-code.js";
import type { McpFixture, Views } from "./view-types.js";
import { currentProject, WorkerEventLog } from "./worker-event-log.js";

/** Runs one test with a server of its own, which is offered MCP Apps. Rejects if a rule found an error. */
export async function withMcp(config: Config, info: TestInfo, use: (mcp: McpFixture) => Promise<void>): Promise<void> {
  const callSite = new CallSite(withMcp);
  const test = await beginTest(config, info).catch((error: unknown) => Promise.reject(atCallSite(error, callSite)));
  const { project, hooks } = test.plan;
  const processRun = WorkerEventLog.join(project);
  let outcome: Awaited<ReturnType<CodeTest["finish"]>>;
  try {
    const context = await test.open(callSite, true);
    const parts = { workspace: workspaceOf(test, context), backends: backendsOf(test, context) };
    await use(Object.assign(mcpOf(test), parts));
  } finally {
    if (info.status === "skipped") test.skip("the test skipped itself");
    outcome = await test.finish(info.error ? info.error.message?.split("\n")[0] || "the test failed" : false);
    for (const cause of await hooks.tearDownGlobally()) outcome.error ??= test.redact(`${cause.reason}`);
    processRun.leave();
    // Playwright may end a worker without notice.
    processRun.store();
  }
  if (outcome.error) throw (test.lastCall ?? callSite).error(outcome.error);
}

async function beginTest(config: Config, { title, file, line, testId, retry }: TestInfo): Promise<CodeTest> {
  const project = await currentProject();
  const plan = planOf(runPlanOf(project), layerOf(config, project, "mcpConfig"));
  const [revisionChoice = {}, second] = revisionChoicesOf(plan.settings);
  if (second)
    throw new InvalidInput({
      message: "protocol: a test uses exactly one revision",
      fix: "Set `protocol` in `mcpConfig`, with a Playwright project for each revision.",
    });
  const identity = { name: title, suite: basename(file), file, line, key: `${testId} ${retry}` };
  return new CodeTest(plan, { ...identity, revisionChoice, apps: true });
}

/** The views stay open until the test ends. What they have done by then is judged, so a fault after a click fails the test too. */
export async function withViews(
  mcp: McpFixture,
  choice: Parameters<typeof launchBrowser>[1],
  info: TestInfo,
  use: (views: Views) => Promise<void>,
): Promise<void> {
  const test = testsOfMethods.get(mcp.callTool) as CodeTest;
  const opened: { view: RenderedView; attempt: Attempt; started: boolean }[] = [];
  let launching: Promise<Browser> | undefined;

  const open: Views["open"] = async (tool, args, options) => {
    let frame!: FrameLocator;
    const { view: _, ...shape } = toolStep.shape;
    const kind = defineStep({
      ...toolStep,
      shape,
      describe: (fields) => toolStep.describe(fields),
      run: (fields, attempt) =>
        callTool(fields, attempt, async (call) => {
          launching ??= launchBrowser(test.plan.project, choice);
          const view = await openView(call, await attempt.deadline.excluding(launching), attempt);
          const entry = { view, attempt, started: false };
          opened.push(entry);
          const observation = await judgeOpened(view, call, attempt);
          [entry.started, frame] = [true, view.frame];
          return observation;
        }),
    });
    const callSite = new CallSite(open);
    const { error } = await test.step(callSite, "open", { tool, arguments: asSent(args), ...options }, kind);
    if (!frame) throw callSite.error(test.redact(`there is no result to show: the call got ${error?.description}`));
    return frame;
  };

  await use({
    open,
    get requests() {
      return opened.flatMap(({ view }) => view.hostRequests);
    },
  });
  for (const { view, attempt, started } of opened) {
    try {
      if (started) reportVerdict(await view.finish(), info.error !== undefined, attempt);
    } catch (error) {
      attempt.call.owner.test.stoppedBy(error);
    }
    await view.close();
  }
  await (await launching?.catch(() => undefined))?.close();
}
