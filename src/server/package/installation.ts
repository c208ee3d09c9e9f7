import { TestFailed } from "../../core/errors.js";
import { packageEntry } from "../../rules/package.js";
import { findingOf } from "../../rules/rule.js";
import type { Manifest } from "./manifest.js";

export type Ecosystem = "npm" | "python";

export interface Program {
  name: string;
  command: string[];
  /** The script of an npm program, relative to the package. */
  file?: string;
}

/** A package after its install. It is plain data, so that the workers of a test runner can share it. */
export interface Installation {
  name: string;
  version: string;
  /** The folder that the package's own files are in. For Python that is `site-packages`. */
  root: string;
  /** The package's own files, relative to `root`. */
  files: string[];
  programs: Program[];
  /** Comes first on the server's PATH: the folder of the installed programs, or of the uv that a bundle runs on. */
  bin?: string;
  dependencies: Dependency[];
  manifest?: Manifest;
  /** The project that the package was made from, if it is at hand. */
  checkout?: Checkout;
}

/** An installation, with the empty folder in which its servers start. */
export interface ReadyInstallation extends Installation {
  cwd: string;
}

export interface Dependency {
  name: string;
  version: string;
  /** The names under which code imports it. */
  modules: string[];
}

export interface Checkout {
  ecosystem: Ecosystem;
  /** Relative to the project. If we built it, what the build made is among them. */
  files: string[];
  /** The file or folder that `versions` come from, such as `uv.lock`. */
  lockfile?: string;
  /** By name. A lockfile may hold several versions of one package. */
  versions: Record<string, string[]>;
}

/** Fails a test because of a package that no host could start. */
export function unusable(message: string, fix?: string): TestFailed {
  return new TestFailed(message, [findingOf(packageEntry, { subject: "package", message, fix, inconclusive: true })]);
}
