import type { ToolTally } from "../core/fuzz-events.js";
import { isObject, type Json, type JsonObject } from "../core/json.js";
import { clip, messageOf, show } from "../core/text.js";
import type { Observation } from "../expectations/observation.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { possibleWrite } from "../protocol/read-only.js";
import type { ActionRecorder } from "./action-recorder.js";
import { type FuzzAction, type FuzzCall, scalarsIn } from "./actions.js";
import { type FuzzedTool, maySend } from "./fuzzed-tools.js";
import { slotsWithUnsafeDefault } from "./input/allowlist.js";
import { partsIn, type Slot } from "./input/argument-slot.js";
import { type ArgumentFlaw, withFlaw } from "./input/flaws.js";
import { flawed } from "./input/invalid.js";
import { inventor } from "./input/invented-names.js";
import { randomOf } from "./input/random.js";
import { attempts, type RefusedCall } from "./input/repair-arguments.js";
import type { ValueSources } from "./input/scalars.js";
import { drawn, renamed, renewed, variations } from "./input/valid.js";
import { type Style, valueFor } from "./input/values.js";
import { judgesInput, showsPastFailure } from "./judges/failure-subject.js";
import { errorText, isSuccess, readsAsError } from "./judges/failure-text.js";

export interface Budget {
  seed: number;
  /** The most generated calls for one tool. */
  cases: number;
}

/** The fractions of a tool's cases for each phase. The rest go to boundaries, and any left over to random calls. */
const SHARES = { search: 0.15, invalid: 0.3 };
/** A tool that runs only as a task is probably slow, so it gets only this fraction of the cases. */
const TASK_SHARE = 0.1;
const MIN_TASK_CASES = 10;
/** How many of the calls of the suites are changed one argument at a time. */
const MAX_EXAMPLES = 3;
const MAX_CRASHES = 5;
const LONGEST_ADVICE = 1000;

type Candidate = { args: Json | undefined; flaw?: ArgumentFlaw };

/** The calls to one tool, and how they went. */
export class ToolFuzzer {
  readonly tally: Omit<ToolTally, "test"> = { valid: 0, succeeded: 0, invalid: 0, refused: 0, doubts: [] };
  /** The valid calls that succeeded, in order. */
  readonly working: FuzzCall[] = [];
  /** Why the tool gets no more calls. */
  stopped?: string;
  /** Some of its calls were left out for lack of time. */
  outOfTime = false;
  /** The calls of the suites that worked. */
  private readonly examples: FuzzCall[] = [];
  /** The calls of the suites that wait for the turn of the tools that remove. */
  private readonly postponed: JsonObject[] = [];
  /** The first error of each kind, and how often that kind came. */
  private readonly errors = new Map<string, { text: string; times: number }>();
  private readonly withheld = new Set<string>();
  private readonly sent = new Set<string>();
  private readonly sources: ValueSources;
  private refusal?: RefusedCall;
  private generated = 0;
  private readonly cases: number;
  private crashes = 0;

  constructor(
    readonly target: FuzzedTool,
    private readonly recorder: ActionRecorder,
    { seed, cases }: Budget,
    /** Leaves out generated calls that are of no use to the caller. */
    private readonly isWanted: (args: JsonObject) => boolean = () => true,
  ) {
    const { pool, allowlist, invent } = recorder;
    this.cases = target.task ? Math.min(cases, Math.max(MIN_TASK_CASES, Math.ceil(cases * TASK_SHARE))) : cases;
    this.sources = {
      random: randomOf(seed, target.name),
      pool,
      allowlist,
      entries: [],
      proven: new Map(),
      advice: "",
      invent,
      creates: target.effect === "creates" || target.effect === "adds",
      neverLeftOut: slotsWithUnsafeDefault(target.root, target.readOnly, allowlist),
      removes: target.effect === "removes",
      mayWrite: (slot, value) => this.mayWrite(slot, value),
    };
  }

  /** The reason why no call of the tool is known to be read-only, if that is all that keeps it from being called. */
  whyNoReadingCall(): string | undefined {
    const { root } = this.target;
    const minimal = (mayWrite: ValueSources["mayWrite"]) =>
      valueFor(root, "minimal", { ...this.sources, random: randomOf(0, ""), invent: inventor(0), mayWrite });
    if (minimal(this.sources.mayWrite) !== undefined) return undefined;
    const args = minimal(() => false);
    const write = args && possibleWrite(root.terms, "", args);
    return write ? `no value of ${write.key} is known to be read-only` : undefined;
  }

