import { relative, resolve } from "node:path";
import * as z from "zod";
import type { LocatedValue } from "../config/files/located-value.js";
import { TextFile } from "../config/files/text-file.js";
import type { Project } from "../config/project.js";
import { unprovedError } from "../contract/change.js";
import { readContractData } from "../contract/contract-file.js";
import { readManifest } from "../contract/manifest.js";
import { cleanerOf, takeContract } from "../contract/read-server-contract.js";
import { refuseNewer } from "../core/format-version.js";
import { defineStep } from "../steps/step.js";
import { CallSite } from "./call-site.js";
import { testsOfMethods } from "./fixture-methods.js";
import { placeOf } from "./plan-code.js";
import type { Mcp } from "./types.js";

type Items = readonly (string | object)[];

/** What a server should list. A list that is left out must be empty, and a string stands for any item of that name. */
export interface Manifest {
  tools?: Items;
  resources?: Items;
  templates?: Items;
  prompts?: Items;
}

/**
 * Rejects, with every difference, unless the server lists exactly these tools, resources, templates and prompts. A string
 * `manifest` is the path of a JSON file, such as a saved contract, relative to the project's root.
 */
export async function assertContract(mcp: Mcp, manifest: Manifest | string): Promise<void> {
  const callSite = new CallSite(assertContract);
  const test = testsOfMethods.get(mcp?.list);
  if (!test) throw callSite.error("assertContract takes the value that `connect` returns, or the `mcp` of a test");
  await test.step(callSite, "assertContract", { contract: true }, stepFor(manifest));
}

const stepFor = (manifest: Manifest | string) =>
  defineStep({
    key: "contract",
    uses: "server",
    onlyReads: true,
    shape: { contract: z.literal(true) },
    describe: () => ({ subject: "contract" }),
    async run(_, { session, unmet, call }) {
      const differencesFrom = readManifest(placeOfManifest(manifest, session.environment.project));
      const changes = await differencesFrom(await takeContract(session, call.owner), cleanerOf(session));
      if (changes.length > 0 && changes.every(({ verdict }) => verdict === "unproved"))
        throw unprovedError(changes, "Review each change yourself. To accept them, update the manifest.");
      for (const { verdict, subject, message, evidence } of changes) {
        const doubt = verdict === "unproved" ? " (could not prove this safe or breaking)" : "";
        unmet.push({ at: [], message: `against the manifest, ${subject}: ${message}${doubt}`, evidence });
      }
      return { text: "" };
    },
  });

function placeOfManifest(manifest: Manifest | string, project: Project): LocatedValue {
  const { root, cwd, limits } = project;
  if (typeof manifest === "string") {
    const file = resolve(root, manifest);
    return readContractData(new TextFile(file, relative(cwd, file), limits));
  }
  const place = placeOf("manifest", manifest, project);
  refuseNewer(place.value, "the manifest");
  return place;
}
