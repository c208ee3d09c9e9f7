import { portablePath } from "../../core/portable-path.js";
import { LocatedValue } from "./located-value.js";
import { readPlainYaml } from "./plain-yaml.js";
import { formatOf, parseSource, type ReadOptions, requireData } from "./read-source.js";
import { TextFile } from "./text-file.js";

/** A suite file. Its text is read once, so a save during a run does not change what was validated. */
export class SuiteSource {
  private text?: TextFile;
  private parsed?: Promise<LocatedValue>;

  constructor(
    private readonly path: string,
    private readonly options: ReadOptions,
  ) {}

  /** The settings of a YAML suite, not validated, so that its server can start sooner. They must all be above `tests`. */
  head(): LocatedValue | undefined {
    if (formatOf(this.path) !== "yaml") return undefined;
    const { file } = this;
    const tests = /^tests:.*/m.exec(file.text);
    if (!tests || /^[^\s#-]/m.test(file.text.slice(tests.index + tests[0].length))) return undefined;
    const head = readPlainYaml(file, tests.index);
    return head && requireData(new LocatedValue(head), this.options.limits);
  }

  async read(): Promise<LocatedValue> {
    this.parsed ??= parseSource(this.file, this.options.limits);
    return this.parsed;
  }

  /** Frees the parsed data until the next `read`. A module's data is kept, since its code might give other data next time. */
  release(): void {
    if (formatOf(this.path) !== "module") this.parsed = undefined;
  }

  private get file(): TextFile {
    this.text ??= new TextFile(this.path, portablePath(this.options.cwd, this.path), this.options.limits);
    return this.text;
  }
}