  /** The values that the schema offers but that were not sent, because they may write. */
  get untried(): string[] {
    return [...this.withheld];
  }

  private mayWrite({ terms, key }: Slot, value: Json | undefined): boolean {
    const write = this.target.restricted ? possibleWrite(terms, key, value) : undefined;
    if (write?.offered) this.withheld.add(`${write.key}: ${show(write.value, 40)}`);
    return write !== undefined;
  }

  /** A value for the arguments, or for one part of them. */
  draw(style: Style, slot = this.target.root): Json | undefined {
    this.sources.entries = [...this.recorder.fuzzSession.readWorkspace().keys()];
    return this.stopped ? undefined : valueFor(slot, style, this.sources);
  }

  /** The arguments of a call that worked, with new names in place of those that we made up. */
  renewedArguments(): JsonObject | undefined {
    const [base] = this.bases;
    return base && renewed(base, this.sources);
  }

  /** The calls that others are made from: those of the suites, or else the first that worked. */
  private get bases(): FuzzCall[] {
    if (this.examples.length > 0) return this.examples;
    // An empty list often succeeds without reaching any of the tool's work.
    const first = this.working.find((call) => scalarsIn(call.arguments).length > 0) ?? this.working[0];
    return first ? [first] : [];
  }

  /** Makes a call of a suite. A tool that removes makes it only in its turn, so that the others still have things to work on. */
  async follow(args: JsonObject): Promise<Observation | undefined> {
    if (this.target.effect !== "removes") return this.sendExample(args);
    this.postponed.push(args);
    return undefined;
  }

  private async sendExample(args: JsonObject): Promise<Observation | undefined> {
    const { target, recorder, examples } = this;
    const call = recorder.allowedCall(target, args);
    const reply = call && (await this.play(call));
    const kindOf = ({ arguments: each }: FuzzCall) =>
      `${partsIn(target.root, each).map(({ path, value, shape }) => [path, shape?.values ? value : ""])}`;
    if (!call || !isSuccess(reply) || examples.length >= MAX_EXAMPLES) return reply;
    if (examples.some((each) => kindOf(each) === kindOf(call))) return reply;
    // The name that the test gave its thing now "already exists", so later calls need one that can be renewed.
    const other = this.sources.creates ? renamed(target.root, call, this.sources) : undefined;
    const copy = other && recorder.allowedCall(target, other);
    examples.push(copy && isSuccess(await this.play(copy)) ? copy : call);
    return reply;
  }

  /** Tries likely arguments until a call works. Earlier arguments may be sent again, since what they needed may exist by now. */
  async search(max = this.share("search") / 2): Promise<void> {
    for (const args of this.postponed.splice(0)) await this.sendExample(args);
    const before = this.working.length;
    this.sent.clear();
    this.refusal = undefined;
    const styles: Style[] = ["usual", "usual", "full", ...Array(Math.ceil(max) * 3).fill("guess")];
    await this.sendAll(
      this.valid(attempts(this.target.root, styles, this.sources, () => this.refusal)),
      max,
      () => this.working.length > before,
    );
  }

  /** Sends boundaries and unusual values one at a time, and then in random combinations. */
  async sendValid(): Promise<void> {
    const { root } = this.target;
    // A boundary tells little while the rest of the call is refused.
    if (this.working.length === 0) await this.search(this.share("search") * 1.5);
    const cut = await this.sendAll(this.valid(variations(root, this.bases, this.sources)), this.left);
    if (cut && !this.outOfTime) this.tally.doubts.push("not every boundary was tried: raise --cases");
    const { left } = this;
    const styles = Array.from({ length: Math.max(left, 0) }, (_, index): Style => (index % 3 ? "wild" : "guess"));
    await this.sendAll(this.valid(drawn(root, styles, this.sources)), left);
  }

  async sendInvalid(): Promise<void> {
    const empty = this.working.find((call) => canonicalJson(call.arguments) === "{}");
    if (empty) await this.play({ kind: "omit", call: empty });
    await this.sendAll(
      flawed(this.target.root, [...this.examples, ...this.working], this.sources),
      this.share("invalid"),
    );
  }

  /** How many of its calls, valid or not, may have done something. */
  get accepted(): number {
    const { succeeded, invalid, refused } = this.tally;
    return succeeded + invalid - refused;
  }

