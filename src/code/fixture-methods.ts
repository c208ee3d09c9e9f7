// `performance` is imported, since fake timers replace the global.
import { performance } from "node:perf_hooks";
import type { Project } from "../config/project.js";
import { parseOrigin } from "../core/origin.js";
import type { Observation } from "../expectations/observation.js";
import type { StepKind } from "../steps/step.js";
import type { TestContext } from "../steps/test-context.js";
import { CallSite } from "./call-site.js";
import type { CodeTest } from "./code-test.js";
import { literalValue } from "./escape-variables.js";
import { layerOf, placeOf } from "./plan-code.js";
import { awaitTaskStep, startTaskStep } from "./task-steps.js";
import type { AgentRun, Backend, Mcp, Reply, Workspace } from "./types.js";

/** What the matcher needs to know about a reply, beyond its `text`, `data` and `result`. */
export const observed = new WeakMap<object, { observation: Observation; durationMs: number; project: Project }>();

/** The test that each method belongs to, so that an assertion can find the test from `mcp`. */
export const testsOfMethods = new WeakMap<object, CodeTest>();

/** Makes API methods from functions that each build a step. */
function methodsOn(test: CodeTest) {
  return <Args extends unknown[]>(name: string, toStep: (...args: Args) => object, kind?: StepKind) => {
    const method = async (...args: Args): Promise<Reply<never>> => {
      const startedAt = performance.now();
      const observation = await test.step(new CallSite(method), name, toStep(...args), kind);
      const { text, data, result, calls } = observation;
      const reply = { text, data, result, ...(calls && { calls }) } as Reply<never>;
      observed.set(reply, {
        observation,
        durationMs: performance.now() - startedAt,
        project: test.plan.project,
      });
      return reply;
    };
    testsOfMethods.set(method, test);
    return method;
  };
}

/** Arguments cross the wire as JSON, so a `Date` becomes text and an undefined key is left out, as with any client. */
export function asSent(args: object | undefined): object | undefined {
  try {
    return args && (JSON.parse(JSON.stringify(args)) as object);
  } catch {
    // The step's validation will name the part that is not valid JSON.
    return args;
  }
}

export function mcpOf(test: CodeTest): Mcp {
  const method = methodsOn(test);
  const methods: Omit<Mcp, "pid" | "url"> = {
    list: method("list", (list, options) => ({ list, ...options })),
    callTool: method("callTool", (tool, args, options) => ({ tool, arguments: asSent(args), ...options })),
    readResource: method("readResource", (resource, options) => ({ resource, ...options })),
    getPrompt: method("getPrompt", (prompt, args, options) => ({ prompt, arguments: asSent(args), ...options })),
    complete: method("complete", (complete, options) => ({ complete, ...options })),
    subscribe: method("subscribe", (subscribe, options) => ({ subscribe, ...options })),
    unsubscribe: method("unsubscribe", (unsubscribe, options) => ({ unsubscribe, ...options })),
    waitFor: method("waitFor", (wait, options) => ({ wait, ...options })),
    notify: method("notify", (notify, params, options) => ({ notify, params: asSent(params), ...options })),
    sendRaw: method("sendRaw", (raw, options) => ({ raw, ...options })),
    startTask: method(
      "startTask",
      (tool, args, options) => ({ tool, arguments: asSent(args), ...options }),
      startTaskStep,
    ),
    getTask: method("getTask", (taskId, options) => ({ request: "tasks/get", params: { taskId }, ...options })),
    awaitTask: method("awaitTask", (taskId, options) => ({ taskId, ...options }), awaitTaskStep),
    cancelTask: method("cancelTask", (taskId, options) => ({
      request: "tasks/cancel",
      params: { taskId },
      ...options,
    })),
    request: method("request", (request, params, options) => ({ request, params: asSent(params), ...options })),
    readLog: method("readLog", (log, options) => ({ log: log ?? "stderr", ...options })),
    restart: method("restart", (options) => ({ restart: true, ...options })),
  };
  // They are not enumerable, since reading one before the server has started throws.
  return Object.defineProperties(methods as Mcp, {
    pid: { get: () => test.link.pid },
    url: { get: () => test.link.target.url?.href },
  });
}

export function askOf(test: CodeTest): AgentRun["ask"] {
  return methodsOn(test)("ask", (ask: string, options?: object) => ({ ask, ...options })) as never;
}

export function workspaceOf(test: CodeTest, { session: { environment } }: TestContext): Workspace {
  const workspace: Workspace = {
    path: environment.workspace.path,
    read: async (file) => (await test.step(new CallSite(workspace.read), "read", { file })).text,
    write: async (file, write) => void (await test.step(new CallSite(workspace.write), "write", { file, write })),
    run: methodsOn(test)("run", (run, options) => ({ run, ...options })),
    keep(reason) {
      environment.workspace.keepReason = reason;
    },
  };
  return workspace;
}

export function backendsOf(
  test: CodeTest,
  { settings, variables, session: { environment } }: TestContext,
): Record<string, Backend> {
  const entries = settings.layers
    .flatMap(({ values }) => Object.keys(values.backends ?? {}))
    .map((name) => {
      const backend: Backend = {
        url: parseOrigin(name) ?? variables.text(`\${backend.${name}}`),
        requests: methodsOn(test)("requests", (options) => ({ backend: name, ...options })),
        stub: (...stubs) =>
          test.addLayer(new CallSite(backend.stub), () =>
            layerOf(
              { backends: { [name]: literalValue(placeOf("stub", stubs, environment.project).value ?? []) } },
              environment.project,
              "stub",
            ),
          ),
      };
      return [name, backend];
    });
  return Object.fromEntries(entries);
}
