import {
  appendFileSync,
  chmodSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Project } from "../config/project.js";
import { savedSettings } from "../config/saved-settings.js";
import { type Layer, mergeLayers } from "../config/settings.js";
import { NoVerdict } from "../core/errors.js";
import { at, type JsonObject, listAt, partsOf } from "../core/json.js";
import { describeFileError, isSystemError } from "../environment/file-error.js";
import { withLock } from "../environment/file-lock.js";
import { realLocation } from "../environment/real-paths.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import type { SuiteFile } from "./suite-file.js";
import { findSlot, hasNoData, lineBreakOf, type TestSlot } from "./test-slot.js";
import { flowText, itemText, settingsText } from "./yaml-text.js";

/** A step as a suite writes it, with the lines of a comment. */
export interface WrittenStep {
  step: JsonObject;
  notes: string[];
}

/** A test has a `name` and its own settings in `head`, and either `steps` or, if it will never have more, a `sole` step. */
export type TestToSave = { head: JsonObject & { name: string } } & ({ steps: WrittenStep[] } | { sole: WrittenStep });

/** How and where the test was last written. */
interface Placed extends Pick<TestSlot, "indent" | "lineBreak"> {
  name: string;
  /** The settings that the suite lacks, and that the test therefore has. */
  settings: JsonObject;
  text: string;
  /** The file's identity, size and time after that write, if nothing follows the test. */
  endStamp?: string;
}

/**
 * One test in a suite file, which may be saved again as it grows. The rest of the file keeps every byte, also what another process
 * or an editor has written in the meantime, and the file is a whole suite at every moment.
 */
export class SavedTest {
  private placed?: Placed;
  private readonly settings: JsonObject;
  private readonly stepTexts = new WeakMap<WrittenStep, string>();

  /** `typed` are the settings of the command line. Those of the config apply to the suite anyway. */
  constructor(
    private readonly file: SuiteFile,
    typed: Layer[],
    project: Project,
  ) {
    const { rules } = mergeLayers(typed);
    // The calls were made on a fresh server, so the test must not find what other tests left behind.
    this.settings = {
      ...savedSettings(typed, dirname(file.path), project),
      rules: partsOf(rules).length > 0 ? rules : undefined,
      isolate: "test",
    };
  }

  /** Adds the test to the file, or replaces what was saved before. Returns its name, which has a number if another test had it. */
  save(test: TestToSave): string {
    return this.locked((path) => this.replace(path, test));
  }

  /** Like `save`, if all that has changed is one more step. It takes the same time however long the test is. */
  saveLastStep(test: TestToSave & { steps: WrittenStep[] }): void {
    this.locked((path) => {
      const { placed } = this;
      const last = test.steps.at(-1);
      if (!last || placed?.endStamp === undefined || placed.endStamp !== stampOf(path))
        return void this.replace(path, test);
      const text = laidOut(this.stepText(last), placed);
      const { size } = statSync(path);
      // If this fails, the next save must write the step that is missing.
      placed.endStamp = undefined;
      try {
        appendFileSync(path, text);
      } catch (error) {
        truncateSync(path, size);
        throw error;
      }
      this.placed = { ...placed, text: placed.text + text, endStamp: stampOf(path) };
    });
  }

  private locked<T>(work: (path: string) => T): T {
    if (this.file.obstacle) throw new NoVerdict(this.file.obstacle);
    try {
      const path = realLocation(this.file.path);
      return withLock(beside(path, "lock"), () => work(path));
    } catch (error) {
      throw isSystemError(error)
        ? new NoVerdict(`cannot write ${this.file.shown}: ${describeFileError(error)}`)
        : error;
    }
  }

  private replace(path: string, test: TestToSave): string {
    const { before, after, ...place } = this.placeIn(
      existsSync(path) ? readFileSync(path, "utf8") : "",
      test.head.name,
    );
    const text = this.textOf(test, place);
    writeWhole(path, before + text + after);
    this.placed = { ...place, text, endStamp: after === "" && place.indent !== undefined ? stampOf(path) : undefined };
    return place.name;
  }

  /** Where the test stands in the file. If it is not there, or was edited, it is added as a new one. */
  private placeIn(file: string, wanted: string): Omit<Placed, "text"> & Pick<TestSlot, "before" | "after"> {
    const { placed } = this;
    const start = placed ? file.indexOf(placed.text) : -1;
    if (placed && start >= 0)
      return { ...placed, before: file.slice(0, start), after: file.slice(start + placed.text.length) };
    const slot = findSlot(hasNoData(file) ? this.emptySuite(file) : file);
    if (!slot) throw new NoVerdict(`${this.file.shown} is no longer a suite`);
    const { suite, ...place } = slot;
    const taken = new Set((Array.isArray(suite) ? suite : listAt(suite, "tests")).map((test) => at(test, "name")));
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted} (${number})`;
    const lacking = partsOf(this.settings).filter(
      ([key, value]) => canonicalJson(at(suite, key)) !== canonicalJson(value),
    );
    return { ...place, name, settings: Object.fromEntries(lacking) };
  }

  private emptySuite(comments: string): string {
    const head = settingsText({ ...this.settings, tests: [] }).replaceAll("\n", lineBreakOf(comments));
    return comments + (/^\ufeff?$|\n$/.test(comments) ? "" : lineBreakOf(comments)) + head;
  }

  private textOf(test: TestToSave, place: Omit<Placed, "text">): string {
    const head = { ...test.head, name: place.name, ...place.settings };
    if (place.indent === undefined)
      return flowText({
        ...head,
        ...("sole" in test ? test.sole.step : { steps: test.steps.map(({ step }) => step) }),
      });
    if ("sole" in test) return laidOut(itemText({ ...head, ...test.sole.step }, test.sole.notes), place);
    return laidOut(`${itemText(head)}  steps:\n${test.steps.map((step) => this.stepText(step)).join("")}`, place);
  }

  private stepText(written: WrittenStep): string {
    const text = this.stepTexts.get(written) ?? itemText(written.step, written.notes).replace(/^(?=.)/gm, "    ");
    this.stepTexts.set(written, text);
    return text;
  }
}

const laidOut = (lines: string, { indent = "", lineBreak }: Pick<Placed, "indent" | "lineBreak">) =>
  indent + lines.slice(0, -1).replaceAll("\n", lineBreak + indent) + lineBreak;

const beside = (path: string, ending: string) => join(dirname(path), `.${basename(path)}.${ending}`);

function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}

/** Writes a copy and renames it, so that neither a kill nor a full disk can leave half a file. */
function writeWhole(path: string, text: string): void {
  const copy = beside(path, "tmp");
  try {
    writeFileSync(copy, text);
    if (existsSync(path)) chmodSync(copy, statSync(path).mode);
    renameSync(copy, path);
  } finally {
    rmSync(copy, { force: true });
  }
}
