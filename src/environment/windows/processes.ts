import { basename } from "node:path";
import type { TreeMember } from "../process-tree.js";
import type { Handle, SystemCalls } from "./system-calls.js";

export const ACCESS = { terminate: 0x1, readMemory: 0x10, setQuota: 0x100, query: 0x400 };

const SNAPSHOT_OF_PROCESSES = 0x2;
const PROCESS_ENTRY = { size: 568, pid: 8, parent: 32 };
const MEMORY_COUNTERS = { size: 72, privateBytes: 56 };
const BASIC_INFORMATION = { kind: 0, size: 48, environmentBlock: 8 };
const ENVIRONMENT_BLOCK = { parameters: 0x20n };
const PARAMETERS = { commandLine: 0x70n };
const UNICODE_STRING = { size: 16, length: 0, text: 8 };
const LONGEST_PATH = 32_767;

/** Returns undefined if the process has ended, or is not ours to open. */
export function withProcess<T>(
  system: SystemCalls,
  pid: number,
  access: number,
  use: (process: Handle) => T,
): T | undefined {
  const handle = system.openProcess(access, 0, pid);
  if (!handle) return undefined;
  try {
    return use(handle);
  } finally {
    system.closeHandle(handle);
  }
}

/** The command is written as on other systems: `node server.js`, not `"C:\Program Files\nodejs\node.exe" server.js`. */
export function describeProcess(system: SystemCalls, pid: number): TreeMember | undefined {
  return withProcess(system, pid, ACCESS.query | ACCESS.readMemory, (handle) => {
    const [path, length] = [Buffer.allocUnsafe(2 * LONGEST_PATH), Uint32Array.of(LONGEST_PATH)];
    if (!system.queryProgram(handle, 0, path, length)) return undefined;
    const program = basename(path.toString("utf16le", 0, 2 * (length[0] ?? 0))).replace(/\.exe$/i, "");
    const args = commandLineOf(system, handle).replace(/^("[^"]*"|[^\s"])*\s*/, "");
    const counters = Buffer.alloc(MEMORY_COUNTERS.size);
    system.queryMemory(handle, counters, counters.length);
    const memory = Number(counters.readBigUInt64LE(MEMORY_COUNTERS.privateBytes));
    return { pid, command: `${program} ${args}`.trim(), ended: false, memory };
  });
}

/** A command line is kept in the process's own memory. A read that fails leaves zeros, and so gives "". */
function commandLineOf(system: SystemCalls, handle: Handle): string {
  const read = (address: bigint, size: number) => {
    const bytes = Buffer.alloc(size);
    system.readMemory(handle, address, bytes, size, null);
    return bytes;
  };
  const basic = Buffer.alloc(BASIC_INFORMATION.size);
  system.queryProcess(handle, BASIC_INFORMATION.kind, basic, basic.length, null);
  const block = basic.readBigUInt64LE(BASIC_INFORMATION.environmentBlock);
  const parameters = read(block + ENVIRONMENT_BLOCK.parameters, 8).readBigUInt64LE();
  const line = read(parameters + PARAMETERS.commandLine, UNICODE_STRING.size);
  return read(line.readBigUInt64LE(UNICODE_STRING.text), line.readUInt16LE(UNICODE_STRING.length)).toString("utf16le");
}

export function creationTimeOf(system: SystemCalls, handle: Handle): bigint {
  const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)];
  system.queryTimes(handle, created, unused, unused, unused);
  return created.readBigUInt64LE();
}

/** The processes that name this one as their parent. Windows reuses ids, so some may be the children of an earlier process. */
export function listChildren(system: SystemCalls, parent: number): number[] {
  const snapshot = system.takeSnapshot(SNAPSHOT_OF_PROCESSES, 0);
  const entry = Buffer.alloc(PROCESS_ENTRY.size);
  entry.writeUInt32LE(entry.length);
  const children: number[] = [];
  for (let found = system.firstProcess(snapshot, entry); found; found = system.nextProcess(snapshot, entry))
    if (entry.readUInt32LE(PROCESS_ENTRY.parent) === parent) children.push(entry.readUInt32LE(PROCESS_ENTRY.pid));
  system.closeHandle(snapshot);
  return children;
}
