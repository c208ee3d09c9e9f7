import { existsSync } from "node:fs";
import type { SourceFile } from "../config/files/located-value.js";
import { readStored, updateStored } from "../config/files/stored-file.js";
import { TextFile } from "../config/files/text-file.js";
import { InvalidInput, NoVerdict } from "../core/errors.js";
import { at, isObject, partsOf } from "../core/json.js";
import type { Limits } from "../core/limits.js";
import { show } from "../core/text.js";
import type { Observation, UnmetExpectation } from "../expectations/observation.js";
import type { Session } from "../server/session.js";
import type { Snapshot } from "./snapshot-value.js";
import { compareSnapshots, snapshotOf, withoutIgnored } from "./snapshot-value.js";

const UPDATE = "with --update, or in code with WIRETRIAL_UPDATE=1";

/** The snapshots of one suite, stored next to it in `<suite>.snap.json`. */
export class Snapshots {
  private readonly file: string;
  private readonly shown: string;
  private readonly saved: Map<string, Snapshot>;
  /** The snapshots that this run has updated or confirmed. A second revision must agree with the first, not overwrite it. */
  private readonly settled = new Set<string>();
  /** What `save` has yet to write. `undefined` drops a snapshot. */
  private readonly changes = new Map<string, Snapshot | undefined>();

  /** `names` are the snapshots that the suite still has. `--update` drops all others. */
  constructor(
    suite: Pick<SourceFile, "file" | "shown">,
    private readonly update: boolean,
    private readonly limits: Limits,
    names?: Set<string>,
  ) {
    this.file = `${suite.file}.snap.json`;
    this.shown = `${suite.shown}.snap.json`;
    this.saved = this.read();
    if (update && names) for (const name of this.saved.keys()) if (!names.has(name)) this.changes.set(name, undefined);
  }

  /** Compares a reply with its snapshot. It may save a new one only if `mayUpdate`, and never one that shows a known bug. */
  compare(
    name: string,
    observation: Observation,
    session: Session,
    mayUpdate: boolean,
    ignore: string[],
    isKnownBug = false,
  ): UnmetExpectation[] {
    const { environment, scope } = session;
    const saved = this.saved.get(name);
    const seen = snapshotOf(observation, session, ignore, saved);
    const { differences, lacks } = saved
      ? compareSnapshots(withoutIgnored(saved, ignore), seen, environment)
      : { differences: undefined, lacks: undefined };
    if (this.update && !isKnownBug && !this.settled.has(name)) {
      if (!mayUpdate) return [];
      this.settled.add(name);
      if (differences?.length === 0 && saved?.blocks) return [];
      for (const snapshots of [this.saved, this.changes]) snapshots.set(name, seen);
      scope.run.log.add({ type: "snapshot", file: this.shown, name, value: seen.value });
      return [];
    }
    const usualFix = this.update
      ? "The value changes within one run, so no snapshot can match it. Mask what changes with `snapshot: { ignore: [...] }`."
      : `If the value is right, save it ${UPDATE}.`;
    const fix = isKnownBug
      ? "A test with `fails` does not save a snapshot. Write the right value into the file, or into `expect`."
      : usualFix;
    if (!differences)
      return [
        {
          at: [],
          message: `there is no saved snapshot in ${this.shown}`,
          inconclusive: true,
          evidence: `got ${show(seen.value, 400)}`,
          fix,
        },
      ];
    const [first, ...others] = differences.map(({ message }) => message);
    const sides = differences.flatMap((each) => each.differences ?? []);
    // A diff of the whole value shows its parts too.
    const wholes = sides.filter(({ path }) => path === "$" || path === "blocks");
    if (first)
      return [
        {
          at: [],
          message: `the value differs from its snapshot: ${first}`,
          evidence: others.join("\n") || undefined,
          differences:
            wholes.length > 0
              ? sides.filter((each) => wholes.includes(each) || !wholes.some(({ path }) => each.path.startsWith(path)))
              : sides,
          fix,
        },
      ];
    if (lacks && mayUpdate)
      throw new NoVerdict(`the snapshot in ${this.shown} lacks a part of this reply: ${lacks}`, {
        fix: `Save it again ${UPDATE}.`,
      });
    return [];
  }

  /** Another run may have saved other snapshots of this suite meanwhile, so only the changes are written. */
  save(): void {
    if (this.changes.size === 0) return;
    updateStored(this.file, () => {
      const all = [...new Map([...this.read(), ...this.changes])].sort(([a], [b]) => (a < b ? -1 : 1));
      const pick = (part: keyof Snapshot) =>
        Object.fromEntries(all.map(([name, snapshot]) => [name, snapshot?.[part]]));
      return { snapshots: pick("value"), blocks: pick("blocks") };
    });
    this.changes.clear();
  }

  private read(): Map<string, Snapshot> {
    if (!existsSync(this.file)) return new Map();
    const fix = "Restore it, or delete it and run with --update.";
    const { snapshots, blocks } = readStored(new TextFile(this.file, this.shown, this.limits), fix);
    if (!isObject(snapshots)) throw new InvalidInput({ message: `${this.shown} is broken: it has no snapshots`, fix });
    return new Map(
      partsOf(snapshots).map(([name, value]) => {
        const own = at(blocks, name);
        return [`${name}`, { value, blocks: Array.isArray(own) ? own : undefined }];
      }),
    );
  }
}
