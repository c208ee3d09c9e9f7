import { basename, relative } from "node:path";
import { awake } from "../core/awake.js";
import { HOST_NAME } from "../core/events.js";
import { explain } from "../report/explain.js";
import type { Opening } from "../suite/server.js";
import type { Surroundings } from "../suite/session.js";
import type { Layer } from "../suite/settings.js";
import { trialOf } from "./identity.js";
import { type CodePlan, planOf } from "./plan-code.js";
import { ProcessRun } from "./process-run.js";
import { Room } from "./room.js";

/** One config of `createTest`, in one revision. */
export interface Variant {
  layer: Layer;
  opening: Opening;
}

/** What the tests of one file share: the log, the global set-up, and with `isolate: "file"` their servers. */
export class TestFile {
  private readonly joined: ProcessRun;
  private readonly variants = new Map<Variant, { plan: CodePlan; room?: Room }>();

  constructor(private readonly surroundings: Surroundings) {
    this.joined = ProcessRun.join(surroundings.project);
  }

  prepare(variant: Variant, file: string): { plan: CodePlan; room?: Room } {
    const known = this.variants.get(variant);
    if (known) return known;
    const plan = planOf(this.surroundings, variant.layer);
    // In code, `isolate` defaults to `test`.
    const shared = plan.settings.layers.findLast(({ values }) => values.isolate)?.values.isolate === "file";
    const about = { name: basename(file), suite: basename(file), opening: variant.opening };
    const identity = { ...about, name: HOST_NAME, file, key: `${this.variants.size}` };
    const prepared = {
      plan,
      room: shared ? new Room(plan, this.joined, trialOf(plan, this.joined, identity, true), about) : undefined,
    };
    this.variants.set(variant, prepared);
    return prepared;
  }

  /** Gives what went wrong that belongs to no one test. */
  close(): Promise<string> {
    const { project, global } = this.surroundings;
    return awake(async () => {
      const troubles: string[] = [];
      for (const room of [...this.variants.values()].flatMap((each) => each.room ?? [])) {
        await room.close();
        const { host, workspace } = room.stage;
        host.end();
        if (host.trouble)
          troubles.push(
            explain(host.faults, host.causes, { kept: workspace && relative(project.cwd, workspace.folder) }),
          );
      }
      troubles.push(explain([], await global.close(), {}));
      this.joined.leave();
      // A worker is ended without notice, so the report cannot wait for its exit.
      this.joined.store();
      return project.redactor.text(troubles.filter(Boolean).join("\n\n"));
    });
  }
}
