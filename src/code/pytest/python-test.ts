import { setTimeout as sleep } from "node:timers/promises";
import { TestSkipped } from "../../core/errors.js";
import type { Json, JsonObject } from "../../core/json.js";
import { parseData, withExactNumbers } from "../../core/json-data.js";
import { textsOf } from "../../protocol/messages.js";
import { SETTLE_MS } from "../../runner/test-group.js";
import type { ServerPlan } from "../../server/session.js";
import { CallSite } from "../call-site.js";
import { CodeTest, type CodeTestOptions } from "../code-test.js";
import { backendsOf, mcpOf, workspaceOf } from "../fixture-methods.js";
import type { CodeTestEnd } from "../test-end.js";
import type { Backend, Mcp, Reply, Workspace } from "../types.js";

/** A call of the code API, or a read of one of its properties. */
export interface Call {
  /** Such as `["mcp", "callTool"]` or `["backends", "github", "stub"]`. */
  path: ["mcp" | "workspace", string] | ["backends", string, string];
  args: Json[];
  /** The last argument, for the methods that take options. */
  options?: JsonObject;
  /** Python may cancel the call, which cancels its request. */
  cancellable?: boolean;
}

/** How pytest saw a test end. Without any of these, it passed. */
export interface Ending {
  /** The first line of its error. */
  failure?: string;
  skipped?: string;
  /** Why the failure was expected. */
  expected?: string;
  /** The first method whose coroutine was not awaited. */
  neverAwaited?: string;
}

/** Python's own traceback says where a call was made. */
const NO_CALL_SITE = new CallSite(() => {});

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** One test in Python, on the code API. */
export class PythonTest {
  private readonly test: CodeTest;
  private readonly fixtures: { mcp: Mcp; workspace?: Workspace; backends?: Record<string, Backend> };
  private readonly cancellable = new Map<AbortSignal, Promise<unknown>>();
  private ending?: Promise<CodeTestEnd>;
  private abandonCalls!: (error: Error) => void;
  /** The code API never settles a call that outlives its test, but a Python thread may be waiting for it. */
  private readonly abandoned = new Promise<never>((_, reject) => {
    this.abandonCalls = reject;
  });

  constructor(plan: ServerPlan, options: CodeTestOptions) {
    const skip = (reason: string) => {
      throw new TestSkipped(reason);
    };
    this.test = new CodeTest(plan, { ...options, signal: new AbortController().signal, skip, spell: snakeCase });
    const mcp = mcpOf(this.test);
    const assertContract = async (manifest: string) =>
      (await import("../assert-contract.js")).assertContract(mcp, manifest);
    this.fixtures = { mcp: Object.assign(mcp, { assertContract }) };
    this.abandoned.catch(() => {});
  }

  get isOpen(): boolean {
    return this.ending === undefined;
  }

  /** Makes the workspace and starts the backends. */
  async open(): Promise<{ path: string; backends: Record<string, string> }> {
    const context = await Promise.race([this.test.open(NO_CALL_SITE), this.abandoned]);
    const [workspace, backends] = [workspaceOf(this.test, context), backendsOf(this.test, context)];
    Object.assign(this.fixtures, { workspace, backends });
    const urls = Object.entries(backends).map(([name, { url }]) => [name, url]);
    return { path: workspace.path, backends: Object.fromEntries(urls) };
  }

  async call({ path, args, options, cancellable }: Call, signal: AbortSignal): Promise<unknown> {
    const [fixture, name] = path;
    // These two are the running server's.
    if (fixture === "mcp" && (name === "pid" || name === "url")) {
      await Promise.race([this.test.open(NO_CALL_SITE, true), this.abandoned]);
      return this.fixtures.mcp[name];
    }
    const method = path.reduce<unknown>((owner, key) => Reflect.get(owner as object, key), this.fixtures);
    const last = options ? [cancellable ? { ...options, signal } : options] : [];
    // `None` for the arguments of a call means that there are none.
    const given = options ? args.map((each) => each ?? undefined) : args;
    const work = Reflect.apply(method as () => unknown, undefined, [...given, ...last]) as Promise<unknown>;
    if (cancellable) this.cancellable.set(signal, work);
    const result = await Promise.race([work, this.abandoned]).finally(() => this.cancellable.delete(signal));
    return options ? withExactData(result as Reply<Json | undefined>) : result;
  }

  /** The verdict so far, for a test whose fixtures may still make calls. */
  async check(): Promise<Pick<CodeTestEnd, "error">> {
    await sleep(SETTLE_MS);
    return { error: this.test.takeFaults() };
  }

  finish(ending: Ending): Promise<CodeTestEnd> {
    this.ending ??= this.end(ending);
    return this.ending;
  }

  private async end({ failure, skipped, expected, neverAwaited }: Ending): Promise<CodeTestEnd> {
    const { test } = this;
    // Python does not wait for a call that it has cancelled, and such a call was not forgotten.
    await Promise.allSettled([...this.cancellable].flatMap(([signal, work]) => (signal.aborted ? work : [])));
    if (skipped !== undefined) test.skip(skipped);
    if (expected !== undefined) test.test.info.fails = expected;
    if (neverAwaited !== undefined) test.neverAwaited(neverAwaited);
    const passed = failure === undefined && skipped === undefined;
    const end = await test.finish(passed ? false : failure);
    this.abandonCalls(NO_CALL_SITE.error("the test ended while this call was still waiting"));
    return end;
  }
}

/** Python's integers have no limit, so it gets the digits of those that JavaScript has rounded, as `{ $number: DIGITS }`. */
function withExactData({ text, data, result }: Reply<Json | undefined>) {
  const source = typeof data === "number" ? textsOf(result).find((each) => parseData(each) !== undefined) : undefined;
  return { text, data: withExactNumbers(data ?? null, source ?? text), result: withExactNumbers(result ?? {}) };
}
