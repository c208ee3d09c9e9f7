import { existsSync } from "node:fs";
import { InvalidInput } from "../core/errors.js";
import { isObject, type Json, partsOf } from "../core/json.js";
import { compareExactly } from "../core/mismatch.js";
import { show } from "../core/text.js";
import type { EventLog } from "../runner/event-log.js";
import type { Source } from "./files/place.js";
import { readStored, writeStored } from "./files/stored-file.js";
import { toMisses } from "./judge.js";
import type { Miss } from "./observation.js";

/** The saved copies of one suite, in `<suite>.snap.json` beside it. */
export class Snapshots {
  private readonly file: string;
  private readonly shown: string;
  private readonly saved: Map<string | number, Json>;
  /** Those that this run has vouched for. A second revision must agree with the first, not overwrite it. */
  private readonly settled = new Set<string>();
  private changed = false;

  /** `names` are all that the suite still has; `--update` drops any others. */
  constructor(
    suite: Pick<Source, "file" | "shown">,
    private readonly update: boolean,
    names?: Set<string>,
  ) {
    this.file = `${suite.file}.snap.json`;
    this.shown = `${suite.shown}.snap.json`;
    const all = existsSync(this.file) ? this.read() : [];
    this.saved = new Map(all.filter(([name]) => !update || !names || names.has(`${name}`)));
    this.changed = this.saved.size < all.length;
  }

  compare(name: string, seen: Json, log: EventLog, mayUpdate: boolean): Miss[] {
    const value = log.redactor.value(seen);
    const saved = this.saved.get(name);
    const differences = saved === undefined ? undefined : compareExactly(log.redactor.value(saved), value);
    if (differences?.length === 0 || (this.update && !this.settled.has(name))) {
      if (!mayUpdate) return [];
      this.settled.add(name);
      if (differences?.length === 0) return [];
      this.saved.set(name, value);
      this.changed = true;
      log.add({ type: "snapshot", file: this.shown, name, value });
      return [];
    }
    const fix = this.update
      ? "The value changes within one run, so no copy can match it. Expect its stable parts instead."
      : "If the value is right, save it with --update, or in code with WIRETRIAL_UPDATE=1.";
    if (!differences)
      return [
        { at: [], message: `there is no saved snapshot in ${this.shown}`, evidence: `got ${show(value, 400)}`, fix },
      ];
    const evidence = toMisses(differences, [], "$").map(({ message }) => message);
    return [
      {
        at: [],
        message: `the value differs from its snapshot: ${evidence[0]}`,
        evidence: evidence.slice(1).join("\n") || undefined,
        fix,
      },
    ];
  }

  save(): void {
    if (!this.changed) return;
    this.changed = false;
    const snapshots = Object.fromEntries([...this.saved].sort(([a], [b]) => (a < b ? -1 : 1)));
    writeStored(this.file, { snapshots });
  }

  private read(): [string | number, Json][] {
    const fix = "Restore it, or delete it and run with --update.";
    const { snapshots } = readStored(this.file, this.shown, fix);
    if (isObject(snapshots)) return partsOf(snapshots);
    throw new InvalidInput({ message: `${this.shown} is broken: it has no snapshots`, fix });
  }
}
