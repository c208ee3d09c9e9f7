import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../core/limits.js";

/** A name as part of a file name: lower case, with `-` for each run of characters other than letters and digits. */
export function slugOf(name: string): string {
  const words = name
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["test"];
  return [...words.join("-")].slice(0, 60).join("").replace(/-$/, "");
}

/** The folder of one test, or of tests that share a server: `workspace/`, and beside it the server's logs. */
export class Workspace {
  readonly id: string;
  readonly folder: string;
  readonly path: string;
  /** Offered to the server as `MCP_LOG_FILE`. */
  readonly logFile: string;
  private readonly stderr: string[] = [];
  private stderrSize = 0;

  constructor(
    out: string,
    readonly name: string,
  ) {
    this.id = `${slugOf(name)}-${randomUUID().slice(0, 8)}`;
    this.folder = join(out, "tests", this.id);
    this.path = join(this.folder, "workspace");
    this.logFile = join(this.folder, `${slugOf(name)}.log`);
    mkdirSync(this.path, { recursive: true });
  }

  /** Held in memory, so that it reaches the disk only once redacted. Past the limit, the older half is dropped. */
  addStderr(line: string): void {
    this.stderr.push(line);
    this.stderrSize += line.length + 1;
    if (this.stderrSize <= LIMITS.keptStderrCharacters) return;
    for (const dropped of this.stderr.splice(0, this.stderr.length >> 1)) this.stderrSize -= dropped.length + 1;
  }

  keep(redact: (text: string) => string): void {
    if (existsSync(this.logFile)) writeFileSync(this.logFile, redact(readFileSync(this.logFile, "utf8")));
    const stderr = this.stderr.map((line) => `${line}\n`).join("");
    writeFileSync(join(this.folder, `${slugOf(this.name)}.stderr.log`), redact(stderr));
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 2 });
  }
}
