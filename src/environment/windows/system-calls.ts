// The functions of Windows that Node does not offer. Sizes and offsets are those of 64-bit Windows.

import { createRequire } from "node:module";
import type * as Koffi from "koffi";

export type Handle = number;

/** Returns undefined if the optional package with Koffi's binary for this processor is not installed. */
export function loadSystemCalls() {
  let koffi: Pick<typeof Koffi, "load">;
  try {
    // The package `koffi` only picks this one, and would bring a binary and an install script to every other system.
    koffi = createRequire(import.meta.url)(`@koromix/koffi-win32-${process.arch}`);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
  const [kernel, nt] = [koffi.load("kernel32.dll"), koffi.load("ntdll.dll")];
  type Call<Args extends unknown[]> = (...args: Args) => number;
  return {
    closeHandle: kernel.func("int CloseHandle(intptr_t)") as Call<[Handle]>,
    createJob: kernel.func("intptr_t CreateJobObjectW(void *, void *)") as Call<[security: null, name: null]>,
    setJob: kernel.func("int SetInformationJobObject(intptr_t, int, void *, uint32)") as Call<
      [job: Handle, kind: number, value: Buffer, size: number]
    >,
    queryJob: kernel.func("int QueryInformationJobObject(intptr_t, int, void *, uint32, void *)") as Call<
      [job: Handle, kind: number, result: Buffer, size: number, written: null]
    >,
    assignToJob: kernel.func("int AssignProcessToJobObject(intptr_t, intptr_t)") as Call<
      [job: Handle, process: Handle]
    >,
    terminateJob: kernel.func("int TerminateJobObject(intptr_t, uint32)") as Call<[job: Handle, exitCode: number]>,
    openProcess: kernel.func("intptr_t OpenProcess(uint32, int, uint32)") as Call<
      [access: number, inherited: 0, pid: number]
    >,
    queryProcess: nt.func("int NtQueryInformationProcess(intptr_t, int, void *, uint32, void *)") as Call<
      [process: Handle, kind: number, result: Buffer, size: number, written: null]
    >,
    queryProgram: kernel.func("int QueryFullProcessImageNameW(intptr_t, uint32, void *, void *)") as Call<
      [process: Handle, flags: 0, result: Buffer, length: Uint32Array]
    >,
    queryMemory: kernel.func("int K32GetProcessMemoryInfo(intptr_t, void *, uint32)") as Call<
      [process: Handle, result: Buffer, size: number]
    >,
    queryTimes: kernel.func("int GetProcessTimes(intptr_t, void *, void *, void *, void *)") as Call<
      [process: Handle, created: Buffer, exited: Buffer, kernel: Buffer, user: Buffer]
    >,
    readMemory: kernel.func("int ReadProcessMemory(intptr_t, uint64, void *, size_t, void *)") as Call<
      [process: Handle, address: bigint, result: Buffer, size: number, written: null]
    >,
    takeSnapshot: kernel.func("intptr_t CreateToolhelp32Snapshot(uint32, uint32)") as Call<[parts: number, pid: 0]>,
    firstProcess: kernel.func("int Process32FirstW(intptr_t, void *)") as Call<[snapshot: Handle, entry: Buffer]>,
    nextProcess: kernel.func("int Process32NextW(intptr_t, void *)") as Call<[snapshot: Handle, entry: Buffer]>,
  };
}

export type SystemCalls = NonNullable<ReturnType<typeof loadSystemCalls>>;
