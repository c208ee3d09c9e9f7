import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, readFile, stat } from "node:fs/promises";
import { basename, dirname, join, posix } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Parser, type ReadEntry } from "tar";
import { type Entry, fromBufferPromise, getFileNameLowLevel, type ZipFile } from "yauzl";
import { NoVerdict } from "../../core/errors.js";
import { adviceToRaise, formatSize, type Limits } from "../../core/limits.js";
import { messageOf, show } from "../../core/text.js";

type SizeLimit = Pick<Limits, "packageSize">;

/** Even an empty file takes this much of a disk, so the size limit bounds the number of files too. */
const BLOCK_SIZE = 4096;
const END_RECORD = Buffer.from("PK\x05\x06", "latin1");
const END_RECORD_SIZE = 22;

/** Judges the entries of one archive, before any of them is written. */
class EntryGuard {
  private total = 0;

  constructor(
    private readonly file: string,
    private readonly limits: SizeLimit,
  ) {}

  /** `target` is where the entry leads if it is a link, from the top of the archive. */
  check(path: string, size: number, target?: string): void {
    const name = basename(this.file);
    if (isAbsolute(path) || path.split(/[\\/]/).includes(".."))
      throw new NoVerdict(`${name} is refused: its entry ${show(path)} would be written outside its folder`);
    if (target !== undefined && (isAbsolute(target) || /^\.\.(\/|$)/.test(target)))
      throw new NoVerdict(`${name} is refused: its link ${show(path)} leads outside its folder`);
    this.total += Math.max(size, BLOCK_SIZE);
    if (this.total > this.limits.packageSize) throw tooLarge(this.file, this.limits);
  }
}

const isAbsolute = (path: string) => /^([\\/]|[a-z]:)/i.test(path);

function tooLarge(file: string, { packageSize }: SizeLimit): NoVerdict {
  return new NoVerdict(`${basename(file)} is refused: it unpacks to more than ${formatSize(packageSize)}`, {
    fix: `Leave out what users do not need, or ${adviceToRaise("packageSize")}.`,
  });
}

async function reading<T>(file: string, format: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof NoVerdict) throw error;
    throw new NoVerdict(`cannot unpack ${basename(file)} as a ${format}: ${messageOf(error)}`);
  }
}

/** Refuses a tarball that is not safe to unpack. Returns its files, without the one folder that npm puts them all in. */
export function checkTarball(file: string, limits: SizeLimit): Promise<string[]> {
  const guard = new EntryGuard(file, limits);
  const files: string[] = [];
  const visit = (entry: ReadEntry) => {
    const { path, size, type, linkpath } = entry;
    const from = type === "SymbolicLink" && linkpath && !isAbsolute(linkpath) ? posix.dirname(path) : "";
    guard.check(path, size, linkpath ? posix.join(from, linkpath.replaceAll("\\", "/")) : undefined);
    if (type !== "Directory") files.push(path.replace(/^(\.\/)?[^/]*\//, ""));
    entry.resume();
  };
  const input = createReadStream(file);
  const parse = () =>
    new Promise<string[]>((resolve, reject) => {
      const parser = new Parser({ strict: true }).on("error", reject).on("end", () => resolve(files));
      parser.on("entry", (entry: ReadEntry) => {
        try {
          visit(entry);
        } catch (error) {
          parser.abort(error as Error);
        }
      });
      input.on("error", reject).pipe(parser);
    });
  return reading(file, "tarball", parse).finally(() => input.destroy());
}

/** Opens a ZIP file that is safe to unpack. The reader fails on an entry that is larger than it says. */
async function openZip(file: string, limits: SizeLimit): Promise<{ zip: ZipFile; entries: Map<string, Entry> }> {
  if ((await stat(file)).size > limits.packageSize) throw tooLarge(file, limits);
  const zip = await fromBufferPromise(withoutSignature(await readFile(file)), { decodeStrings: false });
  const guard = new EntryGuard(file, limits);
  const entries = new Map<string, Entry>();
  for await (const entry of zip.eachEntry()) {
    const path = getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
    guard.check(path, entry.uncompressedSize);
    if (!path.endsWith("/")) entries.set(path, entry);
  }
  return { zip, entries };
}

/** A signed bundle has its signature after the end of the ZIP file. */
function withoutSignature(bytes: Buffer): Buffer {
  const start = bytes.lastIndexOf(END_RECORD, -END_RECORD_SIZE);
  if (start < 0) return bytes;
  const commentSize = bytes.readUInt16LE(start + END_RECORD_SIZE - 2);
  return bytes.subarray(0, start + END_RECORD_SIZE + commentSize);
}

/** Unpacks a ZIP file, and returns its files. A link becomes a plain file, so that nothing can be written through it. */
export function unzip(file: string, folder: string, limits: SizeLimit, signal: AbortSignal): Promise<string[]> {
  return reading(file, "ZIP file", async () => {
    const { zip, entries } = await openZip(file, limits);
    for (const [path, entry] of entries) {
      if (signal.aborted) break;
      const mode = ((entry.externalFileAttributes >>> 16) & 0o111) | 0o644;
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(join(folder, path), { mode }));
    }
    return [...entries.keys()];
  }).finally(() => signal.throwIfAborted());
}

/** The text of the first file whose path matches. */
export function readFromZip(file: string, wanted: RegExp, limits: SizeLimit): Promise<string | undefined> {
  return reading(file, "ZIP file", async () => {
    const { zip, entries } = await openZip(file, limits);
    const [, entry] = [...entries].find(([path]) => wanted.test(path)) ?? [];
    return entry && text(await zip.openReadStreamPromise(entry));
  });
}
