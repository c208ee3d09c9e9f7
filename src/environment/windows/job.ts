// Windows has no process groups and no signals. It has job objects: all that a process in a job starts is in the job too, even
// once its parent has exited, and the system ends them all when our handle to the job closes, however we die.

import { spawnSync } from "node:child_process";
import type { ProcessTree, TreeMember } from "../process-tree.js";
import { ACCESS, creationTimeOf, describeProcess, listChildren, withProcess } from "./processes.js";
import { type Handle, loadSystemCalls, type SystemCalls } from "./system-calls.js";

const EXTENDED_LIMITS = { kind: 9, size: 144, flags: 16 };
const KILL_ON_JOB_CLOSE = 0x2000;
const PROCESS_LIST = { kind: 3, count: 4, pids: 8 };
const MOST_PROCESSES = 4096;

const systemCalls = loadSystemCalls();

/** The tree of a process that has just been started. */
export function jobOf(leader: number): ProcessTree {
  const job = systemCalls && new Job(systemCalls);
  if (job?.add(leader)) return job;
  job?.release();
  // `taskkill` follows parents, so it misses a process whose parent has exited.
  const signal = () => spawnSync("taskkill", ["/pid", `${leader}`, "/t", "/f"], { stdio: "ignore" });
  return { members: () => [], signal, release() {} };
}

class Job implements ProcessTree {
  /** 0 once it is released. Windows would take that for the job that we ourselves are in. */
  private handle: Handle;

  constructor(private readonly system: SystemCalls) {
    this.handle = system.createJob(null, null);
    const limits = Buffer.alloc(EXTENDED_LIMITS.size);
    limits.writeUInt32LE(KILL_ON_JOB_CLOSE, EXTENDED_LIMITS.flags);
    system.setJob(this.handle, EXTENDED_LIMITS.kind, limits, limits.length);
  }

  /** Node cannot start a process suspended, so the children that it may have started by now are added too. */
  add(pid: number, parentCreatedAt = 0n): boolean {
    const { system } = this;
    const added = withProcess(system, pid, ACCESS.query | ACCESS.setQuota | ACCESS.terminate, (process) => {
      const createdAt = creationTimeOf(system, process);
      if (createdAt < parentCreatedAt || !system.assignToJob(this.handle, process)) return false;
      for (const child of listChildren(system, pid)) this.add(child, createdAt);
      return true;
    });
    return added ?? false;
  }

  members(): TreeMember[] {
    if (!this.handle) return [];
    const list = Buffer.alloc(PROCESS_LIST.pids + 8 * MOST_PROCESSES);
    this.system.queryJob(this.handle, PROCESS_LIST.kind, list, list.length, null);
    const length = list.readUInt32LE(PROCESS_LIST.count);
    const pids = Array.from({ length }, (_, index) => list.readUInt32LE(PROCESS_LIST.pids + 8 * index));
    // Windows starts a `conhost` for each console. It is not the server's doing.
    return pids
      .flatMap((pid) => describeProcess(this.system, pid) ?? [])
      .filter(({ command }) => !/^conhost( |$)/i.test(command));
  }

  signal(): void {
    if (this.handle) this.system.terminateJob(this.handle, 1);
  }

  release(): void {
    if (this.handle) this.system.closeHandle(this.handle);
    this.handle = 0;
  }
}
