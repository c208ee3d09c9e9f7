import { createHash } from "node:crypto";
import { updateStored } from "../config/files/stored-file.js";
import type { Project } from "../config/project.js";
import { InvalidInput } from "../core/errors.js";
import { NewerFormat } from "../core/format-version.js";
import type { JsonObject } from "../core/json.js";
import { count } from "../core/text.js";
import { compareTexts } from "../protocol/canonical-json.js";
import type { AgentTestPlan } from "../suite/agent-feature.js";
import type { Model } from "./models.js";
import { type Content, digestsIn, type RecordedRun, readRecording, type Transcript } from "./recording-file.js";

/** Each file's content when the run was planned. A file is read once, however many tests share it. */
const planned = new WeakMap<Project, Map<string, Content>>();

/** The conversations of one test, in `<suite>.recording.json`, which the tests of a suite share. */
export class Recording {
  readonly shown: string;
  private readonly file: string;
  private readonly content: Content;

  constructor(private readonly plan: AgentTestPlan) {
    this.file = `${plan.suiteFile.file}.recording.json`;
    this.shown = `${plan.suiteFile.shown}.recording.json`;
    const files = planned.get(plan.project) ?? new Map<string, Content>();
    this.content = files.get(this.file) ?? this.read();
    planned.set(plan.project, files.set(this.file, this.content));
  }

  /** Why the recording lacks some runs of a model, if it does. */
  whyIncomplete(model: string, wanted: number): string | undefined {
    const { models } = this;
    const runs = this.runsOf(model);
    if (models.length === 0)
      return `it has no recording${this.hasOtherProtocols ? " with this setting of `protocol`" : ""}`;
    if (!runs) return `the model has changed: it was recorded with ${models.join(", ")}, and not ${model}`;
    if (runs.length >= wanted) return undefined;
    return `it was recorded with ${count(runs.length, "run")} of ${model}, and now has ${wanted}`;
  }

  /**
   * The conversations to replay in one run. A model that was never recorded gets those of a model that the test no
   * longer names, since their calls can still show a changed result.
   */
  conversationsOf({ name: model }: Model, run: number, models: Model[]): Transcript[] | undefined {
    const named = models.map(({ name }) => name);
    const dropped = this.own().filter((each) => !named.includes(each.model));
    const added = named.filter((each) => !this.runsOf(each));
    return (this.runsOf(model) ?? dropped[added.indexOf(model)]?.runs)?.[run - 1];
  }

  private runsOf(model: string): Transcript[][] | undefined {
    return this.own().find((each) => each.model === model)?.runs;
  }

  /** The names of the models with which this test was recorded. */
  get models(): string[] {
    return this.own().map(({ model }) => model);
  }

  private get hasOtherProtocols(): boolean {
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

  /** Replaces the runs of these models. Runs of other models are dropped, unless MODELS_TO_TEST has `overridden` the models. */
  save(runs: Map<string, Transcript[][]>, overridden: boolean): void {
    // Other tests, and other runs, may have written since this one was planned.
    updateStored(this.file, () => this.merged(this.read(), runs, overridden));
  }

  private merged(now: Content, runs: Map<string, Transcript[][]>, overridden: boolean): object {
    const { revision, suiteFile } = this.plan;
    const names = suiteFile.names && new Set([...suiteFile.names].map((name) => this.stored(name)));
    const stays = (each: RecordedRun) =>
      this.isOwn(each) ? overridden && !runs.has(each.model) : (names?.has(each.test) ?? true);
    const test = this.stored(this.plan.name);
    const keyOf = (each: RecordedRun) => [each.test, each.revision, each.model].join("\0");
    const tests = [...now.tests.filter(stays), ...[...runs].map(([model, runs]) => ({ test, revision, model, runs }))];
    tests.sort((a, b) => compareTexts(keyOf(a), keyOf(b)));
    const known = { ...now.tools, ...this.content.tools };
    const used = digestsIn(tests).sort();
    return { tests, tools: Object.fromEntries(used.map((digest) => [digest, known[digest]])) };
  }

  private stored(name: string): string {
    return this.plan.project.redactor.text(name);
  }

  private isOwn({ test, revision }: RecordedRun): boolean {
    return test === this.stored(this.plan.name) && revision === this.plan.revision;
  }

  private own(): RecordedRun[] {
    return this.content.tests.filter((each) => this.isOwn(each));
  }

  /** A live run of a whole suite replaces a broken file. Other runs throw, or unselected tests would lose their recordings. */
  private read(): Content {
    const { live, suiteFile } = this.plan;
    try {
      return readRecording(this.file, this.shown, this.plan.project.limits);
    } catch (error) {
      if (live && !suiteFile.partly && error instanceof InvalidInput && !(error instanceof NewerFormat))
        return { tests: [], tools: {} };
      throw error;
    }
  }
}
