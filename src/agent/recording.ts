import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import * as z from "zod";
import { InvalidInput } from "../core/errors.js";
import { formatPath, type JsonObject } from "../core/json.js";
import type { AgentTestPlan } from "../suite/agents.js";
import { NewerFormat, readStored, writeStored } from "../suite/files/stored-file.js";
import { json, jsonObject } from "../suite/schema-parts.js";
import { flawsOf } from "../suite/validate.js";

const call = { call: z.string(), arguments: json };

const entry = z.union(
  [
    z.strictObject({ reasoning: z.string() }),
    // The last reply is the answer.
    z.strictObject({ reply: z.string() }),
    // A tool of the driver's own, which is not replayed.
    z.strictObject({ own: z.string(), arguments: json }),
    // A call that could not be sent.
    z.strictObject({ ...call, refused: z.string() }),
    // `tools` is there if the call changed what the server offers, and `withheld` if the driver kept the result back.
    z.strictObject({ ...call, result: jsonObject, tools: z.string().optional(), withheld: z.string().optional() }),
  ],
  "a turn",
);

const transcript = z.strictObject({
  asked: jsonObject,
  tools: z.string(),
  turns: z.array(entry),
  stopped: z.string().optional(),
  judge: z.strictObject({ model: z.string(), rubric: z.string(), pass: z.boolean(), reason: z.string() }).optional(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  durationMs: z.number(),
});

const take = z.strictObject({
  test: z.string(),
  revision: z.string().optional(),
  model: z.string(),
  runs: z.array(z.array(transcript)),
});

const fileSchema = z.object({ tests: z.array(take), tools: z.record(z.string(), jsonObject) });

export type Entry = z.infer<typeof entry>;
/** One conversation. Its tools are named by their digest, since many conversations have the same. */
export type Transcript = z.infer<typeof transcript>;
type Content = z.infer<typeof fileSchema>;

const digestsOf = ({ tools, turns }: Transcript) => [
  tools,
  ...turns.flatMap((turn) => ("tools" in turn && turn.tools) || []),
];

/** The conversations of one test, in `<suite>.recording.json`, which the tests of a suite share. */
export class Recording {
  readonly shown: string;
  private readonly file: string;
  private readonly content: Content;

  constructor(private readonly plan: AgentTestPlan) {
    this.file = `${plan.beside.file}.recording.json`;
    this.shown = `${plan.beside.shown}.recording.json`;
    this.content = this.read();
  }

  /** The conversations of each run, if the model has been recorded. */
  runsOf(model: string): Transcript[][] | undefined {
    return this.own().find((each) => each.model === model)?.runs;
  }

  get models(): string[] {
    return this.own().map(({ model }) => model);
  }

  get hasOtherProtocols(): boolean {
    return this.content.tests.some(({ test }) => test === this.stored(this.plan.name));
  }

  toolsOf(digest: string): JsonObject {
    return this.content.tools[digest] ?? {};
  }

  digestOf(tools: JsonObject): string {
    const digest = createHash("sha256").update(JSON.stringify(tools)).digest("hex").slice(0, 12);
    this.content.tools[digest] = tools;
    return digest;
  }

  /** Replaces these models' runs. Those of others go too, unless these stand in for them only this once. */
  save(runs: Map<string, Transcript[][]>, overridden: boolean): void {
    const { revision, beside } = this.plan;
    // Other tests may have written since this one was planned.
    const now = this.read();
    const names = beside.names && new Set([...beside.names].map((name) => this.stored(name)));
    const stays = (each: Content["tests"][number]) =>
      this.isOwn(each) ? overridden && !runs.has(each.model) : (names?.has(each.test) ?? true);
    const test = this.stored(this.plan.name);
    const keyOf = (each: Content["tests"][number]) => [each.test, each.revision, each.model].join("\0");
    const tests = [...now.tests.filter(stays), ...[...runs].map(([model, runs]) => ({ test, revision, model, runs }))];
    tests.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
    const known = { ...now.tools, ...this.content.tools };
    const used = tests.flatMap((each) => each.runs.flat().flatMap(digestsOf)).sort();
    writeStored(this.file, { tests, tools: Object.fromEntries(used.map((digest) => [digest, known[digest]])) });
  }

  private stored(name: string): string {
    return this.plan.project.redactor.text(name);
  }

  private isOwn({ test, revision }: Content["tests"][number]): boolean {
    return test === this.stored(this.plan.name) && revision === this.plan.revision;
  }

  private own(): Content["tests"] {
    return this.content.tests.filter((each) => this.isOwn(each));
  }

  private read(): Content {
    const fix = "Restore it, or record the whole suite again with --live.";
    try {
      if (!existsSync(this.file)) return { tests: [], tools: {} };
      const content = readStored(this.file, this.shown, fix);
      const [flaw] = flawsOf(fileSchema, content);
      const broken = (why: string) => new InvalidInput({ message: `${this.shown} is broken: ${why}`, fix });
      if (flaw) throw broken(`${flaw.message} (at ${formatPath(flaw.at)})`);
      const { tests, tools } = content as Content;
      const lost = tests.flatMap(({ runs }) => runs.flat().flatMap(digestsOf)).find((digest) => !tools[digest]);
      if (lost !== undefined) throw broken(`it lacks the tools ${lost}`);
      return { tests, tools };
    } catch (error) {
      // The tests that are not selected would lose theirs.
      if (
        this.plan.live &&
        !this.plan.beside.partly &&
        error instanceof InvalidInput &&
        !(error instanceof NewerFormat)
      )
        return { tests: [], tools: {} };
      throw error;
    }
  }
}
