import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { FORMAT_VERSION } from "../core/events.js";
import type { Redactor } from "../core/redactor.js";
import { lastLines } from "../core/text.js";
import { LineBuffer } from "./line-buffer.js";
import { identityOf } from "./process-identity.js";
import { scrubFolder } from "./scrub-folder.js";
import { emptyIfAbandoned } from "./watchdog.js";

export const INFO_FILE = ".test-info.json";
export const PRESERVED_FILE = ".debug-preserved.json";
const LONGEST_SLUG_BYTES = 100;

const isFile = (path: string) => existsSync(path) && statSync(path).isFile();

/** A name as part of a file name: lower case, with `-` for each run of characters other than letters and digits. */
function slugOf(name: string): string {
  const words = name
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["test"];
  return Buffer.from(words.join("-"))
    .toString("utf8", 0, LONGEST_SLUG_BYTES)
    .replace(/[-\ufffd]+$/, "");
}

/** Deletes a folder without following links. A build may have left folders in it that are read-only. */
export function removeFolder(folder: string): void {
  const unlock = (path: string) => {
    chmodSync(path, 0o700);
    for (const entry of readdirSync(path, { withFileTypes: true }))
      if (entry.isDirectory()) unlock(join(path, entry.name));
  };
  // Windows cannot delete what is in use, and a process that has just ended, or a virus scanner, holds its files a moment longer.
  const options = { recursive: true, force: true, maxRetries: process.platform === "win32" ? 5 : 0 };
  try {
    rmSync(folder, options);
  } catch {
    unlock(folder);
    rmSync(folder, options);
  }
}

/** The folder of one test, or of tests that share a server: `workspace/`, and beside it the metadata and the logs. */
export class Workspace {
  readonly id: string;
  readonly folder: string;
  readonly path: string;
  /** Offered to the server as `MCP_LOG_FILE`. */
  readonly logFile: string;
  readonly stderr: LineBuffer;
  /** Why to keep the workspace even if its tests pass. */
  keepReason?: string;
  kept = false;
  /** Returns the other log files to keep. */
  findLogs: () => Promise<string[]> = async () => [];
  /** Extra JSON files to keep, by name. Their values must be redacted already. */
  readonly attachments = new Map<string, object>();
  private readonly outputs = new Map<string, LineBuffer>();
  /** Tells the watchdog that the folder no longer needs it. */
  private readonly release: () => void;
  private readonly slug: string;

  constructor(
    out: string,
    readonly name: string,
    suite: string,
    /** How much of each process's output is buffered. */
    private readonly outputSize: number,
  ) {
    this.stderr = new LineBuffer(outputSize);
    this.outputs.set("stderr.log", this.stderr);
    const uuid = randomUUID();
    const now = new Date();
    this.slug = slugOf(name);
    this.id = `${this.slug}-${uuid.slice(0, 8)}`;
    this.folder = join(out, "tests", this.id);
    this.path = join(this.folder, "workspace");
    this.logFile = join(this.folder, `${this.slug}.log`);
    mkdirSync(dirname(this.folder), { recursive: true });
    this.release = emptyIfAbandoned(this.folder, { done: PRESERVED_FILE, spared: INFO_FILE });
    try {
      mkdirSync(this.path, { recursive: true });
      this.writeJson(INFO_FILE, {
        testName: name,
        describe: suite,
        testId: this.id,
        uuid,
        timestamp: now.getTime(),
        createdAt: now.toISOString(),
        projectPath: this.path,
        nodeVersion: process.version,
        platform: process.platform,
        owner: identityOf(process.pid),
      });
    } catch (error) {
      this.remove();
      throw error;
    }
  }

  /** The end of `MCP_LOG_FILE`, where many servers put what others put on stderr. */
  endOfLog(): string {
    return isFile(this.logFile) ? lastLines(readFileSync(this.logFile, "utf8"), 8) : "";
  }

  /** A log for the output of a service, kept with the server's. */
  outputOf(program: string): LineBuffer {
    const output = new LineBuffer(this.outputSize);
    this.outputs.set(`${this.outputs.size}-${slugOf(program)}.log`, output);
    return output;
  }

  /** Keeps the folder and writes its logs. Every known secret is redacted from its files. */
  async keep(reason: string, redactor: Redactor): Promise<void> {
    const keepAs = (name: string, text: string) =>
      writeFileSync(join(this.folder, `${this.slug}.${name}`), redactor.text(text));
    // Redact first: on a full disk, the writes below may fail.
    if (!redactor.isEmpty) await scrubFolder(this.folder, redactor);
    for (const file of (await this.findLogs()).filter((each) => each !== this.logFile && isFile(each))) {
      const name = relative(this.path, file)
        .replace(/^[./\\]+/, "")
        .replace(/[/\\]/g, "-");
      keepAs(name.slice(-120), readFileSync(file, "utf8"));
    }
    for (const [name, output] of this.outputs) keepAs(name, output.since());
    for (const [name, fields] of this.attachments) this.writeJson(name, fields);
    this.writeJson(PRESERVED_FILE, { reason: redactor.explanation(reason), preservedAt: new Date().toISOString() });
    this.kept = true;
    this.release();
  }

  remove(): void {
    if (existsSync(this.folder)) removeFolder(this.folder);
    this.release();
  }

  private writeJson(name: string, fields: object): void {
    writeFileSync(
      join(this.folder, name),
      `${JSON.stringify({ formatVersion: FORMAT_VERSION, ...fields }, null, 2)}\n`,
    );
  }
}
