// A stub with `times` stands for an event that a test is about, such as one rate limit. If no request ever reaches it,
// the test has passed without that event.

import type { Layer, Settings, Stub } from "../config/settings.js";
import type { StubDefinition } from "../config/stub-settings.js";
import { timesOf } from "../config/stub-settings.js";
import type { Finding } from "../core/finding.js";
import { formatPath } from "../core/json.js";
import { isOrigin } from "../core/origin.js";
import { show } from "../core/text.js";
import { unusedStub } from "../rules/backends.js";
import { findingOf } from "../rules/rule.js";
import type { StubApis } from "./stub-apis.js";

/** The stubs with `times` that some layers define. */
export function countedStubs({ backends }: Settings, layers: Layer[]): Stub[] {
  const defined = new Set<unknown>(layers.flatMap(({ values }) => Object.values(values.backends ?? {}).flat()));
  return [...backends.values()]
    .flatMap(({ stubs }) => stubs)
    .filter(({ definition }) => defined.has(definition) && timesOf(definition) !== undefined);
}

export function unusedStubFinding({ definition, place }: Stub): Finding {
  const message = `no request reached this stub, which has times: ${timesOf(definition)}`;
  const evidence = `it answers ${definition.when ? show(definition.when, 300) : "any request that no earlier stub takes"}`;
  const fix = isOrigin(`${place.path.at(-2)}`)
    ? `${unusedStub.fix} A client that ignores HTTPS_PROXY calls the real API, and wiretrial cannot see that.`
    : undefined;
  return findingOf(unusedStub, { subject: formatPath(place.path), message, evidence, fix, location: place.locate() });
}

/** Tracks the stubs of a suite or of the config. They serve several workspaces, and a use in any one of them is enough. */
export class StubUsage {
  /** For each stub, the ids of the workspaces that may still use it. */
  private readonly waiting = new Map<StubDefinition, Set<string>>();
  private readonly used = new Set<StubDefinition>();

  /** Call this for each workspace that has the stubs, even if its tests are not selected. */
  expect(stubs: Stub[], workspace: string): void {
    for (const { definition } of stubs)
      this.waiting.set(definition, (this.waiting.get(definition) ?? new Set<string>()).add(workspace));
  }

  /** Call this when all tests of a workspace have passed. Returns the stubs that no workspace has used, or still can. */
  settle(stubs: Stub[], workspace: string, backends: StubApis): Stub[] {
    return stubs.filter((stub) => {
      if (backends.wasUsed(stub)) this.used.add(stub.definition);
      const waiting = this.waiting.get(stub.definition);
      return waiting?.delete(workspace) && waiting.size === 0 && !this.used.has(stub.definition);
    });
  }
}
