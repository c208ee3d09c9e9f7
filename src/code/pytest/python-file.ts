import { mergeLayers } from "../../config/settings.js";
import { InvalidInput } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { Revision } from "../../protocol/revisions.js";
import { revisionChoicesOf } from "../../server/revisions.js";
import { lockOf } from "../../server/session.js";
import { layerOf } from "../plan-code.js";
import { TestFile, type Variant } from "../test-file.js";
import type { TestIdentity } from "../test-spec.js";
import type { ProjectRun } from "./project-run.js";
import { PythonTest } from "./python-test.js";

export interface PythonIdentity extends Omit<TestIdentity, "revisionChoice"> {
  file: string;
  /** The settings of its markers, the outermost first. */
  configs: JsonObject[];
  revision?: Revision;
}

/** The tests of a file that have the same settings and revision. With `isolate: "file"`, they share a server. */
interface OpenVariant {
  variant: Variant;
  testFile: TestFile;
  lock?: string;
}

const NO_SERVER = {
  message: "no server is named",
  fix: 'Set `server` in wiretrial.yaml, or add @pytest.mark.wiretrial(server={"command": "python server.py"}).',
};

/** One Python test module. */
export class PythonFile {
  private readonly variants = new Map<string, OpenVariant>();
  private readonly errors: string[] = [];

  constructor(private readonly project: ProjectRun) {}

  /** The revisions in which a test with these markers runs. None are named if the server picks. */
  revisions(configs: JsonObject[]): Revision[] {
    return revisionChoicesOf(this.read(configs).settings).flatMap(({ revision }) => revision ?? []);
  }

  async begin({ configs, revision, ...identity }: PythonIdentity): Promise<PythonTest> {
    this.project.begin();
    const key = JSON.stringify([configs, revision]);
    const { variant, testFile } = this.variants.get(key) ?? (await this.openVariant(key, configs, revision));
    const { plan, shared } = testFile.prepare(variant, identity.file);
    const { project } = this.project.plan;
    return new PythonTest({ ...plan, project }, { ...identity, revisionChoice: variant.revisionChoice, shared });
  }

  /** Stops the shared servers, and returns the text of the errors that belong to no single test. */
  async close(): Promise<string> {
    for (const key of this.variants.keys()) await this.closeVariant(key);
    return this.errors.splice(0).filter(Boolean).join("\n\n");
  }

  private read(configs: JsonObject[]) {
    const { project } = this.project.plan;
    const layers = configs.map((config) => layerOf(config, project, "marker"));
    return { layers, settings: mergeLayers([...project.config, ...layers]) };
  }

  private async openVariant(key: string, configs: JsonObject[], revision?: Revision): Promise<OpenVariant> {
    const { plan } = this.project;
    const { layers, settings } = this.read(configs);
    if (!settings.server.origin) throw new InvalidInput(NO_SERVER);
    const choices = revisionChoicesOf(settings);
    const revisionChoice = choices.find((each) => each.revision === revision) ?? choices[0] ?? {};
    const lock = settings.server.command && lockOf(settings, plan);
    // Servers at one fixed address cannot run side by side, and a shared one would hold it until the file ends.
    for (const [other, held] of this.variants) if (lock && held.lock === lock) await this.closeVariant(other);
    const opened = { variant: { layers, revisionChoice, key }, testFile: new TestFile(plan), lock };
    this.variants.set(key, opened);
    return opened;
  }

  private async closeVariant(key: string): Promise<void> {
    const open = this.variants.get(key);
    this.variants.delete(key);
    if (open) this.errors.push(await open.testFile.close({ tearDownGlobally: false }));
  }
}