  /** Repeats the first calls that worked, since what they read may have changed. */
  async readAgain(): Promise<void> {
    for (const call of this.working.slice(0, 2)) await this.play(this.recorder.callOf(this.target, call.arguments));
  }

  /** Plays an action and counts it for this tool, unless the tool has been stopped. */
  async play(action: FuzzAction): Promise<Observation | undefined> {
    const { fuzzSession, deadline } = this.recorder;
    if (this.stopped) return undefined;
    if (deadline.passed) {
      this.outOfTime = true;
      return undefined;
    }
    const reply = await this.recorder.play(action);
    if (action.kind === "call") this.count(action, reply);
    if (fuzzSession.stuck) this.stopped = "a call got no answer";
    else if (fuzzSession.lost && ++this.crashes >= MAX_CRASHES)
      this.stopped = `it ended the server ${MAX_CRASHES} times`;
    return reply;
  }

  private count(call: FuzzCall, reply: Observation | undefined): void {
    const { tally } = this;
    if (call.flaw) {
      tally.invalid++;
      if (reply && readsAsError(reply)) tally.refused++;
      return;
    }
    tally.valid++;
    if (!reply) return;
    const isAboutOtherFailure = !reply.error && (judgesInput(call) || showsPastFailure({ call, reply }));
    if (readsAsError(reply) && !isAboutOtherFailure) this.learnFromError(call, clip(errorText(reply), LONGEST_ADVICE));
    else {
      tally.succeeded = this.working.push(call);
      const { proven } = this.sources;
      for (const { slot, value } of partsIn(this.target.root, call.arguments))
        if (typeof value !== "object" && !proven.get(slot)?.push(value)) proven.set(slot, [value]);
    }
  }

  get commonestError(): string | undefined {
    return [...this.errors.values()].sort((a, b) => b.times - a.times)[0]?.text;
  }

  /** Until a call works, errors may say what the tool wants. After that, they are mostly about our unusual values. */
  private learnFromError(call: FuzzCall, error: string): void {
    if (this.working.length > 0) return;
    this.refusal = { arguments: call.arguments, text: error };
    const { environment } = this.recorder.fuzzSession.session;
    const text = `${environment.withVariables(environment.project.redactor.text(error))}`.replace(/\s+/g, " ");
    const ours = scalarsIn(call.arguments).flatMap((value) =>
      typeof value === "string" && value.length > 1 ? value : [],
    );
    const said = ours.reduce((rest, value) => rest.replaceAll(value, ""), text).replace(/\S*[/\\]\S*/g, "");
    const kind = this.errors.get(said) ?? { text, times: 0 };
    this.errors.set(said, { ...kind, times: kind.times + 1 });
    this.sources.advice = `${said}\n${this.sources.advice}`.slice(0, LONGEST_ADVICE);
  }

  /** The cases that remain for valid arguments. */
  private get left(): number {
    return this.cases - this.share("invalid") - this.generated;
  }

  private share(kind: keyof typeof SHARES): number {
    return Math.ceil(this.cases * SHARES[kind]);
  }

  private *valid(source: Iterable<Json | undefined>): Generator<Candidate> {
    for (const args of source) yield { args };
  }

  /** Sends the candidates that are new and allowed. Returns whether `max` or the tool's budget stopped it early. */
  private async sendAll(candidates: Iterator<Candidate>, max: number, done = () => false): Promise<boolean> {
    this.sources.entries = [...this.recorder.fuzzSession.readWorkspace().keys()];
    for (let count = 0; !this.stopped && !done(); count++) {
      const call = this.next(candidates);
      if (!call) break;
      if (count >= max || this.generated >= this.cases) return true;
      const isLate = this.recorder.deadline.passed;
      this.outOfTime ||= isLate;
      if (isLate) break;
      this.generated++;
      await this.play(call);
    }
    return false;
  }

  private next(candidates: Iterator<Candidate>): FuzzCall | undefined {
    const { target, recorder, sent } = this;
    try {
      for (;;) {
        const { done, value } = candidates.next();
        if (done) return undefined;
        const { args, flaw } = value;
        if (!isObject(args) || (!flaw && this.mayWrite(target.root, args)) || !this.isWanted(args)) continue;
        if (!maySend(target, args, flaw, recorder.allowlist)) continue;
        if (sent.size < sent.add(canonicalJson(withFlaw(args, flaw))).size) return recorder.callOf(target, args, flaw);
      }
    } catch (error) {
      this.stopped = `no arguments can be made for its inputSchema: ${messageOf(error)}`;
      return undefined;
    }
  }
}
