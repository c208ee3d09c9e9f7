import type { Credential } from "../auth/matrix/credential.js";
import type { AuthOptions } from "../auth/matrix/own-source.js";
import type { Report } from "../core/summary.js";
import { CallSite } from "./call-site.js";

/** Runs the credential matrix with credentials of your own. Unless all passed, it rejects with an error that has the `report`. */
export async function assertAuth<Issued extends Credential>(options: AuthOptions<Issued>): Promise<Report> {
  const site = new CallSite(assertAuth);
  // A server under test imports this entry point for the verifier alone, and must not wait for the runner to load.
  return (await import("./run-matrix.js")).runMatrix(options, site);
}
