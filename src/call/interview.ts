import { createInterface, type Interface } from "node:readline";
import type { Readable } from "node:stream";
import { whenCancelled } from "../connection/requester.js";
import { at, type Json, type JsonObject, listAt, objectAt, partsOf, textAt } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import { hideCredentials } from "../core/sent-credentials.js";
import { show } from "../core/text.js";
import type { FinishedCall } from "../init/call-step.js";
import { validatePartly } from "../protocol/partial-validation.js";
import { inert, inertLines } from "../report/paint.js";
import { describeType, readAs, typeAt } from "./argument-types.js";

const DECLINE = "/decline";
const YES_NO = new Map(Object.entries({ y: true, yes: true, n: false, no: false }));

/** The person has declined or cancelled a question, part of the way through it. */
class Unanswered {
  constructor(readonly action: "decline" | "cancel") {}
}

/** Puts a server's elicitations to the person at the terminal, one at a time. */
export class Interview {
  readonly answered: FinishedCall["answered"] = [];
  private reader?: Interface;
  private lines?: AsyncIterator<string>;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly input: Readable,
    private readonly write: (text: string) => void,
    private readonly redactor: Redactor,
    private readonly signal: AbortSignal,
  ) {}

  readonly ask = (question: JsonObject): Promise<JsonObject> => {
    const asking = this.queue.then(async () => {
      const result = await this.put(objectAt(question, "params"));
      hideCredentials(result, this.redactor);
      this.answered.push({ question, result });
      return result;
    });
    this.queue = asking;
    return asking;
  };

  close(): void {
    this.reader?.close();
  }

  private async put({ message, url, requestedSchema }: JsonObject): Promise<JsonObject> {
    this.write(`The server asks: ${inertLines(this.redactor.text(`${message}`)).join("\n")}\n`);
    const fields = partsOf(at(requestedSchema, "properties"));
    if (fields.length === 0) {
      if (url !== undefined) this.say(`It wants you to open ${url}`);
      const line = await this.read("Accept? [y/N]");
      if (line instanceof Unanswered) return { action: line.action };
      return YES_NO.get(line.toLowerCase())
        ? { action: "accept", content: url === undefined ? {} : undefined }
        : { action: "decline" };
    }
    this.say(`Type ${DECLINE} to decline, or Ctrl-D to cancel.`);
    const content: [string, Json | undefined][] = [];
    for (const [name] of fields) {
      const value = await this.askFor(`${name}`, objectAt(requestedSchema));
      if (value instanceof Unanswered) return { action: value.action };
      content.push([`${name}`, value]);
    }
    return { action: "accept", content: Object.fromEntries(content) };
  }

  /** Asks until the value fits its schema. An empty line takes the default, or leaves an optional field out. */
  private async askFor(name: string, form: JsonObject): Promise<Json | undefined | Unanswered> {
    const field = objectAt(form, "properties", name);
    const isRequired = listAt(form, "required").includes(name);
    const isList = typeAt(form, [name]).types.includes("array");
    const hints = [
      describeType(form, [name]),
      isList && "with commas",
      field.default === undefined ? !isRequired && "optional" : `default ${show(field.default)}`,
    ];
    const about = textAt(field, "description") ?? textAt(field, "title");
    for (;;) {
      const line = await this.read(`${name}${about ? `, ${about}` : ""} (${hints.filter(Boolean).join(", ")}):`);
      if (line instanceof Unanswered) return line;
      if (line === "" && (field.default !== undefined || !isRequired)) return field.default;
      const asSwitch = field.type === "boolean" ? YES_NO.get(line.toLowerCase()) : undefined;
      const value = isList ? line.split(",").map((item) => item.trim()) : (asSwitch ?? readAs(line, form, [name]));
      const verdict = value === undefined || line === "" ? undefined : validatePartly(field, value);
      const problem = typeof verdict === "object" ? verdict.violations[0]?.message : undefined;
      if (verdict !== undefined && !problem) return value;
      this.say(line === "" ? "This one is required." : `That is not valid${problem ? `: it ${problem}` : ""}.`);
    }
  }

  private async read(prompt: string): Promise<string | Unanswered> {
    this.write(`  ${inert(this.redactor.text(prompt))} `);
    // The terminal itself edits the line, and turns Ctrl-C into a signal.
    this.reader ??= createInterface({ input: this.input, terminal: false });
    this.lines ??= this.reader[Symbol.asyncIterator]();
    const next = await Promise.race([this.lines.next(), whenCancelled(this.signal)]);
    if ("done" in next && !next.done)
      return next.value.trim() === DECLINE ? new Unanswered("decline") : next.value.trim();
    this.write("\n");
    return new Unanswered("cancel");
  }

  private say(line: string): void {
    this.write(`  ${inert(this.redactor.text(line))}\n`);
  }
}
