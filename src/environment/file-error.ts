import { getSystemErrorMap } from "node:util";
import { messageOf } from "../core/text.js";

/** The system's own words for an error, such as "no space left on device". */
export function describeFileError(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}

/** Such as "cannot mkdir /a/b: read-only file system". */
export function describeSystemError(error: NodeJS.ErrnoException): string {
  return `cannot ${error.syscall} ${error.path ?? "a file"}: ${describeFileError(error)}`;
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && "syscall" in error;
}
