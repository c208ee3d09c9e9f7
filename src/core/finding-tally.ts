import { type Finding, identityOf } from "./finding.js";

export interface ReportedFinding extends Omit<Finding, "variant"> {
  /** The ids of the tests that it hit. */
  tests: string[];
}

interface Sighting {
  finding: Finding;
  test?: string;
  /** Its place among the findings of the log. */
  position: number;
}

const SEVERITIES = ["error", "warning", "note"];

/** Folds sightings into faults. Neither the tests that ran side by side nor the split into shards changes the result. */
export class FindingTally {
  private readonly faults = new Map<string, Map<string | undefined, Sighting>>();
  private position = 0;

  add(finding: Finding, test?: string): void {
    const identity = identityOf(finding);
    const sightings = this.faults.get(identity) ?? new Map<string | undefined, Sighting>();
    this.faults.set(identity, sightings);
    if (!sightings.has(test)) sightings.set(test, { finding, test, position: this.position++ });
  }

  forget(test: string): void {
    for (const [identity, sightings] of this.faults) {
      if (sightings.delete(test) && sightings.size === 0) this.faults.delete(identity);
    }
  }

  /** Each fault as the first of its tests saw it, the gravest first. `orderOf` knows the tests of the report. */
  result(orderOf: (test: string) => number | undefined): ReportedFinding[] {
    const place = ({ test = "" }: Sighting) => orderOf(test) ?? Number.POSITIVE_INFINITY;
    const rank = ({ finding }: Sighting) => SEVERITIES.indexOf(finding.severity);
    const compare = (a: Sighting, b: Sighting) => {
      // A warning of a shared server's start-up belongs to no test, but its rerun line names its suite.
      const [first = "", second = ""] = [a.finding.reproduce, b.finding.reproduce];
      const bySuite = first === second ? 0 : first < second ? -1 : 1;
      return rank(a) - rank(b) || place(a) - place(b) || bySuite || a.position - b.position;
    };
    return [...this.faults.values()]
      .map((sightings) => [...sightings.values()].sort(compare) as [Sighting, ...Sighting[]])
      .sort(([a], [b]) => compare(a, b))
      .map((sightings) => {
        const { variant, ...finding } = sightings[0].finding;
        return { ...finding, tests: sightings.flatMap(({ test = "" }) => (orderOf(test) === undefined ? [] : test)) };
      });
  }
}
