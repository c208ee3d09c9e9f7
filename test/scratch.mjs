import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** One folder for all the projects that the tests make, removed when they are done. */
export default function setup() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "wiretrial-test-")));
  process.env.TEST_SCRATCH = folder;
  // No test may read or change the logins of the person who runs it.
  process.env.WIRETRIAL_CONFIG_DIR = join(folder, "config");
  return () => rm(folder, { recursive: true, force: true });
}
