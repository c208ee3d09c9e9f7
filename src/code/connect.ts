import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { InvalidInput } from "../core/errors.js";
import { toLogged } from "../core/finding.js";
import { keepAlive } from "../core/keep-alive.js";
import { explain } from "../report/error-message.js";
import { revisionChoicesOf } from "../server/revisions.js";
import type { ServerPlan } from "../server/session.js";
import type { Config } from "../suite/input-types.js";
import { CallSite } from "./call-site.js";
import { CodeTest } from "./code-test.js";
import { backendsOf, mcpOf, workspaceOf } from "./fixture-methods.js";
import { closed, type OpenConnection, opened } from "./open-connections.js";
import { atCallSite, layerOf, planOf, runPlanOf } from "./plan-code.js";
import type { Connection } from "./types.js";
import { currentProject, WorkerEventLog } from "./worker-event-log.js";

/** A config whose `backends` keep their names in the types. */
export type ConfigWith<Backends extends string> = Config & { backends?: Record<Backends, unknown> };

/** Starts or reaches a server, in any test runner or none. Close it with `close()` or `await using`. */
export async function connect<Backends extends string = string>(
  config: ConfigWith<Backends> = {},
): Promise<Connection<Backends>> {
  const callSite = new CallSite(connect);
  let plan: ServerPlan;
  let test: CodeTest;
  try {
    const project = await currentProject();
    plan = planOf(runPlanOf(project), layerOf(config, project));
    const [revisionChoice = {}, second] = revisionChoicesOf(plan.settings);
    if (second)
      throw new InvalidInput({
        message: "config.protocol: a connection uses exactly one revision",
        fix: "Connect once for each revision.",
      });
    const { file } = callSite;
    test = new CodeTest(plan, {
      name: basename(file ?? "connection"),
      suite: "connect",
      file,
      key: randomUUID(),
      revisionChoice,
    });
  } catch (error) {
    throw atCallSite(error, callSite);
  }

  let closing: Promise<{ error: string }> | undefined;
  let checked = 0;
  const finish = () =>
    keepAlive(async () => {
      const processRun = WorkerEventLog.join(plan.project);
      const outcome = await test.finish();
      const causes = await plan.hooks.tearDownGlobally();
      processRun.leave();
      closed(connection, processRun);
      return {
        ...outcome,
        error: [outcome.error, plan.project.redactor.text(explain([], causes, {}))].filter(Boolean).join("\n\n"),
      };
    });
  const close = (): Promise<void> => closeFrom(new CallSite(close));
  async function closeFrom(closeCallSite: CallSite): Promise<void> {
    if (closing) return void (await closing.catch(() => {}));
    closing = finish();
    const { error } = await closing;
    if (error) throw closeCallSite.error(error);
  }
  const connection: OpenConnection = {
    closeForgotten: () => closeFrom(callSite),
    isClosing: () => closing !== undefined,
    takeError() {
      const faults = test.test.faults.filter(({ rule }) => rule !== "expectation").slice(checked);
      checked += faults.length;
      return faults.length > 0 ? callSite.error(test.redact(explain(faults.map(toLogged), [], {}))) : undefined;
    },
  };

  try {
    const variables = await test.open(callSite, true);
    opened(connection);
    return Object.assign(mcpOf(test), {
      workspace: workspaceOf(test, variables),
      backends: backendsOf(test, variables),
      close,
      [Symbol.asyncDispose]: close,
    });
  } catch (error) {
    const { footer } = await finish();
    throw callSite.error([(error as Error).message, footer].filter(Boolean).join("\n"));
  }
}
