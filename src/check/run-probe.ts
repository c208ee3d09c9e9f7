import { OpenRefused } from "../connection/handshake.js";
import { Failed, NoVerdict, Skipped } from "../core/errors.js";
import { messageOf } from "../core/text.js";
import type { Sighting } from "../rules/rule.js";
import type { Session } from "../suite/session.js";
import { Bench } from "./bench.js";
import type { Company } from "./company.js";
import { type Circumstances, NOT_OPEN, type Probe } from "./probe.js";

/**
 * Runs a probe beside the others. Two instances of one server may fight over a port or a lock, so a probe in which the
 * server died or fell silent is repeated alone, and only that answer counts.
 */
export async function runProbe(
  probe: Probe,
  session: Session,
  circumstances: Circumstances,
  company: Company,
): Promise<Sighting[]> {
  const attempt = async () => {
    const bench = new Bench(session, circumstances.survey);
    try {
      const sightings = await probe.run(bench, circumstances);
      return { sightings, disturbed: bench.disturbed };
    } catch (error) {
      if (error instanceof Failed || error instanceof NoVerdict || error instanceof OpenRefused)
        return { error, disturbed: true };
      throw error;
    } finally {
      await bench.close();
    }
  };
  let outcome = await company.together(attempt);
  if (outcome.disturbed && circumstances.survey && session.site.settings.server.command)
    outcome = await company.alone(attempt);
  if (outcome.sightings) return outcome.sightings;
  if (!circumstances.survey) throw new Skipped(NOT_OPEN);
  throw new NoVerdict(`the server opened once, but not again for this probe: ${messageOf(outcome.error)}`, {
    fix: "Check that it can be started twice in a row, and that it serves more than one client.",
  });
}
