import { variableNameProblem } from "../config/variable-check.js";
import { referencesIn } from "../config/variable-syntax.js";
import { isObject, type Json, type JsonObject, partsOf } from "../core/json.js";
import { isSecretName } from "../core/secret-detection.js";
import type { Captures } from "../expectations/capture.js";
import { markErrors } from "../expectations/judge.js";
import { CallSanitizer, marked, WORD } from "../init/call-sanitizer.js";
import { type ExpectedReply, expectedOf, holdsFor, requestKeysOf, startOf, writtenStep } from "../init/call-step.js";
import { OUR_VARIABLE, otherBlock } from "../init/infer-expectation.js";
import type { WrittenStep } from "../init/saved-test.js";
import { GAP } from "../init/text-sanitizer.js";
import type { TestEnvironment } from "../server/test-environment.js";
import type { RecordedCall } from "./call-collector.js";
import { captureOf } from "./capture-source.js";
import { keyOf, MadeValues, type Source } from "./made-values.js";
import { dataMatcher, type ReplyValues, textPattern } from "./whole-reply.js";

interface Entry {
  call: RecordedCall;
  request: JsonObject;
  capture: Captures;
}

/** Turns the calls of a conversation into steps, one at a time. A value that a reply made and a later call sent becomes a capture. */
export class ConversationSteps {
  readonly steps: WrittenStep[] = [];
  readonly sanitizer: CallSanitizer;
  private readonly entries: Entry[] = [];
  private readonly values = new MadeValues();

  constructor(private readonly environment: TestEnvironment) {
    this.sanitizer = new CallSanitizer(environment);
  }

  /** Adds the step for a call. Returns whether earlier steps have changed, as they do when one of them gets a capture. */
  add(recorded: RecordedCall): boolean {
    const { entries, values, sanitizer } = this;
    const call = { ...recorded, observation: markErrors(recorded.observation, this.environment) };
    const position = entries.length;
    let firstChanged = position;
    const variableOf = (source: Source, key: string) => {
      if (isOffered(source.value, call)) return undefined;
      if (source.variable === undefined && this.capture(source, key))
        firstChanged = Math.min(firstChanged, source.call);
      return source.variable ? marked(source.variable) : undefined;
    };
    const request = requestKeysOf(call, (value) =>
      sanitizer.sent(value, (scalar, key) => this.replaced(scalar, key, variableOf)),
    );
    values.noteSent([call.name, call.arguments ?? {}, ...call.answered.map(({ result }) => result)]);
    values.noteReply(position, call.observation);
    entries.push({ call, request: { ...request, as: this.environment.settings.defaultCaller }, capture: {} });
    for (const [offset, entry] of entries.slice(firstChanged).entries())
      this.steps[firstChanged + offset] = this.write(entry, firstChanged + offset);
    return firstChanged < position;
  }

  /** Gives the step that made a value a capture for it. Returns false if there is no way to find the value again. */
  private capture(source: Source, sentUnder: string): boolean {
    const entry = this.entries[source.call];
    const capture = entry && captureOf(source, entry.call.observation, this.sanitizer);
    const name = capture && this.freeName(sentUnder || keyOf(source.path));
    source.variable = name ?? null;
    if (!entry || !capture || !name) return false;
    entry.capture[name] = capture;
    this.sanitizer.captures.set(name, source.value);
    return true;
  }

  private freeName(key: string): string {
    const word = key.replace(/\W+/g, "_").slice(0, 40);
    const base = /^[a-z]/i.test(word) && !variableNameProblem(word) ? word : "id";
    const { variables } = this.environment;
    const isTaken = (name: string) =>
      this.sanitizer.captures.has(name) || variables.bindings.captures.has(name) || name in variables.vars;
    let name = base;
    for (let number = 2; isTaken(name); number++) name = `${base}_${number}`;
    return name;
  }

  /** A scalar, or the words inside it, with what `replace` gives in the place of each value that a reply made. */
  private replaced(
    scalar: Json,
    key: string,
    replace: (source: Source, key: string) => string | undefined,
    otherWord = (word: string) => word,
  ): Json {
    const whole = this.values.sourceOf(scalar, key);
    const forWhole = whole && replace(whole, key);
    if (forWhole !== undefined || typeof scalar !== "string") return forWhole ?? scalar;
    return scalar.replace(WORD, (word, index: number) => {
      const source = this.values.sourceOfWord(word, scalar[index - 1] === "/");
      return (source && replace(source, "")) ?? otherWord(word);
    });
  }

  private write({ call, request, capture }: Entry, position: number): WrittenStep {
    const { sanitizer } = this;
    const standIn = ({ variable, call: madeBy }: Source) => {
      if (!variable) return undefined;
      return madeBy < position ? marked(variable) : GAP;
    };
    // A reply often quotes what its own step sends or captures. A short id in a text may also be any other number, so it is left open.
    const own = new Set(
      [...referencesIn(request).map(({ name }) => name), ...Object.keys(capture)].map(
        (name) => `${sanitizer.captures.get(name) ?? ""}`,
      ),
    );
    const template = (value: Json, key = ""): Json => {
      if (Array.isArray(value)) return value.map((item) => template(item, key));
      if (isObject(value))
        return Object.fromEntries(
          partsOf(value).map(([name, part]) => [sanitizer.template(name), template(part, `${name}`)]),
        );
      return sanitizer.templateOfMarked(this.replaced(value, key, standIn, (word) => (own.has(word) ? GAP : word)));
    };
    const values = { sanitizer, template, wasSent: (key: string, value: Json) => this.values.wasSent(key, value) };
    return writtenStep(request, expectedReply(call, values), partsOf(capture).length > 0 ? capture : undefined);
  }
}

/** A name that the tool's own schema offers, as in an `enum`, was not made by a reply. */
function isOffered(value: Json, { name, inputSchema }: RecordedCall): boolean {
  return (
    typeof value === "string" &&
    (value === name ? inputSchema !== undefined : JSON.stringify(inputSchema ?? {}).includes(JSON.stringify(value)))
  );
}

/** Expects the whole reply where that is safe, and otherwise what `init` would. */
function expectedReply(call: RecordedCall, values: ReplyValues): ExpectedReply {
  const { sanitizer, template } = values;
  const { observation } = call;
  const { text, data, result, error } = observation;
  if (!error && !isSecretName(call.name) && !text.includes(OUR_VARIABLE)) {
    const view =
      typeof data === "object"
        ? { data: dataMatcher(data, values) }
        : { text: text ? textPattern(`${template(startOf(text))}`, sanitizer) : undefined };
    const expect = { ...view, result: otherBlock({ result }) };
    if (partsOf(view).length > 0 && holdsFor(expect, observation, sanitizer)) return { expect };
  }
  return expectedOf(call, template, sanitizer);
}
